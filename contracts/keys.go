package contracts

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
)

// A path is keys joined by dots, as forbid and redact name them. Letter case,
// spaces, dashes and underscores make no difference, so paths are compared by their fold.

// Fold returns a path without letter case, spaces, dashes and underscores.
func Fold(path string) string { return string(AppendFold(nil, []byte(path))) }

// AppendFold appends the [Fold] of a key.
func AppendFold(to, key []byte) []byte {
	for _, r := range string(key) {
		switch {
		case 'a' <= r && r <= 'z':
			to = append(to, byte(r))
		case r != '_' && !unicode.IsSpace(r) && !unicode.Is(unicode.Dash, r):
			to = utf8.AppendRune(to, unicode.ToLower(r))
		}
	}
	return to
}

// HasPath reports whether a path is among some, however each is spelt.
func HasPath(paths []string, path string) bool {
	return slices.ContainsFunc(paths, func(other string) bool { return other == path || Fold(other) == Fold(path) })
}

// EndsIn reports whether the last keys of one folded path are those of another.
func EndsIn(path []byte, keys string) bool {
	n := len(path) - len(keys)
	return n >= 0 && string(path[n:]) == keys && (n == 0 || path[n-1] == '.')
}

// KeyPattern returns a regular expression for the last key of a path, as a whole word in text that has no structure to go by.
func KeyPattern(path string) string {
	var letters []string
	for _, r := range Fold(path[strings.LastIndexByte(path, '.')+1:]) {
		letters = append(letters, regexp.QuoteMeta(string(r)))
	}
	return `(?i)(^|[^\pL\pN_])` + strings.Join(letters, `[ _\p{Pd}]*`) + `($|[^\pL\pN_])`
}

// Leaf is a field that holds a value, with the keys that lead to it through objects and lists.
type Leaf struct {
	// top is the source's field that it is in, or the field itself.
	Field, top *Field
	name, path string
	Folded     string
}

// Leaves has an entry for each name by which a field is read.
func (s *Source) Leaves() (all []Leaf) {
	for i := range s.Fields {
		all = append(all, leavesOf(&s.Fields[i], Leaf{top: &s.Fields[i]})...)
	}
	return all
}

func leavesOf(f *Field, outer Leaf) (all []Leaf) {
	for _, path := range f.paths() {
		l := Leaf{Field: f, top: outer.top, name: record.Dotted(outer.name, f.Name), path: record.Dotted(outer.path, path)}
		l.Folded = Fold(l.path)
		for l.Field.Element != nil {
			l.Field = l.Field.Element
		}
		if l.Field.Members == nil {
			all = append(all, l)
		}
		for i := range l.Field.Members {
			all = append(all, leavesOf(&l.Field.Members[i], l)...)
		}
	}
	return all
}

// paths returns those that a field reads, in lower case.
func (f *Field) paths() []string {
	paths := []string{keyPath(strings.Join(f.Path(), "."))}
	outer := strings.Join(f.Path()[:len(f.Path())-1], ".")
	for _, name := range f.also {
		paths = append(paths, keyPath(record.Dotted(outer, name)))
	}
	return paths
}

func keyPath(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Among reports whether the field reads one of some paths, such as those that are redacted.
func (f *Field) Among(paths []string) bool {
	return slices.ContainsFunc(f.paths(), func(path string) bool { return HasPath(paths, path) })
}

// Reader is a field of a source into which the values of a path may go.
type Reader struct {
	Field string
	// Whole is true when its text is that value. Otherwise the value may be somewhere in it.
	Whole bool
	// Maybe is true when it is JSON, which holds whatever keys were delivered.
	Maybe bool
}

// Readers returns the fields that may hold the values of a path that is forbidden, or else redacted.
func (s *Source) Readers(path string, forbidden bool) (readers []Reader) {
	keys := Fold(path)
	for _, l := range s.Leaves() {
		r := Reader{Field: l.top.Name}
		switch {
		case l.Folded == keys:
			r.Whole = l.top.Type.Kind == column.Text
		case strings.Contains("."+l.Folded, "."+keys+"."):
		case forbidden && EndsIn([]byte(l.Folded), keys): // redact spares such a key, since a field reads it
		case l.Field.Type.Kind == column.JSON:
			r.Maybe = true
		default:
			continue
		}
		if !slices.Contains(readers, r) {
			readers = append(readers, r)
		}
	}
	return readers
}
