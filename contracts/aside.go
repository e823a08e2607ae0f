package contracts

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// IgnoreLine returns the line of a contract that leaves this row out, if it looks like a heading, a footer or a trailer.
// It holds the row's own words, which is why a reject's reason cannot give it.
func (r Record) IgnoreLine(s *Source) string {
	if r.table == nil {
		return ""
	}
	trial := s.newTrial(r.table)
	fl, _ := trial.classify(r.Text)
	split := trial.splitter
	lone := split.isLoneText(r.Text) && !trial.passes(r.Text)
	if !lone && trial.whyMalformed(s, split, r.Text, fl) != notRecord {
		return ""
	}
	label := string(bytes.TrimSpace(unescape(r.Text, split.row[0], &trial.scratch)))
	label = strings.ReplaceAll(label, "*", `\*`)
	// The next file's footer has another date or count.
	if digit := strings.IndexAny(label, "0123456789"); digit > 0 && strings.ContainsAny(label[:digit], " :") {
		label = label[:digit] + "*"
	}
	tests := "1: " + strconv.Quote(label)
	if lone {
		// A record that starts with the same words must stay.
		for _, number := range split.amountColumns(s) {
			tests += fmt.Sprintf(`, %d: ""`, number)
		}
	}
	return "ignore: [{" + tests + "}]"
}

// amountColumns returns the numbers of the columns after the first that hold amounts, or else the second column's.
func (s *csvSplitter) amountColumns(source *Source) (numbers []int) {
	for _, f := range source.Fields {
		if index, bound := s.column(f.slot); bound && index > 0 && f.isAmount() {
			numbers = append(numbers, index+1)
		}
	}
	if numbers == nil {
		return []int{2}
	}
	return numbers
}
