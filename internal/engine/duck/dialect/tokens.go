package dialect

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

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
		i++
		if depth <= 0 {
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

// unquote gives an identifier as DuckDB compares it.
func unquote(written string) string {
	for _, quote := range []string{`"`, `'`} {
		if len(written) > 1 && strings.HasPrefix(written, quote) {
			return fold(strings.ReplaceAll(written[1:len(written)-1], quote+quote, quote))
		}
	}
	return fold(written)
}

func (ts tokens) shifted(by int) tokens {
	moved := slices.Clone(ts)
	for i := range moved {
		moved[i].start += by
	}
	return moved
}
