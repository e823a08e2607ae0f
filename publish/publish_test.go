package publish_test

import (
	"testing"

	"github.com/tieout/tieout/internal/jobs/build"
	"github.com/tieout/tieout/internal/jobs/site"
	"github.com/tieout/tieout/internal/jobs/site/sitetest"
	"github.com/tieout/tieout/publish"
)

func wantRelease(t *testing.T, s *site.Site, step string, want int, refused bool) {
	t.Helper()
	_, buildErr := build.Build(t.Context(), s)
	h, err := publish.ReadHistory(t.Context(), s.Store)
	if err != nil {
		t.Fatal(err)
	}
	if h.Current != want || (buildErr != nil) != refused {
		t.Fatalf("%s: readers see release %d after %v, want %d", step, h.Current, buildErr, want)
	}
}

func TestWhatMakesARelease(t *testing.T) {
	s := sitetest.New(t)
	wantRelease(t, s, "the first build", 1, false)
	wantRelease(t, s, "no change", 1, false)
	sitetest.Write(t, s, "data/2.csv", "id,shop,amount\n4,b,1.00\n")
	wantRelease(t, s, "a new file", 2, false)
	sitetest.Edit{File: sitetest.Published, Old: "grain: [shop]", New: "grain: [name]"}.Apply(t, s)
	sitetest.Edit{File: sitetest.Published, Old: "select shop", New: "select shop as name"}.Apply(t, s)
	wantRelease(t, s, "a renamed column", 2, true)
	sitetest.Edit{File: sitetest.Published, Old: "grain", New: "version: 2\ngrain"}.Apply(t, s)
	wantRelease(t, s, "a higher version", 3, false)
}

func TestARollbackHoldsLaterBuildsBack(t *testing.T) {
	s := sitetest.New(t)
	wantRelease(t, s, "the first build", 1, false)
	sitetest.Write(t, s, "data/2.csv", "id,shop,amount\n4,b,1.00\n")
	wantRelease(t, s, "a new file", 2, false)
	if _, err := build.Rollback(t.Context(), s, 0); err != nil {
		t.Fatal(err)
	}
	wantRelease(t, s, "after the rollback", 1, true)
	if r, err := build.Resume(t.Context(), s); err != nil || r.Release == 1 {
		t.Errorf("resuming gave release %d and %v", r.Release, err)
	}
}
