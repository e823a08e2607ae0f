package tieout

import (
	"context"
	"io"

	"github.com/tieout/tieout/internal/jobs/build"
	"github.com/tieout/tieout/land"
)

type (
	// Batch is a delivery and where it stands.
	Batch = build.Batch
	// BatchState says whether a batch's records count.
	BatchState = land.State
	// Decided is what a ruling changed.
	Decided = build.Decided
	// Ruling is a decision to put on the record.
	Ruling = build.Ruling
)

// Batches lists every delivery.
func (w *Warehouse) Batches(ctx context.Context) ([]Batch, error) {
	return build.Batches(ctx, w.site)
}

// Cat writes a batch's bytes as they were delivered, less what was redacted or erased, and fails if they
// no longer have their SHA-256. A batch is named by its number, or by eight or more digits of that.
func (w *Warehouse) Cat(ctx context.Context, id string, to io.Writer) error {
	return build.Cat(ctx, w.site, id, to)
}

// Decide puts a ruling on the record. Readers see it after the next build.
func (w *Warehouse) Decide(ctx context.Context, r Ruling) (Decided, error) {
	return build.Decide(ctx, w.site, r)
}

// Migrate copies the raw batches of the DuckDB warehouse in a folder, by default the project's
// own, into this one. It builds nothing, changes nothing there, and is safe to repeat.
func (w *Warehouse) Migrate(ctx context.Context, from string) (land.Copied, error) {
	return build.Migrate(ctx, w.site, from)
}
