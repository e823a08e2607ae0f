package contracts

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

// address finds a value in a row by counting: a cell by its number, or a stretch of characters. All count from 1.
type address struct {
	column      int
	first, last int
}

var addressForm = regexp.MustCompile(`^([1-9]\d{0,4})(?:-([1-9]\d{0,4}))?$`)

// parseAddress reads 4 or 30-39. Any other name gives the zero address.
func parseAddress(name string) address {
	found := addressForm.FindStringSubmatch(name)
	if found == nil {
		return address{}
	}
	first, _ := strconv.Atoi(found[1]) // the pattern admits only digits
	if found[2] == "" {
		return address{column: first}
	}
	last, _ := strconv.Atoi(found[2])
	if last < first {
		return address{}
	}
	return address{first: first, last: last}
}

// characters returns the stretch as a cell, or what the row has of it.
func (a address) characters(row []byte) cell {
	skip := func(i, count int) int {
		for ; count > 0 && i < len(row); count-- {
			_, size := utf8.DecodeRune(row[i:])
			i += size
		}
		return i
	}
	start := skip(0, a.first-1)
	if start == len(row) {
		return cell{}
	}
	return cell{start: uint32(start), end: uint32(skip(start, a.last-a.first+1)), form: csvText}
}

// binding is how the columns of one file meet a contract.
type binding struct {
	columns   []boundColumn
	stretches []*place
	// These index the columns that the contract does not read: those with a name, and those with none.
	unread, nameless []int
	twice            string // a name that fits two columns equally well
}

type boundColumn struct{ index, slot int }

func (b *binding) column(slot int) (index int, found bool) {
	i := slices.IndexFunc(b.columns, func(c boundColumn) bool { return c.slot == slot })
	if i < 0 {
		return 0, false
	}
	return b.columns[i].index, true
}

// bind matches the columns to a contract. An exact name beats one that differs by letter
// case, and a column that is named 2024 beats the one with that number.
func (t *table) bind(contract csvContract) binding {
	var b binding
	read := make([]bool, len(t.names))
	for i, name := range t.names {
		at, exact := contract.layout.child(name)
		if t.header == nil || name == "" || at == nil || !exact && slices.Contains(t.names, at.key) {
			continue
		}
		read[i] = true
		if _, taken := b.column(at.slot); taken {
			b.twice = at.key
		} else {
			b.columns = append(b.columns, boundColumn{i, at.slot})
		}
	}
	for _, at := range contract.layout.children {
		_, named := b.column(at.slot)
		switch {
		case named:
		case at.first > 0:
			b.stretches = append(b.stretches, at)
		case at.column > 0:
			b.columns = append(b.columns, boundColumn{at.column - 1, at.slot})
			if at.typed && at.column <= len(read) {
				read[at.column-1] = true
			}
		}
	}
	for i, name := range t.names {
		switch {
		case read[i]:
		case name == "" || t.header == nil:
			b.nameless = append(b.nameless, i)
		default:
			b.unread = append(b.unread, i)
		}
	}
	return b
}

// csvSplitter finds the cells of a layout in the rows of one file.
type csvSplitter struct {
	*table
	binding
	contract csvContract
	judge    rowJudge
	report   *unreadKeys // nil when rows are only tried
	row      []cell      // the last row's cells by column, whatever its width
	cells    []cell      // by slot
}

func (c csvContract) newTrial(t *table) *csvSplitter {
	return &csvSplitter{table: t, binding: t.bind(c), contract: c, judge: c.newJudge(t.notation(c.reading)), cells: make([]cell, len(c.layout.all))}
}

// split returns the cells that a row has even when it has a flaw, so that match and ignore can look at any row.
func (s *csvSplitter) split(record []byte) ([]cell, flaw) {
	row, next := s.splitPlain(record, s.row[:0])
	fl, beyond := sound, absent
	plain := next > len(record)
	if !plain {
		row, fl = s.splitFrom(record, next, row)
	}
	if fl != sound {
		beyond = unreachable
	}
	s.row = row
	cells := s.cells
	for _, c := range s.columns {
		to := &cells[c.slot]
		if c.index < len(row) {
			from := &row[c.index]
			to.start, to.end, to.form = from.start, from.end, from.form
		} else {
			*to = cell{form: beyond}
		}
	}
	for _, at := range s.stretches {
		cells[at.slot] = at.characters(record)
	}
	if s.nameless != nil && s.report != nil {
		s.reportNameless()
	}
	switch {
	case plain && len(row) == len(s.names) && len(row) == s.narrowest && s.quote == '"': // the usual case
	case bytes.HasPrefix(record, placeholder): // some dialects could split it
		fl = withheld
	case !utf8.Valid(record[min(next, len(record)):]):
		fl = badEncoding
	case fl == sound:
		fl = s.judgeWidth(row)
	}
	return cells, fl
}

func (s *csvSplitter) reportNameless() {
	s.report.columns = s.report.columns[:0]
	for _, i := range s.nameless {
		if i < len(s.row) && s.row[i].form != null {
			s.report.columns = append(s.report.columns, i+1)
		}
	}
}

// classify splits a row, and says what the source makes of it.
func (s *csvSplitter) classify(row []byte) (flaw, claim) {
	cells, fl := s.split(row)
	return fl, s.judge.claimOf(row, cells)
}

// passes reports whether a row is sound and all its fields can be typed.
func (s *csvSplitter) passes(row []byte) bool {
	cells, fl := s.split(row)
	return fl == sound && s.judge.types(row, cells)
}

func (s *csvSplitter) columnNames() []string { return s.names }

func (s *csvSplitter) lastRow() []cell { return s.row }

func (s *csvSplitter) unreadColumns() (names []string) {
	for _, i := range s.unread {
		names = append(names, s.names[i])
	}
	return names
}

func (s *csvSplitter) fitsContract() bool {
	_, lacking := s.contract.named(s.names)
	return lacking == nil
}
