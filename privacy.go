package tieout

import (
	"context"

	"github.com/tieout/tieout/internal/jobs/privacy"
	"github.com/tieout/tieout/internal/jobs/privacy/erase"
	"github.com/tieout/tieout/internal/jobs/privacy/gc"
)

type (
	// Erased is what an erasure did, or would do.
	Erased = privacy.Erased
	// Erasure asks for a subject's records to be erased.
	Erasure = erase.Request
	// Collected is what [Warehouse.Collect] did, or would do.
	Collected = gc.Result
)

// Erase takes a subject's records out of all that the warehouse holds, publishes the
// current release again without them, and withdraws every earlier one. It completes
// even if that release is refused: then readers have none, and the error is a [Refusal].
// A request that matches nothing, or leaves a doubt, is a [Refusal] that changes nothing.
// The exports follow the new release, and are emptied if there is none.
func (w *Warehouse) Erase(ctx context.Context, e Erasure) (Erased, error) {
	return privacy.Erase(ctx, w.site, e)
}

// Collect applies retention, screens what landed before a name was forbidden or redacted, and drops old releases and
// leftovers. It first finishes an erasure that was cut short. If values are left that only [Warehouse.Withdraw]
// deletes, or that cannot be screened, it does all else and the error is a [Refusal].
func (w *Warehouse) Collect(ctx context.Context, dryRun bool) (Collected, error) {
	return privacy.Collect(ctx, w.site, dryRun)
}

// Withdraw is Collect that also deletes the releases that may hold forbidden or redacted values,
// the current one included, and such frozen rows as cannot be screened and no build needs.
func (w *Warehouse) Withdraw(ctx context.Context) (Collected, error) {
	return privacy.Withdraw(ctx, w.site)
}
