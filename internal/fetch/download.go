package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	// mostCuts is how many connections in a row may end before they give a byte.
	mostCuts = 4
	// stallLimit is how long a server may send nothing.
	stallLimit = time.Minute
)

var (
	errStalled = errors.New("the server sent nothing for a minute")
	errChanged = errors.New("it changed while it was being read; try again")
)

// opener returns a file's bytes from an offset on, and fails unless they are of
// the version that it gave before. Its client has already tried again where that could help.
type opener func(ctx context.Context, offset int64) (io.ReadCloser, error)

// download reads a file, and carries on from where its connection was cut.
type download struct {
	ctx    context.Context
	open   opener
	offset int64

	body    io.ReadCloser
	request context.Context
	cancel  context.CancelCauseFunc
}

func (d *download) Read(p []byte) (int, error) {
	var cut error
	for range mostCuts {
		if err := d.connect(); err != nil {
			return 0, d.failure(err)
		}
		n, err := d.readBody(p)
		if err == nil || errors.Is(err, io.EOF) {
			return n, err
		}
		cut = errors.Join(cmp.Or(context.Cause(d.request), err), d.Close())
		if n > 0 {
			return n, nil
		}
	}
	return 0, d.failure(cut)
}

// failure does not wrap its cause: an EOF in that must not pass for the end of the file.
func (d *download) failure(cause error) error {
	return fmt.Errorf("the download failed after %d bytes: %s", d.offset, cause.Error())
}

func (d *download) connect() (err error) {
	if d.body != nil {
		return nil
	}
	d.request, d.cancel = context.WithCancelCause(d.ctx)
	d.body, err = d.open(d.request, d.offset)
	if err != nil {
		d.cancel(nil)
	}
	return err
}

func (d *download) readBody(p []byte) (int, error) {
	cancel := d.cancel
	watchdog := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer watchdog.Stop()
	n, err := d.body.Read(p)
	d.offset += int64(n)
	return n, err
}

func (d *download) Close() error {
	if d.body == nil {
		return nil
	}
	err := d.body.Close()
	d.body = nil
	d.cancel(nil)
	return err
}
