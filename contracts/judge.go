package contracts

import (
	"io"
	"slices"

	"github.com/tieout/tieout/internal/record/column"
)

// judge tries single records against a source.
type judge struct {
	typist
	source *Source
}

func newJudge(s *Source, style notation) *judge {
	j := &judge{typist: newTypist(s), source: s}
	j.notation = style
	return j
}

// judgedReading returns all that a format must know to read a source's files.
func judgedReading(s *Source) *reading {
	c := s.reading()
	c.newJudge = func(style notation) rowJudge { return newJudge(s, style) }
	return c
}

// open starts on a file's original bytes.
func (s *Source) open(r io.Reader) (openFile, error) {
	return s.Format.reader().open(r, judgedReading(s))
}

// claimOf implements [format.Judge].
func (j *judge) claimOf(record []byte, cells []cell) claim {
	j.cells = cells
	return j.claim(j.source, record, cells)
}

// types implements [format.Judge].
func (j *judge) types(record []byte, cells []cell) bool {
	for i := range j.source.Fields {
		if j.try(&j.source.Fields[i], record, cells) != sound {
			return false
		}
	}
	return true
}

// isLabel implements [format.Judge].
func (j *judge) isLabel(record []byte, cells []cell, slot int) bool {
	for i := range j.source.Fields {
		if f := &j.source.Fields[i]; f.slot == slot && f.Type.Kind != column.Text {
			return slices.Contains([]flaw{notNumber, noTime, notTime, offFormat}, j.try(f, record, cells))
		}
	}
	return false
}

// try types one field, and keeps only its flaw.
func (j *judge) try(f *Field, record []byte, cells []cell) flaw {
	j.cells, j.signs = cells, j.signs[:0]
	v := column.NewVector(&f.Type)
	return j.put(f, record, cells[f.slot], &v)
}

// rowsOf returns a splitter for a file that has columns, and nil for any other, or for none.
func rowsOf(f openFile, s *Source) tableRows {
	if f == nil {
		return nil
	}
	rows, _ := f.splitter(judgedReading(s), new(unreadKeys)).(tableRows)
	return rows
}
