package tieout

import (
	"context"
	"os"
	"time"

	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
)

// Release sums up a receipt.
type Release struct {
	Number      int       `json:"number"`
	PublishedAt time.Time `json:"published_at"`
	Current     bool      `json:"current"`
	// Readable is false once only its receipt is left.
	Readable bool `json:"readable"`
	// Withdrawn is true when it held values that have since been erased, redacted or forbidden.
	Withdrawn bool    `json:"withdrawn"`
	Batches   int     `json:"batches"`
	Tables    []Table `json:"tables"`
}

// Table is a published table.
type Table struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// Releases lists every release, oldest first. It takes no lock.
func (w *Warehouse) Releases(ctx context.Context) ([]Release, error) {
	h, err := publish.ReadHistory(ctx, w.store)
	if err != nil {
		return nil, err
	}
	releases := make([]Release, h.Newest)
	for i := range releases {
		if releases[i], _, err = w.release(ctx, h, i+1); err != nil {
			return nil, err
		}
	}
	return releases, nil
}

func (w *Warehouse) release(ctx context.Context, h *publish.History, number int) (Release, *publish.Receipt, error) {
	receipt, err := publish.ReadReceipt(ctx, w.store, number)
	if err != nil {
		return Release{}, nil, err
	}
	r := Release{Number: number, PublishedAt: receipt.PublishedAt, Current: number == h.Current, Withdrawn: h.Withdrawn.Has(number),
		Batches: len(receipt.Batches), Tables: []Table{}}
	for _, m := range receipt.Models {
		if table.IsPublished(m.Name) {
			r.Tables = append(r.Tables, Table{m.Name, m.Accepted})
		}
	}
	r.Readable, err = w.store.Holds(ctx, number)
	return r, receipt, err
}

// Rollback swaps readers to an earlier release, or for 0 to the one before the
// current, and returns it. Nothing is published after that until [Warehouse.Resume].
// It does not read the models, so it works when they are what went wrong.
// The exports follow, as after a build.
func (w *Warehouse) Rollback(ctx context.Context, release int) (int, error) {
	err := w.take(ctx, (*turn).needWarehouse, func(t *turn) (err error) {
		// The project may be what went wrong, so whichever sources can be read will do.
		if files, err := models.ReadFiles(os.DirFS(w.dir)); err == nil {
			t.sources, _ = files.Sources()
		}
		if err := t.screen(ctx); err != nil {
			return err
		}
		release, err = publish.Rollback(ctx, w.store, release, t.exposing)
		return err
	})
	if err == nil {
		_, err = w.UpdateExports(ctx)
	}
	return release, err
}
