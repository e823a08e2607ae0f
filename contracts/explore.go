package contracts

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/problem"
)

// Outline is what a file shows of itself when it has no contract yet.
type Outline struct {
	Format    Format
	Delimiter byte
	// Columns are a CSV file's names, or column_1 and so on when it is Headerless.
	Columns    []string
	Headerless bool
}

// ErrEncoding is the error for exploring a CSV file that is not in the given encoding.
var ErrEncoding = errors.New("the file is not valid text")

// Explore reads a file that has no contract, in the way that one with a contract
// is read, and visits its well-formed records until visit returns false.
func Explore(r io.Reader, encoding string, visit func(record Value) bool) (Outline, error) {
	var s Source
	if err := s.parseEncoding(encoding, problem.Position{}); err != nil {
		return Outline{}, err
	}
	f, head, err := s.openText(r)
	if err != nil {
		return Outline{}, err
	}
	outline, offset := Outline{Format: JSONL}, 0
	if jsonStart.Match(head[:min(len(head), 4096)]) {
		if f.array, offset, err = findArray(head); err != nil {
			return outline, err
		}
	} else {
		if f.table, offset = guessTable(head, s.dialects(f.newline)); f.table == nil {
			return outline, refuse("the file has no header and no records")
		}
		outline = Outline{CSV, f.table.delimiter[0], f.table.names, f.table.header == nil}
		if !utf8.Valid(f.table.header) {
			return outline, ErrEncoding
		}
	}
	f.begin(head, offset)

	split := f.wholeValues()
	var invalid error
	err = f.each(func(b *block) bool {
		for _, at := range b.records {
			record, fl := split(b.data[at.start:at.end])
			if fl == badEncoding && f.table != nil {
				invalid = ErrEncoding
				return false
			}
			if fl == sound && !visit(record) {
				return false
			}
		}
		return true
	})
	return outline, errors.Join(err, invalid)
}

var jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)

func (f *file) wholeValues() func(record []byte) (Value, flaw) {
	if f.table == nil {
		split := newJSONSplitter(newLayout(""), nil)
		return func(record []byte) (Value, flaw) {
			_, fl := split.split(record)
			return Value{record: record, cell: split.cells[0]}, fl
		}
	}
	split, row := &csvSplitter{table: f.table}, new(csvRow)
	for _, name := range f.table.names {
		row.names = append(row.names, []byte(name))
	}
	return func(record []byte) (Value, flaw) {
		_, fl := split.split(record)
		row.cells = split.row
		return Value{record, cell{form: jsonObject}, row}, fl
	}
}

// guessTable takes the delimiter and width on which most of the first rows agree,
// and as the header the first row of that width that is mostly filled.
func guessTable(head []byte, dialects []dialect) (*table, int) {
	type shape struct {
		delimiter string
		width     int
	}
	votes, first := map[shape]int{}, map[shape]row{}
	var best shape
	score := func(s shape) int { // nearly any text agrees on one column
		if s.width <= 1 {
			return votes[s]
		}
		return 3 * votes[s]
	}
	for readings := range rows(head, dialects...) {
		for _, r := range readings {
			s := shape{r.delimiter, len(r.names)}
			if _, found := first[s]; !found {
				if filled := slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return name == "" }); 2*len(filled) <= s.width {
					continue
				}
				first[s] = r
			}
			if votes[s]++; score(s) > score(best) {
				best = s
			}
		}
		if readings[0].line > 100 && best.width > 0 {
			break
		}
	}
	header, found := first[best]
	if !found {
		return nil, 0
	}
	if !figure.MatchString(header.names[0]) && !slices.ContainsFunc(header.names, markedFigure.MatchString) {
		return &header.table, header.end
	}
	t := &table{dialect: header.dialect, narrowest: header.narrowest, widest: header.widest}
	for i := range header.names {
		t.names = append(t.names, fmt.Sprint("column_", i+1))
	}
	return t, 0
}

// A column may be named for a year, but the first seldom is, and none for an amount or a full date.
var (
	figure       = regexp.MustCompile(`^\d+$`)
	markedFigure = regexp.MustCompile(`^[-(\p{Sc}]*[\d,. ]*\d[.,]\d+\)?$|^\d+[-/]\d+[-/]\d+`)
)
