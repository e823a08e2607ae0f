package land

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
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
	// kin are others that it may have grown from, and start is the longest of all these that it has, or zero.
	kin   []Batch
	start Batch

	sha256        string
	size, records int64
	text, stem    Content
	// unended is true when it has no last line end.
	unended bool
	err     error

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
	if err := l.ledger.checkMarks(source); err != nil {
		return err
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
	delivered := newTap(ctx, progress.Reader{ReadCloser: r, Meter: meter}, to, in.forebears())
	if source != nil {
		if err := in.examine(ctx, delivered, source, survey); err != nil {
			return err
		}
	}
	if err := delivered.drain(); err != nil {
		return err
	}
	in.sha256, in.size = digest.Sum(delivered.hash), delivered.size
	if file, ok := r.(*steadyFile); ok {
		if err := file.confirm(in.sha256); err != nil {
			return err
		}
	}
	if source != nil && in.records < source.MinRecords {
		return problem.Refusal(fmt.Sprintf("it has %d records, and min_records is %d; "+
			"if the file is complete, lower min_records in %s", in.records, source.MinRecords, source.Path))
	}
	return nil
}

// examine surveys the input's text, and holds that against the known batch's: however
// it is compressed, and whatever has become of that batch's bytes.
func (in *intake) examine(ctx context.Context, delivered *tap, source *contracts.Source, survey func(io.Reader) (int64, error)) error {
	inflated, packed, err := contracts.Inflate(delivered)
	if err != nil {
		return err
	}
	text := delivered
	if packed {
		text = newTap(ctx, inflated, io.Discard, in.forebears())
		inflated = contracts.Inflated{Reader: text}
	}
	if in.records, err = survey(inflated); err != nil {
		return err
	}
	if err := text.drain(); err != nil {
		return err
	}
	if packed {
		in.text = text.content()
	}
	if text.closed && !source.Format.Tabular() {
		in.stem = text.elements
	}
	in.start, in.unended = text.start, text.last != '\n' && in.stem == Content{}
	return nil
}

func (in *intake) forebears() []Batch { return append([]Batch{in.known}, in.kin...) }

func (in *intake) grown() bool { return in.start.Number != 0 }

// identity is as [Batch.identity].
func (in *intake) identity() string { return cmp.Or(in.text.SHA256, in.sha256) }

// content names the bytes that are stored for it.
func (in *intake) content() string { return cmp.Or(in.altered.SHA256, in.sha256) }

func (in *intake) discard() {
	in.small = bytes.Buffer{}
	if in.upload != nil {
		in.upload.Discard()
	}
}
