package contracts

import (
	"io"

	"github.com/tieout/tieout/internal/kit/problem"
)

// Dialect reads a file that has no contract yet, by the code that reads one that has. Its fields are a contract's keys.
type Dialect struct{ Encoding, Delimiter, Quote, Escape string }

// Row is one row of a table. Cells is nil when its quotes are wrong.
type Row struct {
	Line  int64
	Cells []string
}

func (d Dialect) open(r io.Reader) (s *Source, f *file, head []byte, err error) {
	s = &Source{syntax: syntax{delimiter: d.Delimiter, quote: d.Quote, escape: escaping(d.Escape)}}
	if err := s.parseEncoding(d.Encoding, problem.Position{}); err != nil {
		return nil, nil, nil, problem.New(err.Error())
	}
	f, head, err = s.openText(r)
	return s, f, head, err
}

// Text returns a file's bytes decompressed and decoded.
func (d Dialect) Text(r io.Reader) (io.Reader, error) {
	_, f, head, err := d.open(r)
	if err != nil {
		return nil, err
	}
	f.begin(head, 0)
	return f.text, nil
}

// Head returns the rows among which a header is sought.
func (d Dialect) Head(r io.Reader) (found []Row, err error) {
	s, f, head, err := d.open(r)
	if err != nil {
		return nil, err
	}
	defer f.close()
	end := 0
	for readings := range rows(head, s.dialects(f.newline)[0]) {
		if row := readings[0]; row.start >= end {
			found, end = append(found, Row{int64(row.line), row.names}), row.end
		}
	}
	return found, nil
}

// Rows visits the rows under the header that starts on a line, or all rows if the line is 0.
func (d Dialect) Rows(r io.Reader, headerLine int64, visit func(Row)) error {
	s, f, head, err := d.open(r)
	if err != nil {
		return err
	}
	start := row{table: table{dialect: s.dialects(f.newline)[0]}}
	for readings := range rows(head, start.dialect) {
		if int64(readings[0].line) >= headerLine {
			if int64(readings[0].line) == headerLine {
				start = readings[0]
			}
			break
		}
	}
	f.table = &start.table
	f.begin(head, start.end)
	return f.each(func(b *block) bool {
		for _, at := range b.records {
			visit(Row{at.line, f.table.texts(b.data[at.start:at.end])})
		}
		return true
	})
}

// Values visits the well-formed records of a JSON file until visit returns false.
func (d Dialect) Values(r io.Reader, visit func(record Value) bool) error {
	_, f, head, err := d.open(r)
	if err != nil {
		return err
	}
	array, offset, err := findArray(head)
	if err != nil {
		return err
	}
	f.array = array
	f.begin(head, offset)
	split := newJSONSplitter(newLayout(""), nil)
	return f.each(func(b *block) bool {
		for _, at := range b.records {
			record := b.data[at.start:at.end]
			_, fl := split.split(record)
			if fl == sound && !visit(Value{record, split.cells[0]}) {
				return false
			}
		}
		return true
	})
}
