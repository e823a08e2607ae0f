package folder

import (
	"context"
	"crypto/rand"
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/store"
)

// syncEvery is how much is written before a sync starts beside the writing, so
// that the one at the end has little left to wait for.
const syncEvery = 4 << 20

type upload struct {
	folder   *Folder
	file     *os.File
	unsynced int
	// syncs keeps their first failure, which the system reports only once.
	syncs errgroup.Group
}

// ScratchPath returns a path in [Scratch] that nothing has.
func (f *Folder) ScratchPath() string { return f.Path(Scratch + "/" + rand.Text()) }

// Upload implements [store.Store].
func (f *Folder) Upload(context.Context) (store.Upload, error) {
	file, err := os.OpenFile(f.ScratchPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	u := &upload{folder: f, file: file}
	u.syncs.SetLimit(1)
	return u, nil
}

func (u *upload) Write(p []byte) (int, error) {
	n, err := u.file.Write(p)
	u.unsynced += n
	if u.unsynced >= syncEvery && u.syncs.TryGo(u.file.Sync) {
		u.unsynced = 0
	}
	return n, err
}

func (u *upload) Commit(name string) error {
	if err := errors.Join(u.syncs.Wait(), u.file.Sync(), u.file.Close()); err != nil {
		return err
	}
	return u.folder.rename(u.file.Name(), name)
}

// Discard can ignore errors: the next writer empties the scratch folder.
func (u *upload) Discard() {
	_ = u.file.Close()
	_ = os.Remove(u.file.Name())
}
