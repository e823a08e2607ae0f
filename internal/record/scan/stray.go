package scan

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
)

// oddities says how a record differs from others: one bit for each field that it lacks, and these two.
type oddities = uint64

const (
	mostOddFields          = 62
	isBroken      oddities = 1 << mostOddFields
	isLabelled    oddities = isBroken << 1

	// After this many records with one oddity, of which most are no totals, it is nothing odd.
	oddityTrials = 64
	// labelFields is how many text fields are looked at for a word such as Total.
	labelFields = 3
)

// stretch is some plain records, and the odd one after them, if there is one.
type stretch struct {
	records int64
	sums    []record.Sum
	odd     *oddRecord
}

type oddRecord struct {
	oddities
	line    int64
	amounts []record.Sum
	// key and label are a field and its text, by which a control could pick it.
	key, label string
	// summed says which of its amounts are totals, once it has been found to be a total line.
	summed []bool
}

// strayFinder reads a table's stretches in order.
type strayFinder struct {
	source *contracts.Source
	// amounts and labels are indexes of fields.
	amounts, labels []int
	// ordinary are the oddities that have turned out to be none, so that cursors stop noting them.
	ordinary atomic.Uint64

	total  stretch
	trails [64]*trail
	// ends are the first odd record and the last few, any of which may be the total of the file.
	ends []*oddRecord
	// labelled are the first few that say Total.
	labelled []*oddRecord
}

// trail follows the records that have one oddity.
type trail struct {
	// before is all the records up to the last such one.
	before stretch
	// misses counts those that have an amount and a section, and are not its total.
	seen, misses int
	totals       []*oddRecord
}

func newStrayFinder(s *contracts.Source) *strayFinder {
	f := &strayFinder{source: s}
	hasDecimals := slices.ContainsFunc(s.Fields, func(f contracts.Field) bool { return f.Type.Kind == column.Decimal })
	for i, field := range s.Fields {
		switch {
		case field.Type.Kind == column.Decimal, field.IsAmount() && (!hasDecimals || field.Currency != ""):
			f.amounts = append(f.amounts, i)
		case field.Type.Kind == column.Text && len(f.labels) < labelFields:
			f.labels = append(f.labels, i)
		}
	}
	if f.amounts == nil {
		return nil
	}
	f.total.sums = make([]record.Sum, len(f.amounts))
	return f
}

// noteTyped notes the chunk's rows that have been typed since the last note.
func (c *cursor) noteTyped() {
	f, from, to := c.stream.audit.strays, c.noted, c.chunk.Rows
	if f == nil || from == to {
		return
	}
	plain := func(to int) stretch {
		s := stretch{records: int64(to - from), sums: c.notes.zeros(len(f.amounts))}
		for i, field := range f.amounts {
			s.sums[i].AddRange(&c.chunk.Vectors[field], from, to)
		}
		return s
	}
	marks := c.markOdd(f, from, to)
	for len(marks) > 0 {
		row, odd := marks[0].row, oddities(0)
		for ; len(marks) > 0 && marks[0].row == row; marks = marks[1:] {
			odd |= marks[0].oddity
		}
		s := plain(row)
		s.odd = c.oddRow(f, row, odd)
		c.notes.strays, from = append(c.notes.strays, s), row+1
	}
	c.notes.strays, c.noted = append(c.notes.strays, plain(to)), to
}

// oddMark is one oddity of one of the chunk's rows.
type oddMark struct {
	row    int
	oddity oddities
}

// markOdd returns the oddities of some of the chunk's rows, in the rows' order.
func (c *cursor) markOdd(f *strayFinder, from, to int) []oddMark {
	marks, ordinary := c.marks[:0], f.ordinary.Load()
	for i := range min(len(c.source.Fields), mostOddFields) {
		nulls := c.chunk.Vectors[i].Nulls
		if ordinary&(1<<i) != 0 || len(nulls) == 0 {
			continue
		}
		first, _ := slices.BinarySearch(nulls, uint32(from))
		for _, row := range nulls[first:] {
			if int(row) < to {
				marks = append(marks, oddMark{int(row), 1 << i})
			}
		}
	}
	for i := 0; i < len(f.labels) && ordinary&isLabelled == 0; i++ {
		v := &c.chunk.Vectors[f.labels[i]]
		text := v.Bytes
		start, _ := v.Range(from)
		for n, end := range v.Ends[from:to] {
			if end-start >= 3 && mayStartTotal[text[start]] && saysTotal(text[start:end]) {
				marks = append(marks, oddMark{from + n, isLabelled})
			}
			start = end
		}
	}
	slices.SortFunc(marks, func(a, b oddMark) int { return a.row - b.row })
	c.marks = marks
	return marks
}

var mayStartTotal = [256]bool{'t': true, 'T': true, 's': true, 'S': true, 'g': true, 'G': true}

