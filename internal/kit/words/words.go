// Package words writes for people to read.
package words

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
)

// Count returns a phrase such as "1 batch" or "20 batches".
func Count[N int | int64](n N, noun string) string {
	return strconv.Itoa(int(n)) + " " + english.PluralWord(int(n), noun, "")
}

// Visible spells out the control characters in users' text, which a terminal would obey.
func Visible(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
