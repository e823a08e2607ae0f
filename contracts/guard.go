package contracts

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"regexp"
	"slices"
)

// placeholder starts what stands for a record that could not be parsed, and so not
// be redacted. It is sound neither as JSON nor as CSV, so the record stays a reject.
var placeholder = []byte(`"unparsed"#`)

// Redacted returns what is stored for a value under a key: its HMAC-SHA-256 in hexadecimal.
func Redacted(key []byte, value string) string {
	return string(appendHash(nil, hmac.New(sha256.New, key), []byte(value)))
}

func appendHash(to []byte, mac hash.Hash, value []byte) []byte {
	var room [sha256.Size]byte
	mac.Reset()
	mac.Write(value)
	return hex.AppendEncode(to, mac.Sum(room[:0]))
}

// isHash reports whether text has the form of what [Redacted] returns.
func isHash(text []byte) bool {
	return len(text) == 2*sha256.Size && len(bytes.Trim(text, "0123456789abcdef")) == 0
}

// rule is one path under forbid or redact, and what a file has shown of it.
type rule struct {
	path, folded string
	// pattern is set for a forbidden path, and finds its key in text that cannot be parsed.
	pattern *regexp.Regexp
	// hashed is true when some of its values have been replaced before.
	hashed bool
	// found is true once its key has been seen, and exposed once something had to be replaced for it.
	found, exposed bool
}

func (r *rule) forbids() bool { return r != nil && r.pattern != nil }

// guard applies forbid and redact to the records of one file. It goes by keys alone, at
// any depth and however they are spelt, so that a value cannot slip by where no field reads it.
type guard struct {
	source *Source
	// rules has those that forbid first.
	rules []*rule
	// stored is as in [Screen].
	stored, redacts bool
	declared        []leaf
	mac             hash.Hash

	// row is nil unless the file has columns. Any other record is JSON.
	row *rowTrial
	// columns are those to replace, in order.
	columns []guardedColumn

	// The record in hand, of which out holds all before done. path is folded.
	record, out, path, scratch []byte
	done                       int
	// within is true inside a value that is replaced whole.
	within bool
}

type guardedColumn struct {
	index int
	path  string
	rule  *rule
}

func (s *Source) newGuard(f openFile, screen Screen) (*guard, error) {
	if len(screen.Forbid)+len(screen.Redact) == 0 {
		return nil, nil
	}
	g := &guard{source: s, stored: screen.Stored, redacts: len(screen.Redact) > 0, declared: s.leaves(), mac: hmac.New(sha256.New, screen.Key)}
	for _, path := range screen.Forbid {
		g.rules = append(g.rules, &rule{path: path, folded: fold(path), pattern: regexp.MustCompile(KeyPattern(path)), hashed: HasPath(screen.Hashed, path)})
	}
	for _, path := range screen.Redact {
		g.rules = append(g.rules, &rule{path: path, folded: fold(path), hashed: HasPath(screen.Hashed, path)})
	}
	rows := rowsOf(f, s)
	if rows == nil {
		return g, nil
	}
	g.row = &rowTrial{newJudge(s, f.shape().notation), rows}
	for i, name := range rows.columnNames() {
		g.path = appendFold(g.path[:0], []byte(name))
		if r := g.ruleHere(); r != nil {
			g.columns = append(g.columns, guardedColumn{i, string(g.path), r})
		}
	}
	// A column that is read by its number is redacted under that number, whatever its name.
	for _, r := range g.rules {
		index := parseAddress(r.path).column - 1
		known := slices.ContainsFunc(g.columns, func(c guardedColumn) bool { return c.index == index || c.rule == r })
		if index >= 0 && !known && !r.forbids() {
			r.found = true
			g.columns = append(g.columns, guardedColumn{index, r.folded, r})
		}
	}
	slices.SortFunc(g.columns, func(a, b guardedColumn) int { return a.index - b.index })
	if r := g.broken(); r != nil {
		return nil, g.refusal("the header has the column", r)
	}
	return g, nil
}

// ruleHere returns the rule for the present path, if any, and notes that it is found.
// Redacting spares a key of the same name deeper down, if another field reads it.
func (g *guard) ruleHere() *rule {
	for _, r := range g.rules {
		if endsIn(g.path, r.folded) && (r.forbids() || len(g.path) == len(r.folded) || g.reader() == nil) {
			r.found = true
			return r
		}
	}
	return nil
}

func (g *guard) reader() *Field {
	for _, l := range g.declared {
		if l.folded == string(g.path) {
			return l.field
		}
	}
	return nil
}

// broken returns the rule that refuses a delivery, once its key has been found.
func (g *guard) broken() *rule {
	for _, r := range g.rules {
		if r.forbids() && r.found && !g.stored {
			return r
		}
	}
	return nil
}

