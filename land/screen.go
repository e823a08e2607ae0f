package land

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/minio/minlz"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/record"
)

// KeyVariable names the environment variable with the key that redacts.
const KeyVariable = "TIEOUT_REDACT_KEY"

const (
	shortestKey = 16
	// maxSpool bounds the memory that a screened stream takes, compressed.
	maxSpool = 256 << 20
)

// Key returns the key that redacts. It refuses another than the warehouse has used, whose hashes would not join.
func (l *Ledger) Key() ([]byte, error) {
	key := []byte(os.Getenv(KeyVariable))
	if len(key) < shortestKey {
		return nil, problem.New(fmt.Sprintf("redact needs a secret of %d or more characters in %s; "+
			"make one with `openssl rand -hex 32`, and keep it for as long as the warehouse", shortestKey, KeyVariable))
	}
	if l.KeyCheck != "" && l.KeyCheck != keyCheck(key) {
		return nil, problem.New(KeyVariable + " is not the key that earlier batches were redacted with, so their hashes would not join; set it to that key")
	}
	return key, nil
}

// UseKey returns the key that redacts, and binds the warehouse to it.
func (l *Ledger) UseKey() ([]byte, error) {
	key, err := l.Key()
	if err == nil {
		l.KeyCheck = keyCheck(key)
	}
	return key, err
}

func keyCheck(key []byte) string { return screen.Redacted(key, KeyVariable)[:16] }

// readScreened reads an input twice: to judge all of it, and only then to store what may be kept.
func (l *landing) readScreened(ctx context.Context, source *contracts.Source, sieve screen.Screen, in *intake) (err error) {
	if len(sieve.Redact) > 0 {
		if sieve.Key, err = l.ledger.Key(); err != nil {
			return err
		}
		in.keyCheck = keyCheck(sieve.Key)
	}
	if in.Size == 0 {
		if err := in.spool(ctx); err != nil {
			return err
		}
	}
	var sifted screen.Sifted
	err = in.pass(ctx, io.Discard, l.meter, source, func(r io.Reader) (_ int64, err error) {
		sifted, err = screen.Sift(source, r, io.Discard, sieve)
		return sifted.Records, err
	})
	in.erased, in.screening = sifted.Erased, Screening{Searched: source.Guarded(), Found: sifted.Found}
	if err != nil || l.DryRun {
		return err
	}

	if sifted.Changed {
		if in.verdicts, err = screen.HoldBefore(source, in.reopen(ctx), sieve, record.Verdicts{}, true); err != nil {
			return err
		}
	}
	r, err := in.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	return l.compress(ctx, in, func(w io.Writer) error {
		again := newTap(ctx, io.LimitReader(r, in.size), w, nil)
		if sifted.Changed {
			again.to = io.Discard
			var taken bytes.Buffer
			if in.erased.Records > 0 {
				sieve.Taken = &taken
			}
			in.altered, err = measure(w, func(w io.Writer) error {
				_, err := screen.Sift(source, again, w, sieve)
				in.taken = taken.Bytes()
				return err
			})
			if err != nil {
				return err
			}
		}
		if err := again.drain(); err != nil {
			return err
		}
		if digest.Sum(again.hash) != in.sha256 {
			return errors.New("it was rewritten while it was being read; try again when it is complete")
		}
		return nil
	})
}

// reopen opens the bytes that were read once more, without any that have been added since.
func (in *intake) reopen(ctx context.Context) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		r, err := in.Open(ctx)
		return struct {
			io.Reader
			io.Closer
		}{io.LimitReader(r, in.size), r}, err
	}
}

// settleRemains is for a batch that has just been given its number and its place.
func (d *delivering) settleRemains(ctx context.Context, b *Batch, in *intake) (err error) {
	if in.taken != nil && d.Remains != nil {
		b.Erased, err = d.Remains(ctx, *b, d.source, in.taken)
	}
	return err
}

// measure names the bytes that are written.
func measure(w io.Writer, write func(io.Writer) error) (Content, error) {
	var size int64
	hash := sha256.New()
	err := write(countingWriter{io.MultiWriter(w, hash), &size})
	return Content{digest.Sum(hash), size}, err
}

// spool holds a stream in memory, so that it can be read twice without touching the disk.
func (in *intake) spool(ctx context.Context) error {
	r, err := in.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	var held bytes.Buffer
	compressor := newCompressor(&held, 1)
	for err == nil {
		if held.Len() > maxSpool {
			return problem.Refusal(fmt.Sprintf("a stream is screened in memory, and this one takes over %d MiB there; land it as a file", maxSpool>>20))
		}
		var n int64
		n, err = io.CopyN(struct{ io.Writer }{compressor}, r, 1<<20)
		in.Size += n
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		return err
	}
	in.Open = func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(minlz.NewReader(bytes.NewReader(held.Bytes()))), nil
	}
	return compressor.Close()
}
