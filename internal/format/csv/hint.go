package csv

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/kit/bytescan"
	"github.com/tieout/tieout/internal/record"
)

var totalLabel = regexp.MustCompile(`(?i)^(grand |sub-? ?)?(totals?|sum|summe)\b`)

// WhyMalformed looks closer at the row that was split last, whose width or quotes are wrong.
func (s *splitter) WhyMalformed(raw []byte, fl record.Flaw) record.Flaw {
	if fl != record.TooFewCells && fl != record.TooManyCells && fl != record.StrayQuote {
		return fl
	}
	escapes := bytes.Contains(raw, []byte(`\"`)) || bytes.Contains(raw, []byte(`\`+s.delimiter)) || bytes.HasSuffix(raw, []byte(`\`))
	switch {
	case escapes && !s.backslash:
		return record.BackslashEscape
	case fl == record.TooManyCells && s.namesAlternate():
		return record.LongDelimiter
	case fl != record.StrayQuote && (s.isLoneText(raw) || s.startsWithLabel(raw)):
		return record.NotRecord
	}
	return fl
}

// namesAlternate reports whether the header was split by a delimiter that it writes twice, as in a||b||c.
func (t *table) namesAlternate() bool {
	for i, name := range t.names {
		if (name == "") != (i%2 == 1) {
			return false
		}
	}
	return t.header != nil && len(t.names) >= 3 && len(t.names)%2 == 1
}

// isLoneText reports whether a row of a wider table holds nothing but words in its first cell.
func (s *splitter) isLoneText(raw []byte) bool {
	filled := func(c record.Cell) bool { return c.Form != record.Null }
	return len(s.names) > 1 && s.startsWithWords(raw) && !slices.ContainsFunc(s.row[1:], filled)
}

func (s *splitter) startsWithWords(record []byte) bool {
	return len(s.row) > 0 && bytes.ContainsFunc(record[s.row[0].Start:s.row[0].End], unicode.IsLetter)
}

// isLabelledTotal reports whether the first cell that is filled says Total or the like.
func (s *splitter) isLabelledTotal(raw []byte) bool {
	i := slices.IndexFunc(s.row, func(c record.Cell) bool { return c.Form != record.Null })
	return i >= 0 && totalLabel.Match(raw[s.row[i].Start:s.row[i].End])
}

// startsWithLabel reports whether a row starts with words where records have a number or a date.
func (s *splitter) startsWithLabel(record []byte) bool {
	if !s.startsWithWords(record) || bytescan.IsDigit(record[s.row[0].Start]) {
		return false
	}
	return slices.ContainsFunc(s.columns, func(c boundColumn) bool { return c.index == 0 && s.judge.IsLabel(record, s.cells, c.slot) })
}

func (s *splitter) WhyUnfit(raw []byte, slot int, fl record.Flaw) record.Flaw {
	mayBeWords := fl == record.NoTime || fl == record.NotNumber || fl == record.OffFormat
	// One word and nothing after it is more likely a record's id than a heading.
	lacksRest := fl == record.Missing && bytes.ContainsAny(raw[s.row[0].Start:s.row[0].End], " :")
	switch {
	case (mayBeWords || fl == record.NotTime || lacksRest) && s.isLoneText(raw):
		return record.NotRecord
	case (mayBeWords || fl == record.Missing) && s.isLabelledTotal(raw):
		return record.TotalLine
	case fl == record.Missing && slices.Contains(s.contract.Amounts, slot) && s.hasUnreadAmount(raw):
		return record.OtherColumn
	}
	return fl
}

// hasUnreadAmount reports whether the row has a number with a fraction in a column that nothing reads, as a deposit beside an empty withdrawal.
func (s *splitter) hasUnreadAmount(raw []byte) bool {
	var n record.Number
	isAmount := func(index int) bool {
		if index >= len(s.row) {
			return false
		}
		found := s.row[index]
		return n.Parse(raw[found.Start:found.End], s.notation(s.contract.Contract)) == record.Sound && n.Exponent < 0
	}
	return slices.ContainsFunc(s.unread, isAmount) || slices.ContainsFunc(s.nameless, isAmount)
}

func (s *splitter) Refusal(record []byte, line int64) error {
	if s.reorders(record) {
		return format.Refuse("line %d: a second header has other columns than the first; split the file there", line)
	}
	return nil
}

func (s *splitter) IgnoreLine(row []byte) string {
	_, fl := s.Split(row)
	lone := s.isLoneText(row) && !s.passes(row)
	if !lone && s.WhyMalformed(row, fl) != record.NotRecord {
		return ""
	}
	label := string(bytes.TrimSpace(record.Unescape(row, s.row[0], new([]byte))))
	label = strings.ReplaceAll(label, "*", `\*`)
	// The next file's footer has another date or count.
	if digit := strings.IndexAny(label, "0123456789"); digit > 0 && strings.ContainsAny(label[:digit], " :") {
		label = label[:digit] + "*"
	}
	tests := "1: " + strconv.Quote(label)
	if lone {
		// A record that starts with the same words must stay.
		for _, number := range s.amountColumns() {
			tests += fmt.Sprintf(`, %d: ""`, number)
		}
	}
	return "ignore: [{" + tests + "}]"
}

// amountColumns returns the numbers of the columns after the first that hold amounts, or else the second column's.
func (s *splitter) amountColumns() (numbers []int) {
	for _, slot := range s.contract.Amounts {
		if index, bound := s.Column(slot); bound && index > 0 {
			numbers = append(numbers, index+1)
		}
	}
	if numbers == nil {
		return []int{2}
	}
	return numbers
}
