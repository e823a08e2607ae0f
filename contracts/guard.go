package contracts

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strings"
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

// guard applies forbid and redact to the records of one file. It goes by keys alone, at
// any depth and in any letter case, so that a value cannot slip by where no field reads it.
type guard struct {
	source         *Source
	forbid, redact []string
	declared       []leaf
	mac            hash.Hash

	table *table
	row   *csvSplitter
	// hashed lists the columns to redact.
	hashed []hashedColumn

	// The record in hand, of which out holds all before done.
	record, out, path, scratch []byte
	done                       int
	forbidden                  string
}

type hashedColumn struct {
	index int
	path  string
}

func (s *Source) newGuard(f *file, screen Screen) (*guard, error) {
	if len(screen.Forbid)+len(screen.Redact) == 0 {
		return nil, nil
	}
	g := &guard{source: s, forbid: screen.Forbid, redact: screen.Redact, declared: leaves(s.Fields, "", ""), mac: hmac.New(sha256.New, screen.Key), table: f.table}
	if f.table == nil {
		return g, nil
	}
	g.row = f.table.splitter(s)
	for i, name := range f.table.names {
		g.path = []byte(keyPath(name))
		if found := g.among(g.forbid); found != "" {
			return nil, refuse("the header has the column %s, which %s forbids; nothing was stored, so have the file sent without it", found, s.Path)
		}
		if g.redacts() {
			g.hashed = append(g.hashed, hashedColumn{i, string(g.path)})
		}
	}
	// A column that is read by its number is redacted under that number, whatever its name.
	for _, path := range g.redact {
		index := parseAddress(path).column - 1
		known := slices.ContainsFunc(g.hashed, func(h hashedColumn) bool { return h.index == index || h.path == path })
		if index >= 0 && !known {
			g.hashed = append(g.hashed, hashedColumn{index, path})
		}
	}
	slices.SortFunc(g.hashed, func(a, b hashedColumn) int { return a.index - b.index })
	return g, nil
}

// among returns the one of paths that the present path ends with.
func (g *guard) among(paths []string) string {
	for _, path := range paths {
		if n := len(g.path) - len(path); n >= 0 && string(g.path[n:]) == path && (n == 0 || g.path[n-1] == '.') {
			return path
		}
	}
	return ""
}

// redacts spares a key of the same name deeper down, if another field reads it.
func (g *guard) redacts() bool {
	return g.among(g.redact) != "" && (slices.Contains(g.redact, string(g.path)) || g.reader() == nil)
}

func (g *guard) reader() *Field {
	for _, l := range g.declared {
		if l.path == string(g.path) {
			return l.field
		}
	}
	return nil
}

// pass returns a record as it may be stored, which is valid until the next call.
func (g *guard) pass(record []byte, line int64) ([]byte, error) {
	g.record, g.out, g.path, g.done = record, g.out[:0], g.path[:0], 0
	var parsed bool
	if g.table == nil {
		start := skipSpace(record, 0)
		if parsed = record[start] == '{' && checkJSON(record) == sound; parsed {
			g.walk(start)
		}
	} else {
		if g.table.reorders(g.source, record) {
			return nil, refuse("line %d: a second header has other columns than the first, so the file cannot be screened; split it there", line)
		}
		parsed = g.cells()
	}
	if !parsed {
		g.search()
	}
	switch {
	case g.forbidden != "":
		return nil, refuse("line %d holds %s, which %s forbids; nothing was stored, so have the file sent without it", line, g.forbidden, g.source.Path)
	case !parsed && len(g.redact) > 0:
		g.out = appendHash(append(g.out[:0], placeholder...), g.mac, record)
		return g.out, nil
	case g.done == 0:
		return record, nil
	}
	g.out = append(g.out, record[g.done:]...)
	return g.out, nil
}

// search looks for a forbidden key in text that has no structure to go by.
func (g *guard) search() {
	for _, path := range g.forbid {
		key := []byte(path[strings.LastIndexByte(path, '.')+1:])
		if anyToken(g.record, []int{len(key)}, func(token []byte) bool { return bytes.EqualFold(token, key) }) {
			g.forbidden = path
		}
	}
}

func (g *guard) cells() bool {
	if _, fl := g.row.split(g.record); fl != sound {
		return false
	}
	for _, h := range g.hashed {
		if h.index < len(g.row.row) {
			g.path = append(g.path[:0], h.path...)
			g.replace(g.row.row[h.index])
		}
	}
	return true
}

// walk goes through the sound JSON value at i, and returns its end.
func (g *guard) walk(i int) int {
	b, outer := g.record, len(g.path)
	if b[i] != '[' && g.redacts() {
		end, written := skipValue(b, i, 0)
		g.replace(jsonCell(i, end, written))
		if written == jsonObject && len(g.forbid) > 0 {
			redact := g.redact
			g.redact = nil
			g.walk(i)
			g.redact = redact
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
	if key = bytes.TrimSpace(key); slices.ContainsFunc(key, func(c byte) bool { return c-'A' <= 'Z'-'A' || c > '~' }) {
		key = bytes.ToLower(key)
	}
	g.path = append(g.path, key...)
	if found := g.among(g.forbid); found != "" {
		g.forbidden = found
	}
}

// replace puts a value's hash in its place. What means no value stays, so that it does not join.
func (g *guard) replace(c cell) {
	text := bytes.TrimSpace(unescape(g.record, c, &g.scratch))
	if f := g.reader(); c.form == null || len(text) == 0 || f != nil && f.meansNull(text) {
		return
	}
	quote := `"`
	if g.table != nil || c.form == jsonString || c.form == jsonEscaped {
		quote = ""
	}
	g.out = append(append(g.out, g.record[g.done:c.start]...), quote...)
	g.out, g.done = append(appendHash(g.out, g.mac, text), quote...), int(c.end)
}
