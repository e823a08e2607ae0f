package folder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/tieout/tieout/internal/store"
)

const lockPoll = 20 * time.Millisecond

// Lock implements [store.Store]. The kernel holds the lock, so it ends with its process.
func (f *Folder) Lock(ctx context.Context, wait bool) (func() error, error) {
	private := f.Path("private")
	if err := makeFolder(private); err != nil {
		return nil, fmt.Errorf("create the warehouse: %w", err)
	}
	// Also mends a warehouse that was restored without its modes.
	if err := os.Chmod(private, 0o700); err != nil {
		return nil, fmt.Errorf("restrict the warehouse's private folder: %w", err)
	}

	lock := flock.New(f.Path("private/lock"))
	held, err := lock.TryLock()
	if err == nil && !held && wait {
		held, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the warehouse: %w", err)
	}
	if !held {
		return nil, store.ErrBusy
	}
	// The last writer may have been killed between its swap and the sync, and this one may prune on the strength of that swap.
	if err := errors.Join(Sync(f.root), f.clearScratch(), store.MarkFormat(ctx, f)); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return func() error { return errors.Join(f.clearScratch(), lock.Unlock()) }, nil
}

func (f *Folder) clearScratch() error {
	if err := os.RemoveAll(f.Path(Scratch)); err != nil {
		return err
	}
	return os.Mkdir(f.Path(Scratch), 0o700)
}
