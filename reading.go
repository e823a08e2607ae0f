package tieout

import (
	"context"
	"errors"
	"io/fs"

	"github.com/tieout/tieout/publish"
)

// openRelease calls open with the number of a release, which for 0 is the current one.
// Readers take no lock, so a build may prune that release first. Then it starts again from the new history.
func (w *Warehouse) openRelease(ctx context.Context, release int, open func(number int) error) error {
	for {
		h, err := publish.ReadHistory(ctx, w.store)
		if err != nil {
			return err
		}
		number, err := h.Readable(ctx, w.store, release)
		if err == nil {
			err = open(number)
			if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		current, lookErr := w.store.Current(ctx)
		if lookErr != nil || current == h.Current {
			return errors.Join(err, lookErr)
		}
	}
}
