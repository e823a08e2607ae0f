package contracts

import (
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
	for _, key := range (csvFormat{}).traits().keys {
		if s.declares(key) && s.Format != "" && !slices.Contains(s.Format.reader().traits().keys, key) {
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
