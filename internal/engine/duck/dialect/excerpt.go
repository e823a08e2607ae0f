package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/engine"
)

// excerpt is users' SQL with the words that make a whole statement of it.
type excerpt struct {
	before, text, after string
}

func (e excerpt) statement() string { return e.before + e.text + e.after }

// line turns an offset in the statement into a line of the text.
func (e excerpt) line(offset int) int {
	text := strings.TrimRight(e.text, " \t\r\n")
	return 1 + strings.Count(text[:min(max(offset-len(e.before), 0), len(text))], "\n")
}

func (e excerpt) flaw(offset int, format string, args ...any) engine.Flaw {
	return engine.Flaw{Line: e.line(offset), Message: fmt.Sprintf(format, args...)}
}

// unreadable finds bytes at which DuckDB would stop reading, or fail.
func (e excerpt) unreadable() []engine.Flaw {
	for i, r := range e.text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(e.text[i:], string(utf8.RuneError)) {
			return []engine.Flaw{e.flaw(len(e.before)+i, "the byte %#02x is not text; save the file as UTF-8", e.text[i])}
		}
	}
	return nil
}

// refusal turns DuckDB's report of an error into a flaw. One that names no
// place is put at the given offset.
func (e excerpt) refusal(report *node, offset int) engine.Flaw {
	message := tidy(report.str("error_message"))
	if position, err := strconv.Atoi(report.str("position")); err == nil {
		offset = position
		if report.str("error_subtype") == "SYNTAX_ERROR" && position >= len(e.before)+len(e.text) {
			message = "syntax error at end of input"
		}
	}
	return e.flaw(offset, "%s", message)
}

// tidy puts one of DuckDB's messages on one line, without its echo of the SQL.
func tidy(message string) string {
	message, _, _ = strings.Cut(message, "\nLINE ")
	message, _, _ = strings.Cut(message, "\tCandidate functions:")
	return strings.Join(strings.Fields(message), " ")
}

// appendNew adds the items that the list does not hold yet.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func byLine(flaws []engine.Flaw) []engine.Flaw {
	slices.SortStableFunc(flaws, func(a, b engine.Flaw) int { return a.Line - b.Line })
	return flaws
}
