package build

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tieout/tieout/internal/jobs/site"
	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/reconcile"
)

// Batch is a delivery and where it stands.
type Batch struct {
	land.Batch
	State land.State `json:"state"`
	// Remark says which batch it replaces, is replaced by or is a copy of.
	Remark string `json:"remark,omitempty"`
}

// Batches lists every delivery.
func Batches(ctx context.Context, w *site.Site) (batches []Batch, err error) {
	err = w.WithSources(ctx, func(call *site.Call) error {
		batches = listBatches(call)
		return nil
	})
	return batches, err
}

func listBatches(call *site.Call) []Batch {
	batches := make([]Batch, len(call.Ledger.Batches))
	for i, d := range reconcile.Deliveries(call.Sources, call.Ledger) {
		batches[i] = Batch{call.Ledger.Batches[i], d.State, d.Remark}
	}
	return batches
}

// Cat writes a batch's bytes as they were delivered, less what was redacted or erased, and fails if they no longer have their SHA-256.
func Cat(ctx context.Context, w *site.Site, id string, to io.Writer) error {
	return w.WithLock(ctx, (*site.Call).NeedWarehouse, func(call *site.Call) error {
		found, err := call.Ledger.Find(id)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(found, func(b land.Batch) bool { return b.SHA256 != found[0].SHA256 }) {
			return problem.New(id + " names several files; name one")
		}
		raw, err := land.Open(ctx, w.Store, found[0])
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
