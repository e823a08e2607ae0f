package record

import "strings"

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

var hints = map[Flaw]struct {
	key, value string
	ofField    bool
}{
	BadEncoding:     {key: "encoding"},
	RowTrails:       {key: "trailing_delimiter", value: "true"},
	HeaderTrails:    {key: "trailing_delimiter", value: "true"},
	StrayQuote:      {key: "quote", value: "none"},
	BackslashEscape: {key: "escape", value: "backslash"},
	BackslashNull:   {key: "escape", value: "backslash"},
	LongDelimiter:   {key: "delimiter"},
	NotRecord:       {key: "ignore"},
	TotalLine:       {key: "controls"},
	wrongMark:       {key: "decimal_mark"},
	unsureMark:      {key: "decimal_mark"},
	NoOffset:        {key: "timezone"},
	ForeignZone:     {key: "timezone"},
	Missing:         {"optional", "true", true},
	RenamedKey:      {"also", "", true},
	NoNumber:        {"null_if", "", true},
	NoTime:          {"null_if", "", true},
	DebitOrCredit:   {"signs", "", true},
	LettersBeside:   {"signs", "", true},
	UnknownSign:     {"signs", "", true},
	NoSign:          {"signs", "", true},
	NotTime:         {"format", "", true},
	OffFormat:       {"format", "", true},
	DayOrMonth:      {"format", "", true},
	TooEarly:        {"format", "", true},
	TooLate:         {"format", "", true},
	SubMicrosecond:  {"round", string(HalfUp), true},
	LeapSecond:      {"round", string(HalfUp), true},
}

// Hint returns the key that the reason advises, if it advises one.
func (r Rejected) Hint() (Hint, bool) {
	for fl, hint := range hints {
		subject, fits := strings.CutSuffix(r.Reason, " "+FlawTexts[fl])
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
