package contracts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
)

// syntax is what a contract declares about the rows of its CSV files.
type syntax struct {
	delimiter         string // empty unless declared
	quote             string // empty unless declared
	escape            escaping
	multiline         bool
	trailingDelimiter bool
}

// escaping is how a file writes a quote inside a quoted cell.
type escaping string

const (
	byDoubling  escaping = "double"
	byBackslash escaping = "backslash"
)

// syntaxKeys are the keys that only a table has.
var syntaxKeys = []string{"delimiter", "header", "quote", "escape", "multiline", "trailing_delimiter"}

func (x *syntax) parseDelimiter(text string, _ problem.Position) error {
	if text == "tab" {
		text = "\t"
	}
	text = strings.ReplaceAll(text, `\t`, "\t")
	if text == "" || len(text) > maxDelimiterBytes || strings.ContainsAny(text, "\"\r\n\x00") {
		return fmt.Errorf(`write a character or a few in quotes, such as ";", "\t" or "||", not %q`, text)
	}
	x.delimiter = text
	return nil
}

func (x *syntax) parseQuote(text string, _ problem.Position) error {
	if !slices.Contains([]string{`"`, `'`, "none"}, text) {
		return errors.New(`write none, "'" or '"'`)
	}
	x.quote = text
	return nil
}

func (s *Source) checkSyntax(problems *problem.List) {
	for _, key := range syntaxKeys {
		if s.declares(key) && (s.Format == JSONL || s.Format == JSON) {
			problems.Add(s.Keys[key], key+": applies only to format: csv; remove it")
		}
	}
	if s.quote == `'` && strings.Contains(s.delimiter, s.quote) || s.escape == byBackslash && strings.Contains(s.delimiter, `\`) {
		problems.Add(s.Keys["delimiter"], "delimiter: it holds the character that quote or escape names; change one of them")
	}
}

// describeSyntax starts a fingerprint. It is empty for one plain delimiter, so that stored rows keep theirs.
func (x *syntax) describeSyntax() []byte {
	if len(x.delimiter) <= 1 && *x == (syntax{delimiter: x.delimiter}) {
		return nil
	}
	return fmt.Appendf(nil, "%q %q %q %t %t\n", x.delimiter, x.quote, x.escape, x.multiline, x.trailingDelimiter)
}

// dialects lists the ways in which a file may be split, with the one that wins a tie first.
func (s *Source) dialects(newline byte) []dialect {
	delimiters := []string{",", ";", "\t", "|"}
	switch {
	case s.delimiter != "":
		delimiters = []string{s.delimiter}
	case s.decimalMark == ',':
		delimiters = []string{";", ",", "\t", "|"}
	}
	quote := cmp.Or(s.quote, `"`)[0]
	if s.quote == "none" {
		quote = 0
	}
	dialects := make([]dialect, len(delimiters))
	for i, delimiter := range delimiters {
		dialects[i] = dialect{delimiter, newline, quote, s.escape == byBackslash}
	}
	return dialects
}