var totalWords = []string{"total", "totaal", "subtotal", "sub-total", "sub total", "sum ", "summe", "summa", "grand total", "gesamt"}

func saysTotal(text []byte) bool {
	if len(text) < len("sum") {
		return false
	}
	switch [3]byte{text[0] | ' ', text[1] | ' ', text[2] | ' '} {
	case [3]byte{'t', 'o', 't'}, [3]byte{'s', 'u', 'b'}, [3]byte{'s', 'u', 'm'}, [3]byte{'g', 'r', 'a'}, [3]byte{'g', 'e', 's'}:
		return bytes.EqualFold(text, []byte("sum")) || slices.ContainsFunc(totalWords, func(word string) bool {
			return len(text) >= len(word) && strings.EqualFold(string(text[:len(word)]), word)
		})
	}
	return false
}

func (c *cursor) oddRow(f *strayFinder, row int, odd oddities) *oddRecord {
	fields := c.source.Fields
	o := &oddRecord{oddities: odd, line: record.Position(c.chunk.Vectors[len(fields)].Ints[row])}
	for _, field := range f.amounts {
		o.amounts = append(o.amounts, record.ValueAt(&c.chunk.Vectors[field], row))
	}
	if lacked := bits.TrailingZeros64(odd); lacked < mostOddFields {
		o.key = fields[lacked].Name
	}
	for _, field := range f.labels {
		if text := c.chunk.Vectors[field].Text(row); saysTotal(text) {
			o.key, o.label = fields[field].Name, string(text)
			break
		}
	}
	return o
}

// noteBroken notes a record whose first flaw is in the given field.
func (c *cursor) noteBroken(flawed *contracts.Field, raw []byte, cells []record.Cell, at *format.Span) {
	if c.notes == nil || c.stream.audit.strays == nil {
		return
	}
	f := c.stream.audit.strays
	c.noteTyped()
	s := stretch{records: 1, sums: c.notes.zeros(len(f.amounts))}
	for i, field := range f.amounts {
		s.sums[i], _, _ = c.readFigure(c.source.Figures[field], raw, cells) // what cannot be read is in no sum
	}
	if f.ordinary.Load()&isBroken == 0 {
		label := bytes.TrimSpace(record.Unescape(raw, cells[flawed.Slot], &c.Scratch))
		s = stretch{odd: &oddRecord{oddities: isBroken, line: at.Line, key: flawed.Name, label: string(label), amounts: slices.Clone(s.sums)}}
	}
	c.notes.strays = append(c.notes.strays, s)
}

func (f *strayFinder) read(s *stretch) {
	f.total.records += s.records
	if s.sums != nil {
		addSums(f.total.sums, s.sums)
	}
	o := s.odd
	if o == nil {
		return
	}
	above := stretch{records: f.total.records, sums: slices.Clone(f.total.sums)}
	f.total.records++
	addSums(f.total.sums, o.amounts)
	o.oddities &^= f.ordinary.Load()
	if o.oddities == 0 {
		return
	}
	if o.oddities&isLabelled != 0 && len(f.labelled) < oddityTrials {
		f.labelled = append(f.labelled, o)
	}
	const lastFew = 3
	if len(f.ends) > lastFew {
		f.ends = slices.Delete(f.ends, 1, 2)
	}
	f.ends = append(f.ends, o)
	for rest := o.oddities; rest != 0; rest &= rest - 1 {
		f.follow(bits.TrailingZeros64(rest), o, above)
	}
}

// follow holds an odd record against the section since the last that was odd in the same way.
func (f *strayFinder) follow(oddity int, o *oddRecord, above stretch) {
	if f.trails[oddity] == nil {
		f.trails[oddity] = &trail{before: stretch{sums: make([]record.Sum, len(f.amounts))}}
	}
	t := f.trails[oddity]
	section := slices.Clone(above.sums)
	for i := range section {
		section[i].Add(t.before.sums[i].Negated())
	}
	hasAmount := slices.ContainsFunc(o.amounts, func(s record.Sum) bool { return s != record.Sum{} })
	switch {
	case above.records-t.before.records >= f.fewest(o) && f.isTotal(o, section):
		t.totals = append(t.totals, o)
	case hasAmount && above.records > t.before.records:
		t.misses++
	}
	t.before = stretch{records: f.total.records, sums: slices.Clone(f.total.sums)}
	t.seen++
	if t.seen > oddityTrials && t.seen > 4*len(t.totals) {
		f.ordinary.Or(1 << oddity)
	}
}

// fewest returns how many records a total must add up. Ids 1 and 2 come to the next, so whole numbers alone need a third.
func (f *strayFinder) fewest(o *oddRecord) int64 {
	if saysTotal([]byte(o.label)) || slices.ContainsFunc(f.amounts, func(i int) bool { return f.source.Fields[i].IsSurelyMoney() }) {
		return 2
	}
	return 3
}

