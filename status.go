package tieout

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// Status is where things stand.
type Status struct {
	// Release is the one that readers see, or nil.
	Release *Release      `json:"release"`
	Hold    *publish.Hold `json:"hold,omitempty"`
	// Pending is what has happened since. It is nil for a user who may not read the warehouse's private folder.
	Pending *Pending `json:"pending,omitempty"`
	// Exports, like Pending, needs the private folder.
	Exports []ExportStatus `json:"exports,omitempty"`
	// OnPublish is where that hook stands, if there is one.
	OnPublish *ExportStatus `json:"on_publish,omitempty"`
}

// Pending is what readers do not see yet.
type Pending struct {
	// Batches are live and not in the release.
	Batches []int `json:"batches"`
	// ProjectEdited is true when the project's files differ from those that the release was built with.
	ProjectEdited bool `json:"project_edited"`
	// Deliveries counts all that have been seen, by their state.
	Deliveries map[BatchState]int `json:"deliveries"`
	// Findings are the deliveries that hold up releases, and what else the last build was refused for.
	Findings []reconcile.Finding `json:"findings"`
	// Warnings are the sources that are no longer fresh.
	Warnings []reconcile.Finding `json:"warnings"`
}

// Status takes no lock, so it answers while a build runs.
func (w *Warehouse) Status(ctx context.Context) (Status, error) {
	h, err := publish.ReadHistory(ctx, w.store)
	if err != nil {
		return Status{}, err
	}
	status, receipt := Status{Hold: h.Hold}, &publish.Receipt{}
	if h.Current > 0 {
		status.Release = &Release{}
		if *status.Release, receipt, err = w.release(ctx, h, h.Current); err != nil {
			return status, err
		}
	}
	if status.Exports, err = w.Exports(ctx); err == nil {
		status.OnPublish, err = w.onPublishStatus(h.Current)
	}
	if err == nil {
		status.Pending, err = w.pending(ctx, receipt)
	}
	// A reader may have no project at hand, and no right to the ledger.
	if _, noProject := errors.AsType[Problems](err); errors.Is(err, fs.ErrPermission) || noProject && h.Newest > 0 {
		err = nil
	}
	return status, err
}

func (w *Warehouse) pending(ctx context.Context, receipt *publish.Receipt) (*Pending, error) {
	t := &turn{Warehouse: w}
	files, err := t.readProject()
	if err != nil {
		return nil, err
	}
	// Sources with mistakes are left out; `check` is what reports those.
	var mistakes error
	t.sources, mistakes = files.Sources()
	if err := t.readLedger(ctx); err != nil {
		return nil, err
	}
	p := &Pending{Batches: []int{}, Deliveries: map[BatchState]int{}, ProjectEdited: receipt.Project != "" && receipt.Project != files.Digest()}
	released := map[int]bool{}
	for _, b := range receipt.Batches {
		released[b.Number] = true
	}
	for _, b := range t.batches() {
		p.Deliveries[b.State]++
		if b.State == land.Live && !released[b.Number] {
			p.Batches = append(p.Batches, b.Number)
		}
	}
	verdict, err := publish.LastVerdict(ctx, w.store)
	if err != nil {
		return nil, err
	}
	account := reconcile.AccountFor(t.sources, t.ledger, time.Now())
	findings := slices.DeleteFunc(account.Findings, func(f reconcile.Finding) bool { return mistakes != nil && f.Check == reconcile.Orphans })
	if verdict != nil {
		findings = append(findings, verdict.Report.Findings...)
	}
	p.Findings, p.Warnings = reconcile.Abridge(findings), append([]reconcile.Finding{}, account.Warnings...)
	return p, reconcile.AddUp(ctx, p.Findings, t.sources, t.ledger, nil)
}

// needWarehouse stands in for loading the project, for calls that need none but must not create a warehouse.
func (t *turn) needWarehouse(ctx context.Context) error {
	exists, err := store.CheckFormat(ctx, t.store)
	if err == nil && !exists {
		err = problem.New("there is no warehouse here yet; `tieout build` makes one")
	}
	return err
}
