package dialect

import (
	"context"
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

// token is a word, mark or literal of SQL.
type token struct {
	start int
	text  string
}

func (t token) end() int { return t.start + len(t.text) }

func (t token) is(words ...string) bool { return slices.Contains(words, fold(t.text)) }

// tokens are a stretch of SQL without its comments.
type tokens []token

// at gives one token, or an empty one if there are too few.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// from gives the index of the first token at or after an offset.
func (ts tokens) from(offset int) int {
	i, _ := slices.BinarySearchFunc(ts, offset, func(t token, offset int) int { return t.start - offset })
	return i
}

// skip gives the index after the token at i or, if that opens a bracket, after the one that closes it.
func (ts tokens) skip(i int) int {
	for depth := 0; i < len(ts); {
		switch ts[i].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}

// split cuts at each token outside brackets that separates, and drops empty parts.
func (ts tokens) split(separates func(i int) bool) []tokens {
	var parts []tokens
	start := 0
	for i := 0; i < len(ts); i = ts.skip(i) {
		if separates(i) {
			parts = append(parts, ts[start:i])
			start = i + 1
		}
	}
	return slices.DeleteFunc(append(parts, ts[start:]), func(part tokens) bool { return len(part) == 0 })
}

// tokenize uses DuckDB's own tokenizer, so that the two cannot disagree on where a literal or a comment ends.
func (d *Dialect) tokenize(ctx context.Context, text string) (tokens, error) {
	var document string
	err := d.db.QueryRowContext(ctx, `
		select to_json(coalesce(list({'start': start, 'text': word} order by start), []))::varchar
		from sql_tokenize($1::varchar) as token(start, kind, word)
		where kind <> 'COMMENT' and word <> ''`, text).Scan(&document)
	if err != nil {
		return nil, fmt.Errorf("tokenize SQL: %w", err)
	}
	root, err := decode(document)
	var all tokens
	for _, t := range root.list() {
		all = append(all, token{t.number("start"), t.str("text")})
	}
	return all, err
}

// unterminated gives the text without its closing semicolons.
func (d *Dialect) unterminated(ctx context.Context, text string) (string, error) {
	if !strings.Contains(text, ";") {
		return text, nil
	}
	all, err := d.tokenize(ctx, text)
	for i := len(all) - 1; all.at(i).is(";"); i-- {
		text = text[:all[i].start] + text[all[i].end():]
	}
	return text, err
}
