package land

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"runtime"
	"sync"

	"github.com/minio/minlz"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/digest"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/progress"
)

// smallFile is the size up to which files are held in memory and stored together.
const smallFile = 512 << 10

// intake is an input that has been read but is not in the ledger.
type intake struct {
	Input
	// known is the batch with the bytes that were last seen at this path, or zero.
	known Batch

	sha256        string
	size, records int64
	// grown is true when the input starts with all of the known batch, and unended when it has no last line end.
	grown, unended bool
	err            error

	// These are what screening made of it.
	altered  Content
	erased   contracts.Erased
	keyCheck string

	// The compressed bytes are in one of these.
	small  bytes.Buffer
	upload engine.Upload
	stored int64
}

var compressors = sync.Pool{New: func() any { return newCompressor(nil, 1) }}

func newCompressor(w io.Writer, threads int) *minlz.Writer {
	return minlz.NewWriter(w, minlz.WriterLevel(minlz.LevelSuperFast), minlz.WriterCreateIndex(false),
		minlz.WriterBlockSize(blockSize), minlz.WriterConcurrency(threads))
}

func (in *intake) isSmall() bool { return in.Size > 0 && in.Size <= smallFile }

// read takes the input in one pass: it is hashed, compressed and surveyed together.
func (l *landing) read(ctx context.Context, source *contracts.Source, in *intake) error {
	if in.known.Number != 0 && in.Size == in.known.Size && in.Size > 0 {
		// Most likely only touched, which a hash settles without writing anything.
		if err := in.pass(ctx, io.Discard, l.meter, nil, nil); err != nil || in.sha256 == in.known.SHA256 {
			return err
		}
	}
	if screen := (contracts.Screen{Forbid: source.Forbid, Redact: source.Redact, Forgotten: l.forgotten}); source.Screens(screen) {
		return l.readScreened(ctx, source, screen, in)
	}
	if l.DryRun {
		return in.pass(ctx, io.Discard, l.meter, source, source.Survey)
	}
	return l.compress(ctx, in, func(w io.Writer) error { return in.pass(ctx, w, l.meter, source, source.Survey) })
}

// compress takes what is written as the bytes to store for an intake.
func (l *landing) compress(ctx context.Context, in *intake, write func(io.Writer) error) error {
	if in.isSmall() {
		compressor := compressors.Get().(*minlz.Writer)
		defer compressors.Put(compressor)
		compressor.Reset(&in.small)
		return cmp.Or(write(compressor), compressor.Close())
	}
	var err error
	if in.upload, err = l.store.Upload(ctx); err != nil {
		return err
	}
	// With files enough for every core, handing blocks between threads would only cost.
	threads := runtime.GOMAXPROCS(0) + 1
	if l.large >= 4*runtime.GOMAXPROCS(0) {
		threads = 1
	}
	buffer := bufio.NewWriterSize(countingWriter{in.upload, &in.stored}, bufferSize)
	compressor := newCompressor(buffer, threads)
	return cmp.Or(write(compressor), compressor.Close(), buffer.Flush())
}

// pass reads the input to its end, surveying it if there is a source.
func (in *intake) pass(ctx context.Context, to io.Writer, meter progress.Meter, source *contracts.Source, survey func(io.Reader) (int64, error)) error {
	r, err := in.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	tap := &tap{ctx: ctx, from: progress.Reader{ReadCloser: r, Meter: meter}, to: to, hash: sha256.New(), mark: in.known.Size}
	if in.known.Size == 0 {
		tap.atMark = digest.Sum(tap.hash)
	}
	if source != nil {
		if in.records, err = survey(tap); err != nil {
			return err
		}
	}
	if _, err := io.Copy(io.Discard, tap); err != nil {
		return err
	}
	in.sha256, in.size, in.unended = digest.Sum(tap.hash), tap.size, tap.last != '\n'
	if file, ok := r.(*steadyFile); ok {
		if err := file.confirm(in.sha256); err != nil {
			return err
		}
	}
	in.grown = in.size > in.known.Size && tap.atMark == in.known.SHA256
	if source != nil && in.records < source.MinRecords {
		return problem.Refusal(fmt.Sprintf("it has %d records, and min_records is %d; "+
			"if the file is complete, lower min_records in %s", in.records, source.MinRecords, source.Path))
	}
	return nil
}

// content names the bytes that are stored for it.
func (in *intake) content() string { return cmp.Or(in.altered.SHA256, in.sha256) }

func (in *intake) discard() {
	in.small = bytes.Buffer{}
	if in.upload != nil {
		in.upload.Discard()
	}
}

// tap hashes and copies what is read through it, and notes the hash of the first mark bytes.
type tap struct {
	ctx        context.Context
	from       io.Reader
	to         io.Writer
	hash       hash.Hash
	size, mark int64
	atMark     string
	last       byte
	ended      bool
}

func (t *tap) Read(p []byte) (int, error) {
	if t.ended {
		return 0, io.EOF
	}
	if t.ctx.Err() != nil {
		return 0, context.Cause(t.ctx)
	}
	if left := t.mark - t.size; left > 0 && left < int64(len(p)) {
		p = p[:left]
	}
	n, err := t.from.Read(p)
	t.ended = errors.Is(err, io.EOF)
	if t.hash.Write(p[:n]); n > 0 {
		t.last = p[n-1]
	}
	if t.size += int64(n); t.size == t.mark {
		t.atMark = digest.Sum(t.hash)
	}
	if _, err := t.to.Write(p[:n]); err != nil {
		return n, err
	}
	return n, err
}

type countingWriter struct {
	io.Writer
	written *int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	*w.written += int64(n)
	return n, err
}
