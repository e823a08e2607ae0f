package folder

import (
	"context"
	"crypto/rand"
	"errors"
	"os"

	"github.com/tieout/tieout/internal/engine"
)

// flushEvery is how much is written before the disk is asked to start on it, so
// that the sync at the end has little left to wait for.
const flushEvery = 4 << 20

type upload struct {
	folder           *Folder
	file             *os.File
	written, flushed int64
}

// ScratchPath returns a path in [Scratch] that nothing has.
func (f *Folder) ScratchPath() string { return f.Path(Scratch + "/" + rand.Text()) }

// Upload implements [engine.Store].
func (f *Folder) Upload(context.Context) (engine.Upload, error) {
	file, err := os.OpenFile(f.ScratchPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	return &upload{folder: f, file: file}, nil
}

func (u *upload) Write(p []byte) (int, error) {
	n, err := u.file.Write(p)
	if u.written += int64(n); u.written-u.flushed >= flushEvery {
		StartFlush(u.file)
		u.flushed = u.written
	}
	return n, err
}

func (u *upload) Commit(name string) error {
	if err := errors.Join(u.file.Sync(), u.file.Close()); err != nil {
		return err
	}
	return u.folder.rename(u.file.Name(), name)
}

// Discard can ignore errors: the next writer empties the scratch folder.
func (u *upload) Discard() {
	_ = u.file.Close()
	_ = os.Remove(u.file.Name())
}
