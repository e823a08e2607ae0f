package contracts

import (
	"bytes"
	"iter"

	"github.com/tieout/tieout/internal/record/column"
)

// trial tries single rows against a contract, to find out how a file is laid out. It keeps no tally.
type trial struct {
	typist
	source   *Source
	splitter *csvSplitter
}

func (s *Source) newTrial(t *table) *trial {
	trial := &trial{typist: newTypist(s), source: s, splitter: t.splitter(s)}
	trial.notation = s.notation(t)
	return trial
}

// classify splits a row, and says what the source makes of it.
func (t *trial) classify(row []byte) (flaw, claim) {
	cells, fl := t.splitter.split(row)
	t.cells = cells
	return fl, t.claim(t.source, row, cells)
}

// passes reports whether a row is sound and all its fields can be typed.
func (t *trial) passes(row []byte) bool {
	cells, fl := t.splitter.split(row)
	t.cells, t.signs = cells, t.signs[:0]
	for i := 0; fl == sound && i < len(t.source.Fields); i++ {
		f := &t.source.Fields[i]
		v := column.NewVector(&f.Type)
		fl = t.put(f, row, cells[f.slot], &v)
	}
	return fl == sound
}

// rowsOf yields the rows of some text, up to a quote that is not closed.
func (d *dialect) rowsOf(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start := 0; start < len(text); {
			end, open := d.recordEnd(text, start, indexFrom(text, start, d.newline))
			if open >= 0 || !yield(bytes.TrimRight(text[start:end], "\r")) {
				return
			}
			start = end + 1
		}
	}
}
