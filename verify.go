package tieout

import (
	"context"

	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/evidence/verify"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/publish"
)

// Verification is what [Warehouse.Verify] checked and found.
type Verification = verify.Result

// Verify checks the chain of receipts, and the tables and raw bytes of one release
// or, for 0, of the whole warehouse. With replay it also rebuilds that release, or
// the current one, and compares. A change is in the result, and is not an error.
func (w *Warehouse) Verify(ctx context.Context, release int, replay bool) (result Verification, err error) {
	aside, err := backend.Need[backend.Scratch](w.backend, "verify")
	if err != nil {
		return result, err
	}
	err = w.take(ctx, (*turn).needWarehouse, func(t *turn) error {
		h, err := publish.ReadHistory(ctx, w.store)
		switch {
		case err != nil:
		case release != 0:
			err = needRelease(h, release)
		case replay && h.Current == 0:
			err = problem.New("nothing is published, so there is no current release to replay; name one")
		}
		if err == nil {
			result, err = verify.Verify(ctx, t.replays(aside), h, release, replay)
		}
		return err
	})
	return result, err
}
