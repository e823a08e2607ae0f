package site

import (
	"context"
	"errors"
	"io/fs"

	"github.com/tieout/tieout/publish"
)

// OpenRelease calls open with the number of a release, which for 0 is the current one.
// Readers take no lock, so a build may prune that release first. Then it starts again from the new history.
func (w *Site) OpenRelease(ctx context.Context, release int, open func(number int) error) error {
	for {
		h, err := publish.ReadHistory(ctx, w.Store)
		if err != nil {
			return err
		}
		number, err := h.Readable(ctx, w.Store, release)
		if err == nil {
			err = open(number)
			if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		current, lookErr := w.Store.Current(ctx)
		if lookErr != nil || current == h.Current {
			return errors.Join(err, lookErr)
		}
	}
}