func (g *guard) refusal(where string, r *rule) error {
	return refuse("%s %s, which %s forbids; nothing was stored, so have the file sent without it", where, r.path, g.source.Path)
}

// findings returns the paths whose keys were found, and those for which something was replaced.
func (g *guard) findings() (found, exposed []string) {
	for _, r := range g.rules {
		if r.found {
			found = append(found, r.path)
		}
		if r.exposed {
			exposed = append(exposed, r.path)
		}
	}
	return found, exposed
}

// pass returns a record as it may be stored, which is valid until the next call.
func (g *guard) pass(record []byte, line int64) ([]byte, error) {
	g.record, g.out, g.path, g.done = record, g.out[:0], g.path[:0], 0
	var parsed bool
	if g.row == nil {
		start := skipSpace(record, 0)
		parsed = record[start] == '{' && checkJSON(record) == sound
		if parsed {
			g.walk(start)
		}
	} else {
		parsed = g.cells()
		if g.row.splitter.refusal(record, line) != nil {
			return nil, refuse("line %d: a second header has other columns than the first, so the file cannot be screened; split it there", line)
		}
	}
	screened := g.stored && (isPlaceholder(record) || !parsed && g.isStandIn(record))
	hidden := !parsed && !screened && g.hides(record)
	if r := g.broken(); r != nil {
		return nil, g.refusal(fmt.Sprintf("line %d holds", line), r)
	}
	switch {
	case hidden && g.redacts:
		g.out = appendHash(append(g.out[:0], placeholder...), g.mac, record)
	case hidden:
		g.out = append(g.out[:0], placeholder...)
	case g.done == 0:
		return record, nil
	default:
		g.out = append(g.out, record[g.done:]...)
	}
	return g.keepAside(record, g.out), nil
}

func isPlaceholder(record []byte) bool {
	rest, ok := bytes.CutPrefix(record, placeholder)
	return ok && (len(rest) == 0 || isHash(rest))
}

// hides reports whether text that cannot be parsed may not be stored: it names a forbidden key, or may hold a value to redact.
func (g *guard) hides(text []byte) (hidden bool) {
	for _, r := range g.rules {
		named := r.forbids() && (r.pattern.Match(text) || r.pattern.Match(readEscapes(text)))
		if named || !r.forbids() {
			r.found, r.exposed, hidden = r.found || named, true, true
		}
	}
	return hidden
}

func (g *guard) cells() bool {
	if _, fl := g.row.splitter.split(g.record); fl != sound {
		return false
	}
	cells := g.row.splitter.lastRow()
	for _, c := range g.columns {
		if c.index < len(cells) {
			g.path = append(g.path[:0], c.path...)
			g.replace(cells[c.index], c.rule)
		}
	}
	return true
}

// walk goes through the sound JSON value at i, and returns its end.
func (g *guard) walk(i int) int {
	b, outer := g.record, len(g.path)
	if r := g.ruleHere(); r != nil && b[i] != '[' && !g.within {
		end, written := skipValue(b, i, 0)
		g.replace(jsonCell(i, end, written), r)
		if written == jsonObject {
			// It may hold a forbidden key.
			g.within = true
			g.walk(i)
			g.within = false
		}
		return end
	}
	if b[i] != '[' && b[i] != '{' {
		end, _ := skipValue(b, i, 0)
		return end
	}
	closer := b[i] + '}' - '{'
	i, more := nextItem(b, i, true, closer)
	for more {
		if closer == '}' {
			var name cell
			name, i = skipKey(b, i)
			g.enter(outer, unescape(b, name, &g.scratch))
		}
		i, more = nextItem(b, g.walk(i), false, closer)
		g.path = g.path[:outer]
	}
	return i
}

func (g *guard) enter(outer int, key []byte) {
	if outer > 0 {
		g.path = append(g.path, '.')
	}
	g.path = appendFold(g.path, key)
}

// replace puts a value's hash in its place, or for a forbidden one an empty text. What means no value stays, so that it does not join.
func (g *guard) replace(c cell, r *rule) {
	text, reader := bytes.TrimSpace(unescape(g.record, c, &g.scratch)), g.reader()
	noValue := c.form == null || len(text) == 0 || reader != nil && reader.meansNull(text)
	if noValue || r.hashed && isHash(text) {
		return
	}
	r.exposed = true
	quote := `"`
	if g.row != nil || c.form == jsonString || c.form == jsonEscaped {
		quote = ""
	}
	g.out = append(append(g.out, g.record[g.done:c.start]...), quote...)
	if !r.forbids() {
		g.out = appendHash(g.out, g.mac, text)
	}
	g.out, g.done = append(g.out, quote...), int(c.end)
}
