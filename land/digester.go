package land

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"slices"

	"github.com/tieout/tieout/internal/kit/digest"
)

// digester hashes and copies what is read through it. It notes which earlier
// batch that has grown from, and what a later file would have to start with.
type digester struct {
	ctx   context.Context
	from  io.Reader
	to    io.Writer
	hash  hash.Hash
	size  int64
	ended bool

	// earlier are the batches that it has not yet read past, and starts the numbers of those that it began with. Both are shortest first.
	earlier []Batch
	starts  []int

	// elements reaches to the last element of a JSON array, if closed says that only its bracket has come since.
	elements Content
	closed   bool
	last     byte
}

func newDigester(ctx context.Context, from io.Reader, to io.Writer, earlier []Batch) *digester {
	slices.SortStableFunc(earlier, func(a, b Batch) int { return cmp.Compare(a.stem().Size, b.stem().Size) })
	return &digester{ctx: ctx, from: from, to: to, hash: sha256.New(), earlier: earlier}
}

func (t *digester) content() Content { return Content{digest.Sum(t.hash), t.size} }

func (t *digester) Read(p []byte) (int, error) {
	if t.ended {
		return 0, io.EOF
	}
	if t.ctx.Err() != nil {
		return 0, context.Cause(t.ctx)
	}
	if next := slices.IndexFunc(t.earlier, func(b Batch) bool { return b.stem().Size > t.size }); next >= 0 {
		p = p[:min(int64(len(p)), t.earlier[next].stem().Size-t.size)]
	}
	n, err := t.from.Read(p)
	t.ended = errors.Is(err, io.EOF)
	if n > 0 {
		t.note(p[:n])
	}
	if _, err := t.to.Write(p[:n]); err != nil {
		return n, err
	}
	return n, err
}

func (t *digester) note(p []byte) {
	for ; len(t.earlier) > 0 && t.earlier[0].stem().Size == t.size; t.earlier = t.earlier[1:] {
		if b := t.earlier[0]; b.stem() == t.content() {
			t.starts = append(t.starts, b.Number)
		}
	}
	body := bytes.TrimRight(p, "] \t\r\n")
	t.add(body)
	if len(body) > 0 {
		t.elements, t.closed = Content{}, false
		if end := body[len(body)-1]; end == '}' || end == '[' {
			t.elements = t.content()
		}
	}
	t.add(p[len(body):])
	t.closed, t.last = t.closed || bytes.Contains(p[len(body):], []byte("]")), p[len(p)-1]
}

func (t *digester) add(p []byte) {
	t.hash.Write(p)
	t.size += int64(len(p))
}

// drainRefused reads a refused input to its end, for its digest. It reports false for a stream that goes on too long.
func (t *digester) drainRefused(size int64) (ended bool, err error) {
	const longestStream = 64 << 20
	_, err = io.Copy(io.Discard, io.LimitReader(t, max(size+1, longestStream)))
	return t.ended, err
}

func (t *digester) drain() error {
	_, err := io.Copy(io.Discard, t)
	return err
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
