package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	attempts   = 4
	firstPause = 100 * time.Millisecond
	// stallLimit is how long a server may send nothing.
	stallLimit = time.Minute
)

var (
	errStalled = errors.New("the server sent nothing for a minute")
	errChanged = errors.New("it changed while it was being read; try again")
)

// final is a failure that trying again would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// retry calls do until it succeeds, fails for good or has had its attempts.
func retry(ctx context.Context, do func() error) error {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 4*pause {
		err := do()
		if _, lasting := errors.AsType[final](err); err == nil || lasting || attempt == attempts {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// opener returns a file's bytes from an offset on, and fails unless they are of the version that it gave before.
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

func (d *download) Read(p []byte) (n int, err error) {
	var ended bool
	err = retry(d.ctx, func() (err error) {
		n, err = d.read(p)
		if d.offset += int64(n); errors.Is(err, io.EOF) && d.body != nil {
			ended = true
			return nil
		}
		if err != nil {
			err = cmp.Or(context.Cause(d.request), err)
			_ = d.Close() // the connection is broken already
		}
		if n > 0 {
			return nil
		}
		return err
	})
	switch {
	case ended:
		return n, io.EOF
	case err != nil:
		// Not wrapped: an EOF in it must not pass for the end of the file.
		return 0, fmt.Errorf("the download failed after %d bytes: %s", d.offset, err.Error())
	}
	return n, nil
}

func (d *download) read(p []byte) (int, error) {
	if d.body == nil {
		d.request, d.cancel = context.WithCancelCause(d.ctx)
	}
	cancel := d.cancel
	defer time.AfterFunc(stallLimit, func() { cancel(errStalled) }).Stop()
	if d.body == nil {
		body, err := d.open(d.request, d.offset)
		if err != nil {
			return 0, err
		}
		d.body = body
	}
	return d.body.Read(p)
}

func (d *download) Close() (err error) {
	if d.body != nil {
		err = d.body.Close()
	}
	if d.body = nil; d.cancel != nil {
		d.cancel(nil)
	}
	return err
}
