package contracts

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

// The functions here run only for a reject. They look closer at it, so that its
// reason can name the key that would read it, and never one that would lose its amount.

// Hint is the key that would read a rejected record.
type Hint struct {
	// Field is the field to declare it for, or empty for a key of the source.
	Field string
	Key   string
	// Value is in YAML. It is empty when it depends on the data, or on what the data means.
	Value string
}

var hints = map[flaw]struct {
	key, value string
	ofField    bool
}{
	badEncoding:     {key: "encoding"},
	rowTrails:       {key: "trailing_delimiter", value: "true"},
	headerTrails:    {key: "trailing_delimiter", value: "true"},
	strayQuote:      {key: "quote", value: "none"},
	backslashEscape: {key: "escape", value: string(byBackslash)},
	backslashNull:   {key: "escape", value: string(byBackslash)},
	longDelimiter:   {key: "delimiter"},
	notRecord:       {key: "ignore"},
	totalLine:       {key: "controls"},
	wrongMark:       {key: "decimal_mark"},
	unsureMark:      {key: "decimal_mark"},
	noOffset:        {key: "timezone"},
	foreignZone:     {key: "timezone"},
	missing:         {"optional", "true", true},
	renamedKey:      {"also", "", true},
	noNumber:        {"null_if", "", true},
	noTime:          {"null_if", "", true},
	debitOrCredit:   {"signs", "", true},
	lettersBeside:   {"signs", "", true},
	unknownSign:     {"signs", "", true},
	noSign:          {"signs", "", true},
	notTime:         {"format", "", true},
	offFormat:       {"format", "", true},
	dayOrMonth:      {"format", "", true},
	tooEarly:        {"format", "", true},
	tooLate:         {"format", "", true},
	subMicrosecond:  {"round", string(halfUp), true},
	leapSecond:      {"round", string(halfUp), true},
}

// Hint returns the key that the reason advises, if it advises one.
func (r Rejected) Hint() (Hint, bool) {
	for fl, hint := range hints {
		subject, fits := strings.CutSuffix(r.Reason, " "+flawTexts[fl])
		if !fits {
			continue
		}
		if !hint.ofField {
			subject = ""
		}
		return Hint{strings.TrimSuffix(subject, ":"), hint.key, hint.value}, true
	}
	return Hint{}, false
}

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
func (t *typist) whyNotNumber(f *Field, text []byte, style notation) flaw {
	switch {
	case among(noValueWords, text):
		return noNumber
	case string(text) == `\N`:
		return backslashNull
	case among(sideWords, text):
		return onlySign
	}
	first, last := bytes.IndexFunc(text, unicode.IsDigit), bytes.LastIndexFunc(text, unicode.IsDigit)
	if first < 0 || !f.isAmount() || t.number.parse(text[first:last+1], style) == notNumber {
		return notNumber
	}
	switch before, after := text[:first], text[last+1:]; {
	case hasWord(sideWords, before) || hasWord(sideWords, after):
		return debitOrCredit
	case hasWord(scaleWords, after):
		return notNumber
	case bytes.ContainsFunc(before, unicode.IsLetter) != bytes.ContainsFunc(after, unicode.IsLetter):
		return lettersBeside
	}
	return notNumber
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

func whyNotTime(text []byte) flaw {
	switch {
	case string(text) == `\N`:
		return backslashNull
	case !bytes.ContainsFunc(text, unicode.IsDigit):
		return noTime
	}
	return notTime
}
