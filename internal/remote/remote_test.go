package remote

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var content = strings.Repeat("0123456789", 1000)

func whole(w http.ResponseWriter, r *http.Request, tag string) {
	w.Header().Set("ETag", tag)
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func half(w http.ResponseWriter, tag string) {
	w.Header().Set("ETag", tag)
	fmt.Fprint(w, content[:5000])
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func TestDownloads(t *testing.T) {
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	// Each handler is told how many GETs it has had, this one included.
	for name, c := range map[string]struct {
		serve   func(w http.ResponseWriter, r *http.Request, gets int32)
		failure string
	}{
		"busy at first": {serve: func(w http.ResponseWriter, r *http.Request, gets int32) {
			if gets == 1 {
				http.Error(w, "", http.StatusServiceUnavailable)
				return
			}
			whole(w, r, `"1"`)
		}},
		"signed for GET": {serve: func(w http.ResponseWriter, r *http.Request, _ int32) {
			if _, password, _ := r.BasicAuth(); r.Method != http.MethodGet || r.FormValue("token") != "hunter2/&" || password != "hunter2/&" {
				http.Error(w, "", http.StatusForbidden)
				return
			}
			whole(w, r, `"1"`)
		}},
		"cut once": {serve: func(w http.ResponseWriter, r *http.Request, gets int32) {
			if gets == 1 {
				half(w, `"1"`)
			}
			whole(w, r, `"1"`)
		}},
		"cut, and then changed": {failure: "it changed", serve: func(w http.ResponseWriter, r *http.Request, gets int32) {
			if gets == 1 {
				half(w, `"1"`)
			}
			whole(w, r, `"2"`)
		}},
		"cut, with no ranges": {failure: "only part", serve: func(w http.ResponseWriter, _ *http.Request, _ int32) { half(w, `"1"`) }},
		"cut, with no ETag":   {failure: "no ETag", serve: func(w http.ResponseWriter, _ *http.Request, _ int32) { half(w, "") }},
		"no length": {failure: "hanging up", serve: func(w http.ResponseWriter, _ *http.Request, _ int32) {
			w.Header().Set("Transfer-Encoding", "identity")
			fmt.Fprint(w, content)
		}},
		"missing": {failure: "404", serve: func(w http.ResponseWriter, r *http.Request, _ int32) { http.NotFound(w, r) }},
		"moved": {serve: func(w http.ResponseWriter, r *http.Request, _ int32) {
			if r.URL.Path != "/new" || r.Referer() != "" {
				http.Redirect(w, r, "/new", http.StatusFound)
				return
			}
			whole(w, r, `"1"`)
		}},
		"moved to http": {failure: "not https", serve: func(w http.ResponseWriter, r *http.Request, _ int32) {
			http.Redirect(w, r, plain.URL+"?token=hunter2", http.StatusFound)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var gets atomic.Int32
			server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					gets.Add(1)
				}
				c.serve(w, r, gets.Load())
			}))
			defer server.Close()
			web.Transport = server.Client().Transport
			t.Setenv("SECRET", "hunter2/&")
			var got []byte
			inputs, err := new(Finder).Match(t.Context(), strings.Replace(server.URL, "//", "//me:${SECRET}@", 1)+"/a.csv?token=${SECRET}")
			if err == nil {
				r, _ := inputs[0].Open(t.Context())
				defer r.Close()
				got, err = io.ReadAll(r)
			}
			switch {
			case c.failure != "":
				if err == nil || !strings.Contains(err.Error(), c.failure) || strings.Contains(err.Error(), "hunter2") {
					t.Errorf("got %v, want %q and no secret", err, c.failure)
				}
			case err != nil || string(got) != content:
				t.Errorf("got %d bytes, %v", len(got), err)
			case inputs[0].Path != server.URL+"/a.csv" || inputs[0].Stamp != `"1"` || inputs[0].Size != 10000:
				t.Errorf("got %+v", inputs[0])
			}
		})
	}
}

// Addresses are only parsed, so these hosts are never looked up.
func TestPathsHoldNoCredential(t *testing.T) {
	path := func(url string) string {
		a, err := parseAddress(url)
		if err != nil {
			t.Fatal(err)
		}
		return a.path
	}
	const file = "https://files.invalid/a.csv"
	for _, query := range []string{"?X-Amz-Credential=a&X-Amz-Signature=b", "?sv=1&se=2&sp=r&sig=b", "?Expires=1&Signature=b&Key-Pair-Id=c", "?api_key=b", "#b"} {
		if got := path(file + query); got != file {
			t.Errorf("%s gives %s", query, got)
		}
	}
	if monday := path(file + "?day=1&pin=hunter2"); monday == path(file+"?day=2&pin=hunter2") || monday != path(file+"?pin=hunter2&token=b&day=1") || strings.Contains(monday, "hunter2") {
		t.Errorf("other parameters give %s", monday)
	}
	for _, url := range []string{
		"http://files.invalid/?token=hunter2", "ftp://me:hunter2@files.invalid/", "https://me:hunter2/x@files.invalid/",
		"https://me:1/hunter2@files.invalid/", "https://files.invalid/${HOME}/a", file + "?token=${NOT_SET_ANYWHERE}",
	} {
		if a, err := parseAddress(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %s, %v", url, a.path, err)
		}
	}
}

func TestKeysMatchAsPathsDo(t *testing.T) {
	for _, c := range []struct {
		glob, key string
		want      bool
	}{
		{"in/*.csv", "in/a.csv", true}, {"in/*.csv", "in/x/a.csv", false}, {"in/**/*.csv", "in/x/a.csv", true},
		{"in/*.csv", "in/.a.csv", false}, {"in/.*.csv", "in/.a.csv", true}, {".in/*", ".in/a", true},
		{"in", "in/x/a", true}, {"in/", "in/a", true}, {"in", "inbox/a", false}, {"in/", "in/", false},
		{"in/a.csv", "in/a.csv.bak", false}, {"in/a[1].csv", "in/a[1].csv", true}, {"", "a", true},
	} {
		if got := matches(c.glob, c.key); got != c.want {
			t.Errorf("%q against %q is %t", c.glob, c.key, got)
		}
	}
}
