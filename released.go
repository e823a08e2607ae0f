package tieout

import (
	"context"
	"fmt"

	"github.com/tieout/tieout/internal/jobs/replay"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// receipt returns the receipt of a release that a user named, whether or not its tables are left.
func (w *Warehouse) receipt(ctx context.Context, h *publish.History, release int) (*publish.Receipt, error) {
	if err := needRelease(h, release); err != nil {
		return nil, err
	}
	return publish.ReadReceipt(ctx, w.store, release)
}

func needRelease(h *publish.History, release int) error {
	if release < 1 || release > h.Newest {
		return problem.New(fmt.Sprintf("there is no release %d; `tieout releases` lists them", release))
	}
	return nil
}

// loadReleased loads the project as it was when a release was built, and returns all that the release was built from.
func (t *turn) loadReleased(ctx context.Context, receipt *publish.Receipt) (reconcile.Candidate, error) {
	if err := t.startEngine(ctx); err != nil {
		return reconcile.Candidate{}, err
	}
	c, err := replay.Candidate(ctx, t.store, t.ledger, receipt, t.engine)
	t.project = c.Project
	return c, err
}
