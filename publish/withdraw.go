package publish

import (
	"context"
	"errors"
	"fmt"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/reconcile"
)

const withdrawnFile = "withdrawn.json"

// withdrawal says that no release up to one may be read again. It also keeps their count while none is current.
type withdrawal struct {
	Through int `json:"through"`
}

// awaitErasure refuses to move readers while the warehouse may hold a value that is being erased.
func awaitErasure(ledger *land.Ledger) error {
	if e := ledger.Unfinished(); e != nil {
		return problem.Refusal(fmt.Sprintf("erasure %d was cut short; run the same `tieout erase` again, or `tieout build`, to finish it", e.Number))
	}
	return nil
}

// Replace swaps readers to the candidate that an erasure built, given a verdict that passes it.
func (h *History) Replace(ctx context.Context, store engine.Store, c reconcile.Candidate, verdict *reconcile.Verdict) error {
	if !verdict.Report.OK || verdict.Candidate != c.ID() {
		return errors.New("publish: the verdict does not pass this candidate")
	}
	return h.release(ctx, store, c, verdict)
}

// Withdraw deletes the tables of every release up to one, and leaves readers
// with none if they saw one of those. Receipts stay, and a hold goes on.
func (h *History) Withdraw(ctx context.Context, store engine.Store, through int) error {
	if through > h.Withdrawn {
		if err := engine.Save(ctx, store, withdrawnFile, withdrawal{through}); err != nil {
			return err
		}
		h.Withdrawn = through
	}
	if h.Current <= through {
		if err := store.Point(ctx, 0); err != nil {
			return err
		}
		h.Current = 0
	} else if h.Hold != nil {
		h.Hold.Release, h.Hold.Newest = h.Current, h.Newest
		if err := engine.Save(ctx, store, holdFile, h.Hold); err != nil {
			return err
		}
	}
	for number := through; number > 0; number-- {
		if err := store.Drop(ctx, number); err != nil {
			return fmt.Errorf("withdraw release %d: %w", number, err)
		}
	}
	return store.Remove(ctx, h.Unswapped())
}

// Unswapped names the folder that a run leaves if it is killed just before its swap. No reader ever saw it.
func (h *History) Unswapped() string { return engine.ReleaseFolder(h.Newest + 1) }
