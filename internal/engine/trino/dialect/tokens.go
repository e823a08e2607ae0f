package dialect

import (
	"regexp"
	"slices"
	"strings"
)

type kind uint8

const (
	mark kind = iota + 1
	word
	quoted // an identifier in double quotes
	text
	number
	broken // a literal or a comment that does not end, or a backquote
)

// token is a word, mark or literal of SQL.
type token struct {
	kind  kind
	start int
	text  string
}

func (t token) end() int { return t.start + len(t.text) }

// is reports whether the token is one of some keywords or marks.
func (t token) is(texts ...string) bool {
	return (t.kind == word || t.kind == mark) && slices.ContainsFunc(texts, func(s string) bool { return strings.EqualFold(s, t.text) })
}

func (t token) isName() bool { return t.kind == quoted || t.kind == word && !reserved[t.name()] }

// name gives an identifier as Trino compares it.
func (t token) name() string {
	if t.kind == quoted {
		return strings.ToLower(strings.ReplaceAll(t.text[1:len(t.text)-1], `""`, `"`))
	}
	return strings.ToLower(t.text)
}

var reserved = set(`alter and as between by case cast constraint create cross cube current_catalog current_date current_path
	current_role current_schema current_time current_timestamp current_user deallocate delete describe distinct drop else end
	escape except execute exists extract false for from full group grouping having in inner insert intersect into is join
	json_array json_exists json_object json_query json_table json_value left like listagg localtime localtimestamp natural
	normalize not null on or order outer prepare recursive right rollup select skip table then trim true uescape union unnest
	using values when where with`)

func set(words string) map[string]bool {
	all := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		all[w] = true
	}
	return all
}

// tokens are a stretch of SQL without its comments.
type tokens []token

var (
	numberStart = regexp.MustCompile(`^(\d[\d_]*(\.(\d[\d_]*)?)?|\.\d[\d_]*)([eE][+-]?\d+)?`)
	wordStart   = regexp.MustCompile(`^\w+`)
)

// tokenize splits SQL where Trino's grammar does. A quote is escaped only by doubling it, and comments do not nest.
func tokenize(sql string) tokens {
	var all tokens
	for at := 0; at < len(sql); {
		k, size := next(sql[at:])
		if k != 0 {
			all = append(all, token{k, at, sql[at : at+size]})
		}
		at += size
	}
	return all
}

// next gives the kind and the size of what a text starts with. Space and comments have no kind.
func next(s string) (kind, int) {
	switch {
	case strings.IndexByte(" \t\r\n", s[0]) >= 0:
		return 0, 1
	case strings.HasPrefix(s, "--"):
		if end := strings.IndexAny(s, "\r\n"); end >= 0 {
			return 0, end
		}
		return 0, len(s)
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return 0, end + len("/**/")
		}
		return broken, len(s)
	case s[0] == '\'':
		return enclosed(s, text)
	case s[0] == '"':
		return enclosed(s, quoted)
	case s[0] == '`':
		return broken, 1
	case strings.HasPrefix(s, "//"):
		return mark, 2
	}
	digits, letters := len(numberStart.FindString(s)), len(wordStart.FindString(s))
	switch {
	case letters > digits:
		return word, letters
	case digits > 0:
		return number, digits
	}
	return mark, 1
}

func enclosed(s string, k kind) (kind, int) {
	for i := 1; i < len(s); i++ {
		if s[i] != s[0] {
			continue
		}
		i++
		if i == len(s) || s[i] != s[0] {
			return k, i
		}
	}
	return broken, len(s)
}

// at gives one token, or an empty one if there is none there.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// partner gives the index of the bracket that matches the one at i, or one outside the tokens.
func (ts tokens) partner(i int) int {
	step := 1
	if ts.at(i).is(")", "]") {
		step = -1
	}
	for depth := 0; i >= 0 && i < len(ts); i += step {
		if ts[i].is("(", "[") {
			depth++
		} else if ts[i].is(")", "]") {
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return i
}

// commas gives the indexes of the commas that stand directly inside the bracket at open.
func (ts tokens) commas(open int) []int {
	var found []int
	for i, end := open+1, ts.partner(open); i < end; i++ {
		if ts[i].is("(", "[") {
			i = ts.partner(i)
		} else if ts[i].is(",") {
			found = append(found, i)
		}
	}
	return found
}

// path reads a name with dots from i, and gives its parts and the index of its last token.
func (ts tokens) path(i int) ([]string, int) {
	parts := []string{ts[i].name()}
	for ts.at(i+1).is(".") && ts.at(i+2).isName() {
		i += 2
		parts = append(parts, ts[i].name())
	}
	return parts, i
}

func lineAt(sql string, offset int) int { return 1 + strings.Count(sql[:offset], "\n") }
