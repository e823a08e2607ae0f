package contracts

import (
	"golang.org/x/text/encoding"

	"bytes"
	"io"
	"iter"
	"slices"
	"sync"
)

// RowsPerBatch spaces the batches in _row, which is a batch's place times this, plus the record's position.
const RowsPerBatch = 10_000_000_000

// blockBytes keeps a block within a core's cache while it is typed.
const blockBytes = 128 << 10

// block is a run of whole records.
type block struct {
	data    []byte
	records []span
	// number counts a file's blocks from 0.
	number int
}

// span is one record of a block.
type span struct {
	start, end     uint32
	line, position int64
}

var (
	blocks = sync.Pool{New: func() any { return new(block) }}
	heads  = sync.Pool{New: func() any { return new([headBytes]byte) }}
)

// file cuts a file of text into blocks.
type file struct {
	text       io.Reader
	transcoded bool
	head       *[headBytes]byte
	start      int    // of the records in head
	rest       []byte // the start of a record that the last block had no room for
	ended      bool
	newline    byte
	line       int64 // on which rest starts

	// titleEnd is where the header starts in head, if there is one.
	titleEnd int
	// findRecords is the format's. It returns how many of a block's bytes are whole records and what lies between them.
	findRecords func(*block) (used int, err error)
}

// endOfFile is the last byte of a text file from DOS, or from a mainframe's transfer.
var endOfFile = []byte{0x1a}

// openText reads the start of a file, and leaves the caller to say where records begin.
func openText(r io.Reader, declared encoding.Encoding) (f *file, head []byte, err error) {
	f = &file{line: 1, newline: '\n'}
	f.text, f.transcoded, err = decode(r, declared)
	if err != nil {
		return nil, nil, err
	}
	f.head = heads.Get().(*[headBytes]byte)
	head, ended, err := fill(f.text, f.head[:0])
	if err != nil {
		return nil, nil, err
	}
	if ended {
		f.text, head = bytes.NewReader(nil), bytes.TrimSuffix(head, endOfFile)
	}
	// Spreadsheets on old Macs end rows with a lone CR.
	sample := bytes.TrimRight(head[:min(len(head), 64<<10)], "\r")
	if bytes.Count(sample, []byte("\r"))-bytes.Count(sample, []byte("\r\n")) > bytes.Count(sample, []byte("\n")) {
		f.newline = '\r'
	}
	return f, head, checkText(head)
}

// begin says that the records start at an offset in the head.
func (f *file) begin(head []byte, offset int, findRecords func(*block) (int, error)) {
	f.findRecords = findRecords
	f.start, f.line = offset, f.line+f.countLines(head[:offset])
	f.text = io.MultiReader(bytes.NewReader(head[offset:]), f.text)
}

func (f *file) countLines(b []byte) int64 { return int64(bytes.Count(b, []byte{f.newline})) }

// close lets go of all that is large, since a scan keeps its files to the end.
func (f *file) close() {
	heads.Put(f.head)
	f.text, f.head, f.rest = nil, nil, nil
}

// next fills b with at least one record, reading about size bytes, or returns io.EOF.
func (f *file) next(b *block, size int) error {
	b.records = b.records[:0]
	for len(b.records) == 0 {
		if f.ended {
			return io.EOF
		}
		if _, err := f.cut(b, size); err != nil {
			return err
		}
	}
	return nil
}

// cut reads on into b, and returns how many of its bytes are whole records and what lies between them.
func (f *file) cut(b *block, size int) (used int, err error) {
	// Doubling keeps the work on a long record linear.
	room := min(len(f.rest)+max(size, len(f.rest)), MaxRecordBytes+len("\r\n"))
	b.data, b.records = append(slices.Grow(b.data[:0], room), f.rest...), b.records[:0]
	data, ended, err := fill(f.text, b.data[:len(b.data):room])
	if err != nil {
		return 0, err
	}
	// The byte that may end the file waits in rest until more follows it.
	b.data, f.ended = b.data[:len(bytes.TrimSuffix(data, endOfFile))], ended
	used, err = f.findRecords(b)
	if err != nil {
		return 0, err
	}
	f.rest = append(f.rest[:0], data[used:]...)
	return used, f.checkLimits(b)
}

func (f *file) checkLimits(b *block) error {
	line := f.line
	switch {
	case len(b.records) > 0 && b.records[0].end-b.records[0].start > MaxRecordBytes:
		line = b.records[0].line
	case len(f.rest) > MaxRecordBytes+len("\r"):
	case f.line >= RowsPerBatch || len(b.records) > 0 && b.records[len(b.records)-1].position >= RowsPerBatch:
		return refuse("the file has more than %d lines or records; split it", RowsPerBatch-1)
	default:
		return nil
	}
	return refuse("line %d: the record is longer than the limit of %d MiB; look there for an open quote or missing line ends",
		line, MaxRecordBytes>>20)
}

// indexFrom returns the index of the next c, or len(b).
func indexFrom(b []byte, from int, c byte) int {
	if i := bytes.IndexByte(b[from:], c); i >= 0 {
		return from + i
	}
	return len(b)
}

// eachBlock yields the file's blocks, and closes it.
func eachBlock(f openFile, yield func(*block) bool) error {
	b := blocks.Get().(*block)
	defer blocks.Put(b)
	defer f.close()
	for {
		err := f.next(b, blockBytes)
		if err == io.EOF { //nolint:errorlint // as in fill
			return nil
		}
		if err != nil || !yield(b) {
			return err
		}
	}
}

// Survey counts the records in a file's original bytes without typing them. What
// makes the whole file unusable is a [problem.Refusal]; errors of r pass through.
func (s *Source) Survey(r io.Reader) (records int64, err error) {
	f, err := s.open(r)
	if err != nil {
		return 0, err
	}
	err = eachBlock(f, func(b *block) bool {
		records += int64(len(b.records))
		return true
	})
	return records, err
}

// Record is one record as it was written, decoded to UTF-8 and without its line end.
type Record struct {
	Position, Line int64
	Text           []byte // valid until the next record
	file           openFile
}

// Records yields the records in a file's original bytes, in order. An error ends them.
func (s *Source) Records(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		f, err := s.open(r)
		if err == nil {
			err = eachBlock(f, func(b *block) bool {
				for _, at := range b.records {
					if !yield(Record{at.position, at.line, b.data[at.start:at.end], f}, nil) {
						return false
					}
				}
				return true
			})
		}
		if err != nil {
			yield(Record{}, err)
		}
	}
}

// rewritable is a file whose records are its own text, so that it can be written back with some of them changed.
type rewritable interface {
	openFile
	asText() *file
}

// asText implements [Rewritable].
func (f *file) asText() *file { return f }

// titles implements [File].
func (f *file) titles() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for title := range bytes.SplitAfterSeq(f.head[:f.titleEnd], []byte{f.newline}) {
			if len(title) > 0 && !yield(bytes.TrimRight(title, "\r\n")) {
				return
			}
		}
	}
}

// IgnoreLine returns the line of a contract that leaves this row out, if it looks like a heading, a footer or a trailer.
// It holds the row's own words, which is why a reject's reason cannot give it.
func (r Record) IgnoreLine(s *Source) string {
	rows := rowsOf(r.file, s)
	if rows == nil {
		return ""
	}
	return rows.ignoreLine(r.Text)
}