// isTotal reports whether one of a record's amounts is one of these sums. Where all numbers are
// whole, some are ids that add up by chance, so then every one that the record has must be.
func (f *strayFinder) isTotal(o *oddRecord, sums []record.Sum) bool {
	summed := make([]bool, len(sums))
	for i, amount := range o.amounts {
		summed[i] = amount != record.Sum{} && amount == sums[i]
		if !summed[i] && !f.source.Fields[f.amounts[i]].IsSurelyMoney() && amount != (record.Sum{}) {
			return false
		}
	}
	if slices.Contains(summed, true) {
		o.summed = summed
	}
	return slices.Contains(summed, true)
}

// close returns the first total line, if there is one.
func (f *strayFinder) close() *record.Stray {
	for _, t := range f.trails {
		if t != nil && len(t.totals) > 0 && len(t.totals) >= t.misses {
			return f.describe(f.withGrandTotal(t.totals))
		}
	}
	for _, o := range f.ends {
		others := slices.Clone(f.total.sums)
		for i := range others {
			others[i].Add(o.amounts[i].Negated())
		}
		if f.total.records > f.fewest(o) && f.isRare(o) && f.isTotal(o, others) {
			return f.describe([]*oddRecord{o})
		}
	}
	if f.labelledAreTotals() {
		return f.describe(f.labelled)
	}
	return nil
}

// labelledAreTotals reports whether the records that say Total come to all the others, with either sign.
// So do those of each currency, and those of the debits and of the credits.
func (f *strayFinder) labelledAreTotals() bool {
	labelled := make([]record.Sum, len(f.amounts))
	for _, o := range f.labelled {
		addSums(labelled, o.amounts)
	}
	summed := make([]bool, len(f.amounts))
	for i, others := range f.total.sums {
		others.Add(labelled[i].Negated())
		summed[i] = labelled[i] != record.Sum{} && (labelled[i] == others || labelled[i] == others.Negated())
	}
	found := slices.Contains(summed, true)
	if found {
		f.labelled[0].summed = summed
	}
	return found
}

// withGrandTotal adds to some subtotals the record right after them that is their sum.
func (f *strayFinder) withGrandTotal(subtotals []*oddRecord) []*oddRecord {
	sums := make([]record.Sum, len(f.amounts))
	for _, o := range subtotals {
		addSums(sums, o.amounts)
	}
	last := f.ends[len(f.ends)-1]
	if last.line > subtotals[len(subtotals)-1].line && f.isTotal(last, sums) {
		return append(subtotals, last)
	}
	return subtotals
}

// isRare reports whether most records do not share one of a record's oddities.
func (f *strayFinder) isRare(o *oddRecord) bool {
	for rest := o.oddities &^ f.ordinary.Load(); rest != 0; rest &= rest - 1 {
		if t := f.trails[bits.TrailingZeros64(rest)]; 2*int64(t.seen) < f.total.records {
			return true
		}
	}
	return false
}

func (f *strayFinder) describe(totals []*oddRecord) *record.Stray {
	first := totals[0]
	var labels []string
	for _, o := range totals {
		if o.key == first.key && !slices.Contains(labels, pattern(o.label)) && len(labels) < record.ShownLines {
			labels = append(labels, pattern(o.label))
		}
	}
	label := strings.Join(labels, ", ")
	if len(labels) > 1 {
		label = "[" + label + "]"
	}
	stray := &record.Stray{Line: first.line, Records: f.total.records}
	var summed []string
	for i := range first.amounts {
		field := &f.source.Fields[f.amounts[i]]
		if first.summed[i] {
			summed = append(summed, field.Name)
		}
		if first.summed[i] && stray.Field == "" {
			stray.Field = field.Name
			for _, o := range totals {
				if o.oddities&isBroken == 0 {
					stray.Typed, stray.Amount = stray.Typed+1, stray.Amount.Add(o.amounts[i].Decimal(field.Type.Scale))
				}
			}
		}
	}
	stray.Control = fmt.Sprintf("total: {line: {%s: %s}, sum: [%s]}", yamlText(first.key), label, strings.Join(summed, ", "))
	return stray
}

// pattern writes a label for a selector. What follows a word such as Total differs from section to section.
func pattern(label string) string {
	if word, _, more := strings.Cut(label, " "); more && saysTotal([]byte(word)) {
		return yamlText(word + "*")
	}
	return yamlText(strings.ReplaceAll(label, "*", `\*`))
}

// yamlText quotes a text unless it is a plain word.
func yamlText(text string) string {
	plain := text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r != '_' && (r|' ' < 'a' || r|' ' > 'z') })
	if plain {
		return text
	}
	return strconv.Quote(text)
}
