package tieout

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/reconcile"
)

// BatchState says whether a batch's records count.
type BatchState = land.State

// Batch is a delivery and where it stands.
type Batch struct {
	land.Batch
	State BatchState `json:"state"`
	// Remark says which batch it replaces, is replaced by or is a copy of.
	Remark string `json:"remark,omitempty"`
}

// Batches lists every delivery.
func (w *Warehouse) Batches(ctx context.Context) (batches []Batch, err error) {
	err = w.write(ctx, func(t *turn) error {
		batches = t.batches()
		return nil
	})
	return batches, err
}

func (t *turn) batches() []Batch {
	batches := make([]Batch, len(t.ledger.Batches))
	for i, d := range reconcile.Deliveries(t.sources, t.ledger) {
		batches[i] = Batch{t.ledger.Batches[i], d.State, d.Remark}
	}
	return batches
}

// Cat writes a batch's bytes as they were delivered, less what was redacted or erased, and fails if they
// no longer have their SHA-256. A batch is named by its number, or by eight or more digits of that.
func (w *Warehouse) Cat(ctx context.Context, id string, to io.Writer) error {
	return w.take(ctx, (*turn).needWarehouse, func(t *turn) error {
		found, err := t.ledger.Find(id)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(found, func(b land.Batch) bool { return b.SHA256 != found[0].SHA256 }) {
			return problem.New(id + " names several files; name one")
		}
		raw, err := land.Open(ctx, w.store, found[0])
		if err != nil {
			return err
		}
		defer raw.Close()
		sum, err := digest.Reader(io.TeeReader(raw, to))
		if err == nil && sum != found[0].Stored().SHA256 {
			err = fmt.Errorf("batch %d no longer has the SHA-256 that it landed with; restore raw from a backup", found[0].Number)
		}
		return err
	})
}
