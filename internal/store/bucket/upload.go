package bucket

import (
	"context"
	"io"
	"os"

	"github.com/tieout/tieout/internal/store"
)

// upload waits in a local file, since S3 cannot rename an object.
type upload struct {
	*os.File
	send func(name string, data io.Reader, size int64) error
}

// Upload implements [store.Files]. The local file has no name, so a kill leaves nothing behind.
func (b *Bucket) Upload(ctx context.Context) (store.Upload, error) {
	file, err := os.CreateTemp("", "tieout-upload-")
	if err != nil {
		return nil, err
	}
	u := &upload{file, func(name string, data io.Reader, size int64) error {
		// Landing commits its files after the context in which it read them has ended.
		return b.put(context.WithoutCancel(ctx), name, data, size)
	}}
	if err := os.Remove(file.Name()); err != nil {
		u.Discard()
		return nil, err
	}
	return u, nil
}

func (u *upload) Commit(name string) error {
	defer u.Discard()
	size, err := u.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return u.send(name, io.NewSectionReader(u.File, 0, size), size)
}

func (u *upload) Discard() { _ = u.Close() }
