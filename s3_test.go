//go:build services

package tieout_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/kit/testservice"
)

func TestServiceS3(t *testing.T) {
	server := testservice.NewS3(t)
	project := func(t *testing.T, pattern string) (string, *tieout.Warehouse) {
		dir, files := t.TempDir(), salesProject()
		files["sources/sales.yaml"] = strings.Replace(files["sources/sales.yaml"], "data/*", pattern, 1)
		return dir, open(t, dir, files)
	}
	total := func(t *testing.T, w *tieout.Warehouse, want string) {
		t.Helper()
		if diff := cmp.Diff([]string{want}, rowsOf(t, w, "from total")); diff != "" {
			t.Error(diff)
		}
	}
	var downloads atomic.Int64
	endpoint, err := url.Parse(server.Endpoint)
	must(t, err)
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".jsonl") {
			downloads.Add(1)
		}
		httputil.NewSingleHostReverseProxy(endpoint).ServeHTTP(w, r)
	}))
	defer counter.Close()

	t.Run("a listing of several pages", func(t *testing.T) {
		var puts errgroup.Group
		puts.SetLimit(8)
		for id := range 1100 {
			puts.Go(func() error {
				return server.Put(t.Context(), fmt.Sprintf("many/%d/a +%d.jsonl", id%3, id), []byte(sale(id)))
			})
		}
		must(t, puts.Wait())
		must(t, server.Put(t.Context(), "many/0/notes.txt", []byte("not data")))
		t.Setenv("AWS_ENDPOINT_URL", counter.URL)
		_, w := project(t, "s3://tieout/many/*/*.jsonl")
		build(t, w)
		total(t, w, "1375.00")

		must(t, server.Put(t.Context(), "many/0/a +0.jsonl", []byte(sale(0)+sale(5000))))
		downloads.Store(0)
		build(t, w)
		total(t, w, "1376.25")
		if downloads.Load() != 1 {
			t.Errorf("%d objects were fetched, and one had changed", downloads.Load())
		}
	})

	var large strings.Builder
	for id := range 40_000 {
		large.WriteString(sale(id))
	}
	must(t, server.Put(t.Context(), "large.jsonl", []byte(large.String())))

	t.Run("a cut connection", func(t *testing.T) {
		proxy := testservice.NewProxy(t, endpoint.Host)
		t.Setenv("AWS_ENDPOINT_URL", "http://"+proxy.Address)
		proxy.Limit.Store(200_000)
		proxy.Cuts.Store(3)
		_, w := project(t, "s3://tieout/large.jsonl")
		build(t, w)
		total(t, w, "50000.00")
		if proxy.Cuts.Load() != 0 {
			t.Error("the connection was not cut three times")
		}
	})

	t.Run("a server that goes away lands nothing", func(t *testing.T) {
		var gone atomic.Bool
		failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if gone.Load() {
				panic(http.ErrAbortHandler)
			}
			gone.Store(strings.HasSuffix(r.URL.Path, ".jsonl"))
			if gone.Load() {
				w.Header().Set("Content-Length", fmt.Sprint(large.Len()))
				w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
				fmt.Fprint(w, large.String()[:large.Len()/2])
				return
			}
			httputil.NewSingleHostReverseProxy(endpoint).ServeHTTP(w, r)
		}))
		defer failing.Close()
		t.Setenv("AWS_ENDPOINT_URL", failing.URL)
		_, w := project(t, "s3://tieout/large.jsonl")
		if _, err := w.Build(t.Context()); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("failed after %d bytes", large.Len()/2)) {
			t.Fatalf("got %v", err)
		}
		t.Setenv("AWS_ENDPOINT_URL", server.Endpoint)
		if r := build(t, w); r.Landed[0].Batch != 1 || r.Landed[0].Records != 40_000 {
			t.Errorf("got %+v", r.Landed)
		}
	})

	t.Run("credentials are kept nowhere", func(t *testing.T) {
		dir, w := project(t, "s3://tieout/large.jsonl")
		signed, err := server.Client.PresignedGetObject(t.Context(), server.Bucket, "many/1/a +1.jsonl", time.Hour, nil)
		must(t, err)
		_, err = w.Land(t.Context(), tieout.Landing{Source: "sales", Files: []string{signed.String()}})
		must(t, err)
		build(t, w)
		t.Setenv("AWS_SECRET_ACCESS_KEY", server.SecretKey+"x")
		_, err = w.Build(t.Context())
		if err == nil || !strings.Contains(err.Error(), "check AWS_ACCESS_KEY_ID") {
			t.Fatalf("a wrong key gave %v", err)
		}
		written := err.Error() + allText(t, dir)
		for _, secret := range []string{server.AccessKey, server.SecretKey, signed.Query().Get("X-Amz-Signature")} {
			if strings.Contains(written, secret) {
				t.Errorf("%s was written", secret)
			}
		}
	})
}
