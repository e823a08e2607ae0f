package typing

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/record"
)

var (
	// noValueWords are sure to hold no amount. Others, such as five or Excel's #####, may hide one.
	noValueWords = []string{"n/a", "#n/a", "na", "n.a.", "n/d", "nan", "null", "(null)", "nil", "none", "unknown", "undefined", "missing",
		"empty", "blank", "(blank)", "tbd", "-", "--", "---", "–", "—", ".", "?"}
	sideWords = []string{"cr", "dr", "db", "c", "d", "credit", "debit", "crdt", "dbit", "s", "h", "soll", "haben", "af", "bij"}
)

func among(words []string, text []byte) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, string(text)) })
}

// whyNotNumber tells apart the texts that are no number.
func (t *Typist) whyNotNumber(f *contracts.Field, text []byte, style record.Notation) record.Flaw {
	switch {
	case among(noValueWords, text):
		return record.NoNumber
	case string(text) == `\N`:
		return record.BackslashNull
	case among(sideWords, text):
		return record.OnlySign
	}
	first, last := bytes.IndexFunc(text, unicode.IsDigit), bytes.LastIndexFunc(text, unicode.IsDigit)
	if first < 0 || !f.IsAmount() || t.number.Parse(text[first:last+1], style) == record.NotNumber {
		return record.NotNumber
	}
	switch before, after := text[:first], text[last+1:]; {
	case hasWord(sideWords, before) || hasWord(sideWords, after):
		return record.DebitOrCredit
	case hasWord(scaleWords, after):
		return record.NotNumber
	case bytes.ContainsFunc(before, unicode.IsLetter) != bytes.ContainsFunc(after, unicode.IsLetter):
		return record.LettersBeside
	}
	return record.NotNumber
}

func hasWord(words []string, text []byte) bool {
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if among(words, word) {
			return true
		}
	}
	return false
}

// scaleWords change an amount's size, so to read them as marks would give a wrong one.
var scaleWords = []string{"k", "m", "mm", "mn", "mio", "b", "bn", "e", "p", "gbp", "gbx", "ct", "cents", "bps", "lakh", "crore", "thousand", "million", "billion", "万", "千", "億"}

func whyNotTime(text []byte) record.Flaw {
	switch {
	case string(text) == `\N`:
		return record.BackslashNull
	case !bytes.ContainsFunc(text, unicode.IsDigit):
		return record.NoTime
	}
	return record.NotTime
}
