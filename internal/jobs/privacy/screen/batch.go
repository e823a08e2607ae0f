package screen

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/land"
)

// SiftBatch writes a batch's stored bytes as a screen lets them through. Bytes that are not those that the ledger
// names are an error, so that what is made of them never gets a digest of its own.
func SiftBatch(ctx context.Context, store store.Store, b land.Batch, source *contracts.Source, sieve Screen, to io.Writer) (Sifted, error) {
	r, err := land.Open(ctx, store, b)
	if err != nil {
		return Sifted{}, err
	}
	defer r.Close()
	hash := sha256.New()
	sifted, err := Sift(source, io.TeeReader(r, hash), to, sieve)
	if err != nil {
		return sifted, err
	}
	if _, err := io.Copy(hash, r); err != nil {
		return sifted, err
	}
	if digest.Sum(hash) != b.Stored().SHA256 {
		return sifted, fmt.Errorf("batch %d no longer has the SHA-256 that the ledger has for it; restore %s/%s from a backup", b.Number, land.RawFolder, b.Blob.File)
	}
	return sifted, nil
}

// HoldBefore returns the verdicts of a source's controls that a batch keeps when a screen changes it.
func HoldBefore(ctx context.Context, store store.Store, b land.Batch, source *contracts.Source, sieve Screen) (record.Verdicts, error) {
	open := func() (io.ReadCloser, error) { return land.Open(ctx, store, b) }
	return holdBefore(source, open, sieve, b.Verdicts, len(b.Erased.Gaps) == 0)
}

// Rewrite stores what a screen lets through of a batch, and returns the batch as it
// then is. Nothing has changed until that is given to [land.Ledger.Amend].
func Rewrite(ctx context.Context, store store.Store, b land.Batch, source *contracts.Source, sieve Screen) (land.Batch, error) {
	held, err := HoldBefore(ctx, store, b, source, sieve)
	if err != nil {
		return b, err
	}
	var sifted Sifted
	next, err := land.Alter(ctx, store, b, func(w io.Writer) (err error) {
		sifted, err = SiftBatch(ctx, store, b, source, sieve, w)
		return err
	})
	next.Erased, next.Verdicts = b.Erased.Plus(sifted.Erased), held
	return next, err
}
