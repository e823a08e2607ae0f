package fetch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tieout/tieout/land"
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

func read(t *testing.T, in land.Input) ([]byte, error) {
	r, err := in.Open(t.Context())
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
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
		// Fault 105.
		"HEAD breaks": {serve: func(w http.ResponseWriter, r *http.Request, _ int32) {
			if r.Method == http.MethodHead {
				http.Error(w, "", http.StatusInternalServerError)
				return
			}
			whole(w, r, `"1"`)
		}},
		"HEAD hangs up": {serve: func(w http.ResponseWriter, r *http.Request, _ int32) {
			if r.Method == http.MethodHead {
				panic(http.ErrAbortHandler)
			}
			whole(w, r, `"1"`)
		}},
		"busy for a day": {failure: "a pause of 24h0m0s", serve: func(w http.ResponseWriter, _ *http.Request, gets int32) {
			if gets > 0 {
				t.Error("a GET followed at once")
			}
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
		// Fault 69.
		"moved to a login page": {failure: "a web page", serve: func(w http.ResponseWriter, r *http.Request, _ int32) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login", http.StatusFound)
				return
			}
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, "Please sign in")
		}},
		"a login page in its place": {failure: "a web page", serve: func(w http.ResponseWriter, _ *http.Request, _ int32) {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, "\uFEFF\n<form>")
		}},
		"a login page that says it is CSV": {failure: "a web page", serve: func(w http.ResponseWriter, _ *http.Request, _ int32) {
			w.Header().Set("Content-Type", "text/csv")
			fmt.Fprint(w, "<!DOCTYPE html>\n<form>")
		}},
		"a file that says it is a page": {serve: func(w http.ResponseWriter, r *http.Request, _ int32) {
			w.Header().Set("Content-Type", "text/html")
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
				got, err = read(t, inputs[0])
			}
			switch {
			case c.failure != "":
				if err == nil || !strings.Contains(err.Error(), c.failure) || strings.Contains(err.Error(), "hunter2") {
					t.Errorf("got %v, want %q and no secret", err, c.failure)
				}
			case err != nil || string(got) != content:
				t.Errorf("got %d bytes, %v", len(got), err)
			case inputs[0].Path != server.URL+"/a.csv" || inputs[0].Stamp == "" || inputs[0].Size != 10000:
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
	// Fault 68: a variable in the path may be a secret, or may name the file.
	for _, pattern := range []string{"https://me:pw@files.invalid/${PART}/a.csv?token=b", "${WHOLE}"} {
		paths := map[string]bool{}
		for _, part := range []string{"hunter2", "hunter3"} {
			for _, signature := range []string{"a", "b"} {
				t.Setenv("PART", part)
				t.Setenv("WHOLE", "https://files.invalid/"+part+"?Signature="+signature)
				paths[path(pattern)] = true
			}
		}
		if all := fmt.Sprint(paths); len(paths) != 2 || strings.Contains(all, "hunter") || strings.Contains(all, "pw") {
			t.Errorf("%s gives %s", pattern, all)
		}
	}
	for _, url := range []string{
		"http://files.invalid/?token=hunter2", "ftp://me:hunter2@files.invalid/", "https://me:hunter2/x@files.invalid/",
		"https://me:1/hunter2@files.invalid/", "https://files.invalid/${A:-hunter2}/a", "${HOME}/a?token=hunter2", file + "?token=${NOT_SET_ANYWHERE}",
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
		{"in/*", "in/a.csv.part", false}, {"in", "in/a.csv._COPYING_", false}, {"in/*.tmp", "in/a.tmp", true},
		// Fault 105.
		{"in", "in/2026_$folder$", false}, {"in*", "in_$folder$", false}, {"in/**", "in/Thumbs.db", false}, {"in/**/.*.csv", "in/__MACOSX/.a.csv", false},
	} {
		if got := matches(c.glob, c.key); got != c.want {
			t.Errorf("%q against %q is %t", c.glob, c.key, got)
		}
	}
}

// Fault 105: no request comes before the time that the server named, as seconds or as a date.
func TestRetryAfter(t *testing.T) {
	var mu sync.Mutex
	var until time.Time
	refused := map[string]bool{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if early := time.Until(until); early > 0 {
			t.Errorf("a %s came %s early", r.Method, early)
		}
		switch {
		case refused[r.Method]:
			whole(w, r, `"1"`)
		case r.Method == http.MethodHead:
			until = time.Now().Add(time.Second)
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			until = time.Now().Add(2 * time.Second).Truncate(time.Second)
			w.Header().Set("Retry-After", until.UTC().Format(http.TimeFormat))
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		refused[r.Method] = true
	}))
	defer server.Close()
	inputs, err := new(Finder).Match(t.Context(), server.URL+"/a.csv")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := read(t, inputs[0]); err != nil || string(got) != content {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

// Fault 69: one ETag at two URLs is two versions, and a new signature is no new version.
func TestStampFollowsTheURLThatAnswers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/latest" {
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
			return
		}
		whole(w, r, `"1"`)
	}))
	defer server.Close()
	stampOf := func(path, value string) string {
		t.Setenv("VALUE", value)
		inputs, err := new(Finder).Match(t.Context(), server.URL+path+"=${VALUE}")
		if err != nil {
			t.Fatal(err)
		}
		return inputs[0].Stamp
	}
	for _, c := range []struct {
		path, before, after string
		same                bool
	}{
		{"/latest?to", "/monday.csv", "/tuesday.csv", false},
		{"/latest?to", "/get?key=monday.csv", "/get?key=tuesday.csv", false},
		{"/latest?to", "/monday.csv?X-Amz-Signature=a", "/monday.csv?X-Amz-Signature=b", true},
		{"/report?day", "monday", "tuesday", false},
		{"/report?token", "a", "b", true},
	} {
		if same := stampOf(c.path, c.before) == stampOf(c.path, c.after); same != c.same {
			t.Errorf("%s: %s and %s have the same stamp: %t", c.path, c.before, c.after, same)
		}
	}
}

// Fault 105: an archived object is not put down to the keys.
func TestArchivedObject(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") {
			fmt.Fprint(w, `<ListBucketResult><Contents><Key>in/2019_$folder$</Key><Size>0</Size><ETag>"0"</ETag></Contents>
				<Contents><Key>in/2019/a.csv</Key><Size>9</Size><ETag>"1"</ETag><StorageClass>GLACIER</StorageClass></Contents></ListBucketResult>`)
			return
		}
		http.Error(w, "<Error><Code>InvalidObjectState</Code></Error>", http.StatusForbidden)
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "INBOX": "s3://books/in",
	} {
		t.Setenv(name, value)
	}
	inputs, err := new(Finder).Match(t.Context(), "${INBOX}/**")
	if err != nil || len(inputs) != 1 || inputs[0].Path != "s3://books/in/2019/a.csv" {
		t.Fatalf("got %v, %v", inputs, err)
	}
	if _, err := read(t, inputs[0]); err == nil || !strings.Contains(err.Error(), "archived in Glacier") {
		t.Errorf("got %v", err)
	}
}
