package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/tieout/tieout/internal/kit/problem"
)

// Syntax is what a contract declares about the rows of its CSV files.
type Syntax struct {
	Delimiter         string // empty unless declared
	Quote             string // empty unless declared
	Escape            Escaping
	Multiline         bool
	TrailingDelimiter bool
}

// Escaping is how a file writes a quote inside a quoted cell.
type Escaping string

// The ways of escaping.
const (
	ByDoubling  Escaping = "double"
	ByBackslash Escaping = "backslash"
)

const maxDelimiterBytes = 16

// ParseDelimiter reads the key delimiter.
func (x *Syntax) ParseDelimiter(text string, _ problem.Position) error {
	if text == "tab" {
		text = "\t"
	}
	text = strings.ReplaceAll(text, `\t`, "\t")
	if text == "" || len(text) > maxDelimiterBytes || strings.ContainsAny(text, "\"\r\n\x00") {
		return fmt.Errorf(`write a character or a few in quotes, such as ";", "\t" or "||", not %q`, text)
	}
	x.Delimiter = text
	return nil
}

// ParseQuote reads the key quote.
func (x *Syntax) ParseQuote(text string, _ problem.Position) error {
	if !slices.Contains([]string{`"`, `'`, "none"}, text) {
		return errors.New(`write none, "'" or '"'`)
	}
	x.Quote = text
	return nil
}

// DescribeSyntax starts a fingerprint. It is empty for one plain delimiter, so that stored rows keep theirs.
func (x *Syntax) DescribeSyntax() []byte {
	if len(x.Delimiter) <= 1 && *x == (Syntax{Delimiter: x.Delimiter}) {
		return nil
	}
	return fmt.Appendf(nil, "%q %q %q %t %t\n", x.Delimiter, x.Quote, x.Escape, x.Multiline, x.TrailingDelimiter)
}

// FindEncoding returns an encoding and its standard name, or neither for UTF-8.
func FindEncoding(name string) (encoding.Encoding, string, error) {
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, "", fmt.Errorf("unknown encoding %q; write a name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis", name)
	}
	if found == unicode.UTF8 {
		return nil, "", nil
	}
	standard, err := htmlindex.Name(found)
	return found, standard, err
}
