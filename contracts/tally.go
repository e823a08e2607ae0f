package contracts

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// tally is what one cursor has met in one input. A cursor meets lines in rising order.
type tally struct {
	typed     int64
	positions sum
	sums      []sum // by field
	split     split
	nulls     []int64       // by field
	nameless  map[int]int64 // the first line with a value in each column that has no name, by its number
	rejects   map[cause]*rejectGroup
	ignored   int64
	unclaimed lineCount
	newFields []string
	signs     map[sign]int64 // the first line with each
}

// lineCount counts records and keeps the lines of the first few.
type lineCount struct {
	count int64
	first []int64
}

func (l *lineCount) add(line int64) {
	if l.count++; len(l.first) < shownLines {
		l.first = append(l.first, line)
	}
}

func (l *lineCount) merge(o lineCount) {
	l.count += o.count
	l.first = append(l.first, o.first...)
	slices.Sort(l.first)
	l.first = l.first[:min(len(l.first), shownLines)]
}

// rejectGroup is the rejects that have one cause.
type rejectGroup struct {
	lineCount
	malformed  int64   // records of which no amount could be read
	sums       []sum   // by field
	unreadable []int64 // by field
	split      split
	// steps holds, for each reject, how far its position and line are from the
	// last one's, as varints: about two bytes a reject.
	steps []byte
	last  span
}

func newTally(s *Source) *tally {
	return &tally{sums: make([]sum, len(s.Fields)), nulls: make([]int64, len(s.Fields)), nameless: map[int]int64{},
		rejects: map[cause]*rejectGroup{}, signs: map[sign]int64{}, split: split{}}
}

func newRejectGroup(fields int) *rejectGroup {
	return &rejectGroup{sums: make([]sum, fields), unreadable: make([]int64, fields), split: split{}}
}

func (t *tally) reject(why cause, at *span) *rejectGroup {
	g := t.rejects[why]
	if g == nil {
		g = newRejectGroup(len(t.sums))
		t.rejects[why] = g
	}
	g.add(at.line)
	g.steps = binary.AppendUvarint(g.steps, uint64(at.position-g.last.position))
	g.steps = binary.AppendUvarint(g.steps, uint64(at.line-g.last.line))
	g.last = *at
	return g
}

// noteField keeps the names that sort first, so that the cap does not depend on who met which.
func (t *tally) noteField(name string) {
	name = strings.ToValidUTF8(name[:min(len(name), maxNewFieldName)], "?")
	if i, known := slices.BinarySearch(t.newFields, name); !known && i < maxNewFields {
		t.newFields = slices.Insert(t.newFields[:min(len(t.newFields), maxNewFields-1)], i, name)
	}
}

func (t *tally) noteNameless(numbers []int, line int64) {
	for _, number := range numbers {
		if t.nameless[number] == 0 {
			t.nameless[number] = line
		}
	}
}

func (t *tally) noteSigns(signs []sign, line int64) {
	for _, s := range signs {
		if t.signs[s] == 0 {
			t.signs[s] = line
		}
	}
}

func (s sign) String() string { return string(bytes.TrimRight(s.text[:], "\x00")) }
