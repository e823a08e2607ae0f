package contracts

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var totalLabel = regexp.MustCompile(`(?i)^(grand |sub-? ?)?(totals?|sum|summe)\b`)

// whyMalformed looks closer at the row that was split last, whose width or quotes are wrong.
func (s *csvSplitter) whyMalformed(record []byte, fl flaw) flaw {
	if fl != tooFewCells && fl != tooManyCells && fl != strayQuote {
		return fl
	}
	escapes := bytes.Contains(record, []byte(`\"`)) || bytes.Contains(record, []byte(`\`+s.delimiter)) || bytes.HasSuffix(record, []byte(`\`))
	switch {
	case escapes && !s.backslash:
		return backslashEscape
	case fl == tooManyCells && s.namesAlternate():
		return longDelimiter
	case fl != strayQuote && (s.isLoneText(record) || s.startsWithLabel(record)):
		return notRecord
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
func (s *csvSplitter) isLoneText(record []byte) bool {
	filled := func(c cell) bool { return c.form != null }
	return len(s.names) > 1 && s.startsWithWords(record) && !slices.ContainsFunc(s.row[1:], filled)
}

func (s *csvSplitter) startsWithWords(record []byte) bool {
	return len(s.row) > 0 && bytes.ContainsFunc(record[s.row[0].start:s.row[0].end], unicode.IsLetter)
}

// isLabelledTotal reports whether the first cell that is filled says Total or the like.
func (s *csvSplitter) isLabelledTotal(record []byte) bool {
	i := slices.IndexFunc(s.row, func(c cell) bool { return c.form != null })
	return i >= 0 && totalLabel.Match(record[s.row[i].start:s.row[i].end])
}

// startsWithLabel reports whether a row starts with words where records have a number or a date.
func (s *csvSplitter) startsWithLabel(record []byte) bool {
	if !s.startsWithWords(record) || isDigit(record[s.row[0].start]) {
		return false
	}
	return slices.ContainsFunc(s.columns, func(c boundColumn) bool { return c.index == 0 && s.judge.isLabel(record, s.cells, c.slot) })
}

func (s *csvSplitter) whyUnfit(record []byte, slot int, fl flaw) flaw {
	mayBeWords := fl == noTime || fl == notNumber || fl == offFormat
	// One word and nothing after it is more likely a record's id than a heading.
	lacksRest := fl == missing && bytes.ContainsAny(record[s.row[0].start:s.row[0].end], " :")
	switch {
	case (mayBeWords || fl == notTime || lacksRest) && s.isLoneText(record):
		return notRecord
	case (mayBeWords || fl == missing) && s.isLabelledTotal(record):
		return totalLine
	case fl == missing && slices.Contains(s.contract.amounts, slot) && s.hasUnreadAmount(record):
		return otherColumn
	}
	return fl
}

// hasUnreadAmount reports whether the row has a number with a fraction in a column that nothing reads, as a deposit beside an empty withdrawal.
func (s *csvSplitter) hasUnreadAmount(record []byte) bool {
	var n number
	isAmount := func(index int) bool {
		if index >= len(s.row) {
			return false
		}
		found := s.row[index]
		return n.parse(record[found.start:found.end], s.notation(s.contract.reading)) == sound && n.exponent < 0
	}
	return slices.ContainsFunc(s.unread, isAmount) || slices.ContainsFunc(s.nameless, isAmount)
}

func (s *csvSplitter) refusal(record []byte, line int64) error {
	if s.reorders(record) {
		return refuse("line %d: a second header has other columns than the first; split the file there", line)
	}
	return nil
}

func (s *csvSplitter) ignoreLine(row []byte) string {
	_, fl := s.split(row)
	lone := s.isLoneText(row) && !s.passes(row)
	if !lone && s.whyMalformed(row, fl) != notRecord {
		return ""
	}
	label := string(bytes.TrimSpace(unescape(row, s.row[0], new([]byte))))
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
func (s *csvSplitter) amountColumns() (numbers []int) {
	for _, slot := range s.contract.amounts {
		if index, bound := s.column(slot); bound && index > 0 {
			numbers = append(numbers, index+1)
		}
	}
	if numbers == nil {
		return []int{2}
	}
	return numbers
}
