package land

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/minio/minlz"

	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/progress"
	"github.com/tieout/tieout/internal/store"
)

// RawFolder holds the landed bytes.
const RawFolder = "private/raw"

const blobSuffix = ".mz"

const (
	// blockSize keeps a block and its compressed form in a core's cache.
	blockSize = 64 << 10
	// bufferSize spares the two system calls that each block would cost.
	bufferSize = 256 << 10
)

// Blob says where a batch's bytes are: a MinLZ stream in a file of raw. Small
// batches share a file, so that thousands of them cost one sync.
type Blob struct {
	File   string `json:"file"`
	Offset int64  `json:"offset,omitempty"`
	Size   int64  `json:"size"`
}

var decompressors = sync.Pool{New: func() any { return minlz.NewReader(nil, minlz.ReaderMaxBlockSize(blockSize)) }}

type batchReader struct {
	batch  Batch
	stored io.ReadCloser
	bytes  *minlz.Reader
	read   int64
}

// Open returns a batch's bytes as they were delivered, less what was redacted or erased.
// It refuses a batch whose bytes are gone. Damage in raw is an error from Read.
func Open(ctx context.Context, store store.Store, b Batch) (io.ReadCloser, error) {
	if b.Kind == Unreadable {
		return nil, problem.Refusal(fmt.Sprintf("batch %d was refused, so none of its bytes were stored", b.Number))
	}
	if b.Gone() {
		return nil, problem.Refusal(fmt.Sprintf("retention dropped the bytes of batch %d on %s; only its validated rows are left",
			b.Number, b.DroppedOn))
	}
	stored, err := store.Open(ctx, RawFolder+"/"+b.Blob.File, b.Blob.Offset, b.Blob.Size)
	if err != nil {
		return nil, fmt.Errorf("open batch %d: %w", b.Number, err)
	}
	r := &batchReader{batch: b, stored: stored, bytes: decompressors.Get().(*minlz.Reader)}
	r.bytes.Reset(bufio.NewReaderSize(stored, int(min(bufferSize, b.Blob.Size))))
	return r, nil
}

// Check says what is wrong with a batch's stored bytes, if anything.
func Check(ctx context.Context, store store.Store, b Batch, meter progress.Meter) error {
	raw, err := Open(ctx, store, b)
	if err != nil {
		return err
	}
	defer raw.Close()
	sum, err := digest.Reader(progress.Reader{ReadCloser: raw, Meter: meter})
	if err == nil && sum != b.Stored().SHA256 {
		err = fmt.Errorf("batch %d no longer has the SHA-256 that the ledger has for it", b.Number)
	}
	return err
}

func (r *batchReader) Read(p []byte) (int, error) {
	n, err := r.bytes.Read(p)
	r.read += int64(n)
	if errors.Is(err, io.EOF) {
		size := r.batch.Stored().Size
		if r.read == size {
			return n, io.EOF
		}
		err = fmt.Errorf("it has %d of %d bytes", r.read, size)
	}
	if err != nil {
		err = fmt.Errorf("batch %d cannot be read from %s/%s: %w; restore that file from a backup", r.batch.Number, RawFolder, r.batch.Blob.File, err)
	}
	return n, err
}

func (r *batchReader) Close() error {
	if r.bytes == nil {
		return nil
	}
	decompressors.Put(r.bytes)
	r.bytes = nil
	return r.stored.Close()
}
