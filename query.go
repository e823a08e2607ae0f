package tieout

import (
	"context"
	"errors"

	"github.com/tieout/tieout/internal/jobs/evidence/restricted"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
)

// Query is one SELECT and what it may see.
type Query struct {
	SQL string
	// Release is the one to read, or 0 for the current one.
	Release int
	// Restricted adds raw.*, validated.*, rejects.* and candidate.*, and takes the lock.
	Restricted bool
}

// Query runs a query that can only read. On a release it takes no lock.
func (w *Warehouse) Query(ctx context.Context, q Query, to Printer) error {
	if q.Restricted {
		return w.write(ctx, func(t *turn) error { return t.queryRestricted(ctx, q, to) })
	}
	return w.openRelease(ctx, q.Release, func(release int) error { return w.backend.PrintRelease(ctx, release, w.memory(), q.SQL, to) })
}

func (t *turn) queryRestricted(ctx context.Context, q Query, to Printer) error {
	h, err := publish.ReadHistory(ctx, t.store)
	if err != nil {
		return err
	}
	view := restricted.View{Sources: t.sources, Batches: models.LiveBatches(t.sources, t.ledger, t.store)}
	if q.Release != 0 || h.Current != 0 {
		release, err := h.Readable(ctx, t.store, q.Release)
		if err != nil {
			return err
		}
		if view.Receipt, err = publish.ReadReceipt(ctx, t.store, release); err != nil {
			return err
		}
	}
	view.State, err = table.ReadState(ctx, t.store)
	if err := errors.Join(err, t.startEngine(ctx)); err != nil {
		return err
	}
	if err := t.engine.SetZone(ctx, t.config.Zone.String()); err != nil {
		return err
	}
	return view.Print(ctx, t.engine, q.SQL, to)
}
