package contracts

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tieout/tieout/internal/record/column"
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
	sideWords  = []string{"cr", "dr", "db", "c", "d", "credit", "debit", "crdt", "dbit", "s", "h", "soll", "haben", "af", "bij"}
	totalLabel = regexp.MustCompile(`(?i)^(grand |sub-? ?)?(totals?|sum|summe)\b`)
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

// whyMalformed looks closer at the row that was split last, whose width or quotes are wrong.
func (t *typist) whyMalformed(s *Source, split *csvSplitter, record []byte, fl flaw) flaw {
	if fl != tooFewCells && fl != tooManyCells && fl != strayQuote {
		return fl
	}
	escapes := bytes.Contains(record, []byte(`\"`)) || bytes.Contains(record, []byte(`\`+split.delimiter)) || bytes.HasSuffix(record, []byte(`\`))
	switch {
	case escapes && !split.backslash:
		return backslashEscape
	case fl == tooManyCells && split.namesAlternate():
		return longDelimiter
	case fl != strayQuote && (split.isLoneText(record) || t.startsWithLabel(s, split, record)):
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

// startsWithLabel reports whether a row starts with words where records have a number or a date.
func (t *typist) startsWithLabel(s *Source, split *csvSplitter, record []byte) bool {
	if !split.startsWithWords(record) || isDigit(record[split.row[0].start]) {
		return false
	}
	for i := range s.Fields {
		f := &s.Fields[i]
		index, bound := split.column(f.slot)
		if bound && index == 0 && f.Type.Kind != column.Text {
			v := column.NewVector(&f.Type)
			return slices.Contains([]flaw{notNumber, noTime, notTime, offFormat}, t.put(f, record, split.row[0], &v))
		}
	}
	return false
}

// whyUnfit looks closer at a sound record whose field has a flaw.
func (c *cursor) whyUnfit(f *Field, fl flaw, record []byte, cells []cell) cause {
	lacksAmount := fl == missing && f.isAmount()
	split := c.columns
	if split == nil {
		if lacksAmount && cells[f.slot].form == absent && holdsUnreadNumber(record, skipSpace(record, 0), c.source.layout) {
			fl = renamedKey
		}
		return cause{f, fl}
	}
	mayBeWords := fl == noTime || fl == notNumber || fl == offFormat
	// One word and nothing after it is more likely a record's id than a heading.
	lacksRest := fl == missing && bytes.ContainsAny(record[split.row[0].start:split.row[0].end], " :")
	switch {
	case (mayBeWords || fl == notTime || lacksRest) && split.isLoneText(record):
		return cause{flaw: notRecord}
	case (mayBeWords || fl == missing) && split.isLabelledTotal(record):
		return cause{flaw: totalLine}
	case lacksAmount && c.hasUnreadAmount(record):
		return cause{f, otherColumn}
	}
	return cause{f, fl}
}

// hasUnreadAmount reports whether the row has a number with a fraction in a column that nothing reads, as a deposit beside an empty withdrawal.
func (c *cursor) hasUnreadAmount(record []byte) bool {
	isAmount := func(index int) bool {
		if index >= len(c.columns.row) {
			return false
		}
		found := c.columns.row[index]
		return c.number.parse(record[found.start:found.end], c.notation) == sound && c.number.exponent < 0
	}
	return slices.ContainsFunc(c.columns.unread, isAmount) || slices.ContainsFunc(c.columns.nameless, isAmount)
}

// isLabelledTotal reports whether the first cell that is filled says Total or the like.
func (s *csvSplitter) isLabelledTotal(record []byte) bool {
	i := slices.IndexFunc(s.row, func(c cell) bool { return c.form != null })
	return i >= 0 && totalLabel.Match(record[s.row[i].start:s.row[i].end])
}

// holdsUnreadNumber reports whether the sound JSON object at i has a number under a key that nothing reads.
func holdsUnreadNumber(b []byte, i int, at *place) bool {
	var scratch []byte
	var n number
	for i, more := nextItem(b, i, true, '}'); more; i, more = nextItem(b, i, false, '}') {
		name, start := skipKey(b, i)
		end, written := skipValue(b, start, 0)
		value := jsonCell(start, end, written)
		reader, _ := at.child(string(unescape(b, name, &scratch)))
		switch {
		case written == jsonObject && reader == nil && holdsUnreadNumber(b, start, &place{}):
			return true
		case written == jsonObject && reader != nil && !reader.covered && holdsUnreadNumber(b, start, reader):
			return true
		case reader == nil && written >= jsonString && n.parse(b[value.start:value.end], pointNotation) != notNumber:
			return true
		}
		i = end
	}
	return false
}
