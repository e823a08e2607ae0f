package publish_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/jobs/build"
	"github.com/tieout/tieout/internal/jobs/site"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// Build never hands the gate a verdict that fails or that is on another candidate, so this test does.
func TestTheGateNeedsAPassOnThisVeryCandidate(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := t.Context(), t.TempDir()
	_, err := tieout.Init(dir)
	must(err)
	w, err := site.Open(ctx, dir, site.Options{})
	must(err)

	// judged lands and builds what is there, and hands over the candidate with its verdict.
	judged := func(do func(reconcile.Candidate, *reconcile.Verdict)) {
		must(w.WithBuilt(ctx, func(call *site.Call) error {
			_, err := build.LandIn(ctx, call, build.Landing{})
			must(err)
			_, err = build.RunIn(ctx, call, models.All)
			must(err)
			verdict, err := publish.Judge(ctx, call.Store, call.Candidate())
			must(err)
			do(call.Candidate(), verdict)
			return nil
		}))
	}
	expectRefusal := func(name string, c reconcile.Candidate, verdict *reconcile.Verdict) {
		t.Helper()
		history, err := publish.ReadHistory(ctx, w.Store)
		must(err)
		_, _, published := publish.Publish(ctx, w.Store, c, verdict, publish.Options{Keep: 10})
		for _, err := range []error{published, history.Replace(ctx, w.Store, c, verdict)} {
			if err == nil || !strings.Contains(err.Error(), "the verdict does not pass this candidate") {
				t.Errorf("%s: got %v, want the gate's refusal", name, err)
			}
		}
		current, err := w.Store.Current(ctx)
		must(err)
		if current != 0 {
			t.Errorf("%s: readers see release %d", name, current)
		}
	}

	var passed *reconcile.Verdict
	judged(func(_ reconcile.Candidate, verdict *reconcile.Verdict) { passed = verdict })
	negative := `{"event_id":"evt_9","occurred_at":"2026-01-06T08:30:00Z","amount":"-1.00","currency":"USD"}` + "\n"
	must(os.WriteFile(filepath.Join(dir, "data", "2026-01-06.jsonl"), []byte(negative), 0o644))
	judged(func(c reconcile.Candidate, failed *reconcile.Verdict) {
		if !passed.Report.OK || failed.Report.OK {
			t.Fatalf("want a verdict that passes and one that fails, got %+v and %+v", passed.Report, failed.Report)
		}
		expectRefusal("a verdict that fails", c, failed)
		expectRefusal("a pass on the candidate before", c, passed)
	})
}
