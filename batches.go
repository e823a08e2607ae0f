package tieout

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tieout/tieout/internal/digest"
	"github.com/tieout/tieout/land"
)

// BatchState says whether a batch's records count.
type BatchState string

// The states of a batch.
const (
	Live       BatchState = "live"
	Superseded BatchState = "superseded"
	Excluded   BatchState = "excluded"
	Orphaned   BatchState = "orphaned" // its source is no longer in the project
)

// Batch is a landed file and where it stands.
type Batch struct {
	land.Batch
	State BatchState `json:"state"`
}

// Batches lists what has landed.
func (w *Warehouse) Batches(ctx context.Context) (batches []Batch, err error) {
	err = w.write(ctx, func(t *turn) error {
		batches = t.batches()
		return nil
	})
	return batches, err
}

func (t *turn) batches() []Batch {
	batches := make([]Batch, len(t.ledger.Batches))
	var known []string
	for _, source := range t.sources {
		known = append(known, source.Name)
		for _, b := range t.ledger.Live(source) {
			batches[b.Number-1].State = Live
		}
	}
	for i, b := range t.ledger.Batches {
		switch batches[i].Batch = b; {
		case b.Excluded:
			batches[i].State = Excluded
		case !slices.Contains(known, b.Source):
			batches[i].State = Orphaned
		case batches[i].State != Live:
			batches[i].State = Superseded
		}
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
