package contracts

import (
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

// file cuts one file into blocks.
type file struct {
	text       io.Reader
	transcoded bool
	head       *[headBytes]byte
	start      int    // of the records in head
	rest       []byte // the start of a record that the last block had no room for
	ended      bool
	newline    byte
	line       int64 // on which rest starts

	table *table // for CSV
	array *array // for a JSON array
	// doubt tries the rows that have several lines. It is nil when the contract vouches for them.
	doubt *trial
}

// endOfFile is the last byte of a text file from DOS, or from a mainframe's transfer.
var endOfFile = []byte{0x1a}

// openText reads the start of a file, and leaves the caller to say where records begin.
func (s *Source) openText(r io.Reader) (f *file, head []byte, err error) {
	f = &file{line: 1, newline: '\n'}
	if f.text, f.transcoded, err = decode(r, s.encoding); err != nil {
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
func (f *file) begin(head []byte, offset int) {
	f.start, f.line = offset, f.line+f.countLines(head[:offset])
	f.text = io.MultiReader(bytes.NewReader(head[offset:]), f.text)
}

func (f *file) countLines(b []byte) int64 { return int64(bytes.Count(b, []byte{f.newline})) }

func (s *Source) open(r io.Reader) (*file, error) {
	f, head, err := s.openText(r)
	if err != nil {
		return nil, err
	}
	var offset int
	if s.Format.Tabular() {
		f.table, offset, err = s.findTable(head, f.newline)
	} else {
		f.array, offset, err = findArray(head)
	}
	if err == nil && f.table != nil && !s.multiline {
		f.doubt = s.newTrial(f.table)
	}
	f.begin(head, offset)
	return f, err
}

func (f *file) close() { heads.Put(f.head) }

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
	cut := f.cutLines
	if f.array != nil {
		cut = f.cutElements
	}
	if used, err = cut(b); err != nil {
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
	case f.line >= RowsPerBatch || f.array != nil && f.array.elements >= RowsPerBatch:
		return refuse("the file has more than %d lines or records; split it", RowsPerBatch-1)
	default:
		return nil
	}
	return refuse("line %d: the record is longer than the limit of %d MiB; look there for an open quote or missing line ends",
		line, MaxRecordBytes>>20)
}

// cutLines finds the records of JSONL or CSV, and returns how many bytes they take up.
func (f *file) cutLines(b *block) (used int, err error) {
	data := b.data
	quoted := f.table != nil && f.table.mayJoinLines(data)
	for used < len(data) {
		if data[used] == f.newline {
			used, f.line = used+1, f.line+1
			continue
		}
		end, lines := indexFrom(data, used, f.newline), int64(1)
		if quoted {
			var open int
			lineEnd := end
			end, open = f.table.recordEnd(data, used, lineEnd)
			if open >= 0 && (f.ended || end < len(data)) {
				return 0, f.openQuote(data[used:], open-used)
			}
			if end > lineEnd {
				lines += f.countLines(data[lineEnd:end])
			}
		}
		if end == len(data) && !f.ended {
			break
		}
		record := data[used:end]
		for len(record) > 0 && record[len(record)-1] == '\r' {
			record = record[:len(record)-1]
		}
		if lines > 1 && f.doubt != nil && f.doubt.swallows(record) {
			return 0, refuse("line %d: a quoted cell runs on to line %d, over lines that would be records by themselves; "+
				"declare `quote: none` if quotes are text in this file, or `multiline: true` if these lines are one record", f.line, f.line+lines-1)
		}
		if f.table == nil && skipSpace(record, 0) < len(record) || f.table != nil && f.table.isRecord(record) {
			b.records = append(b.records, span{uint32(used), uint32(used + len(record)), f.line, f.line})
		}
		used, f.line = min(end+1, len(data)), f.line+lines
	}
	return used, nil
}

// openQuote refuses the file for the quote at open, in the row that text starts with.
func (f *file) openQuote(text []byte, open int) error {
	advice := "`quote: none` if quotes are text in this file"
	if !f.table.backslash && bytes.Contains(text[:indexFrom(text, open, f.newline)], []byte{'\\', f.table.quote}) {
		advice = "`escape: backslash`"
	}
	return refuse("line %d: a quote opens here and is not closed at the end of a cell; close it, or declare %s", f.line+f.countLines(text[:open]), advice)
}

// indexFrom returns the index of the next c, or len(b).
func indexFrom(b []byte, from int, c byte) int {
	if i := bytes.IndexByte(b[from:], c); i >= 0 {
		return from + i
	}
	return len(b)
}

// each yields the file's blocks, and closes it.
func (f *file) each(yield func(*block) bool) error {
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
	err = f.each(func(b *block) bool {
		records += int64(len(b.records))
		return true
	})
	return records, err
}

// Record is one record as it was written, decoded to UTF-8 and without its line end.
type Record struct {
	Position, Line int64
	Text           []byte // valid until the next record
	table          *table // for CSV
}

// Records yields the records in a file's original bytes, in order. An error ends them.
func (s *Source) Records(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		f, err := s.open(r)
		if err == nil {
			err = f.each(func(b *block) bool {
				for _, at := range b.records {
					if !yield(Record{at.position, at.line, b.data[at.start:at.end], f.table}, nil) {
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
