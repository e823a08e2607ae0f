package tieout_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// allText returns the content of every file under a folder.
func allText(t *testing.T, dir string) string {
	var text strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			text.Write(data)
		}
		return err
	}))
	return text.String()
}

func TestURLsLandOnceAndLeaveNoCredential(t *testing.T) {
	var downloads atomic.Int32
	var cut atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" || !strings.HasPrefix(r.FormValue("token"), "hunter") {
			http.Error(w, "", http.StatusForbidden)
			return
		}
		body := sale(len(r.FormValue("day")))
		if r.Method == http.MethodGet {
			downloads.Add(1)
		}
		w.Header().Set("ETag", `"1"`)
		if cut.Load() {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, body)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}))
	defer server.Close()
	dir := t.TempDir()
	project := func(token string) map[string]string {
		files, url := salesProject(), strings.Replace(server.URL, "//", "//me:hunter2@", 1)+"/sales?token="+token+"&day=1"
		files["sources/sales.yaml"] = strings.Replace(files["sources/sales.yaml"], " data/*", "\n  - "+url+"\n  - "+url+"0", 1)
		return files
	}

	cut.Store(true)
	w := open(t, dir, project("hunter3"))
	if r, err := w.Build(t.Context()); err == nil || strings.Contains(err.Error(), "hunter") || len(r.Landed) > 0 {
		t.Fatalf("a cut download gave %v, %v", r.Landed, err)
	}
	cut.Store(false)
	build(t, w)
	if diff := cmp.Diff([]string{"2.50"}, rowsOf(t, w, "from total")); diff != "" {
		t.Error(diff)
	}

	downloads.Store(0)
	w = open(t, dir, project("hunter4"))
	status, err := w.Status(t.Context())
	must(t, err)
	if r := build(t, w); r.Published || status.Pending.ProjectEdited || downloads.Load() > 0 {
		t.Errorf("a renewed token gave %d downloads, %+v", downloads.Load(), status.Pending)
	}
	if strings.Contains(allText(t, filepath.Join(dir, "warehouse")), "hunter") {
		t.Error("the warehouse holds a credential")
	}
}

// Fault 69.
func TestRedirects(t *testing.T) {
	var target atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/latest":
			http.Redirect(w, r, target.Load().(string), http.StatusFound)
		case "/login":
			fmt.Fprintln(w, "<html><body>Sign in</body></html>")
		default:
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, sale(len(r.URL.Path)))
		}
	}))
	defer server.Close()
	files := salesProject()
	files["sources/sales.yaml"] = strings.Replace(files["sources/sales.yaml"], "data/*", server.URL+"/latest\nredelivery: add", 1)
	w := open(t, t.TempDir(), files)

	target.Store("/login")
	if r, err := w.Build(t.Context()); err == nil || !strings.Contains(err.Error(), "login page") || len(r.Landed) > 0 {
		t.Fatalf("a login page gave %v, %v", r.Landed, err)
	}
	for _, day := range []string{"/monday", "/tuesday"} {
		target.Store(day)
		build(t, w)
	}
	if diff := cmp.Diff([]string{"2.50"}, rowsOf(t, w, "from total")); diff != "" {
		t.Error(diff)
	}
}
