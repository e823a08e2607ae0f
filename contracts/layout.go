package contracts

import (
	"slices"
	"strings"
)

// cell is where a record holds one value. It has no pointers, so that splitting
// a record costs the garbage collector nothing.
type cell struct {
	start, end uint32
	form       form
	loose      bool // its key matched only when letter case was ignored
}

// form is how a value is written.
type form uint8

const (
	absent      form = iota
	null             // or an empty CSV cell
	repeated         // its key came twice
	unreachable      // a key on its path holds something other than an object
	jsonObject
	jsonArray
	jsonEscaped       // a string that needs unescaping
	csvEscaped        // a cell with doubled quotes
	backslashed       // a cell with backslashes that escape
	quotedBackslashed // a quoted one, which may double its quotes too
	jsonString        // from here on, the cell's bytes are its text
	jsonNumber
	jsonBoolean
	csvText
)

func (f form) inTable() bool { return f == csvText || f >= csvEscaped && f <= quotedBackslashed }

// place is a key that a contract reads or reaches through. Places form a tree,
// in which a CSV source's columns are the root's children.
type place struct {
	key      string
	also     []string // other names for the key
	label    string   // the dotted path
	slot     int
	covered  bool // a field takes the whole of it, or of something around it
	typed    bool // a field reads it, and not only match or ignore
	required bool
	address  // of a CSV column that is found by counting
	children []*place
	all      []*place // at the root: every place, by slot
}

func newLayout(label string) *place {
	root := &place{label: label}
	root.all = []*place{root}
	return root
}

// reach returns the place at the end of a path, and adds what is missing.
func (p *place) reach(path []string) *place {
	at := p
	for _, key := range path {
		next, exact := at.child(key)
		if !exact {
			next = &place{key: key, label: dotted(at.label, key), slot: len(p.all), covered: at.covered}
			at.children, p.all = append(at.children, next), append(p.all, next)
		}
		at = next
	}
	at.cover()
	return at
}

func (p *place) cover() {
	p.covered = true
	for _, c := range p.children {
		c.cover()
	}
}

// child finds the place for a key: the exact one, or else the only one that differs by letter case.
func (p *place) child(key string) (found *place, exact bool) {
	alike := 0
	for _, c := range p.children {
		if c.key == key || slices.Contains(c.also, key) {
			return c, true
		}
		if c.isCalled(key) {
			found = c
			alike++
		}
	}
	if alike > 1 {
		return nil, false
	}
	return found, false
}

// isCalled reports whether a name is one of the place's, in any letter case.
func (p *place) isCalled(name string) bool {
	return strings.EqualFold(p.key, name) || slices.ContainsFunc(p.also, func(other string) bool { return strings.EqualFold(other, name) })
}

// fill sets the cells of everything beneath p.
func (p *place) fill(cells []cell, with form) {
	for _, c := range p.children {
		cells[c.slot] = cell{form: with}
		c.fill(cells, with)
	}
}

func dotted(outer, inner string) string {
	if outer == "" {
		return inner
	}
	return outer + "." + inner
}

// arrange gives every field and selector its cell.
func (s *Source) arrange() {
	s.layout = newLayout("")
	for i := range s.Fields {
		f := &s.Fields[i]
		at := s.reach(f.path())
		switch {
		case f.from != nil && s.Format.Flat():
			at.address = address{column: parseAddress(at.key).column}
		case !s.header:
			at.column = i + 1
		}
		at.typed, at.required = true, at.required || !f.Optional
		f.settle(at, f.Name)
	}
	for i := range s.Fields {
		if f := &s.Fields[i]; f.signFrom != "" {
			f.signSlot = s.slotOf(f.signFrom)
			side := s.layout.all[f.signSlot]
			side.required = side.required || !side.typed && !f.Optional
			side.typed = true
		}
	}
	s.match.arrange(s)
	s.ignore.arrange(s)
}

// reach returns the place of a path in the source's records. A table has no depth, so there the path is one name.
func (s *Source) reach(path []string) *place {
	if s.Format.Flat() {
		path = []string{strings.TrimSpace(strings.Join(path, "."))}
	}
	return s.layout.reach(path)
}

// slotOf returns the cell for a name: a field, a key or column, or in a table a cell's number or a stretch of characters.
// It may add to the layout, so it is for arrange alone.
func (s *Source) slotOf(name string) int {
	at := s.reach(pathAmong(s.Fields, name))
	if !at.typed && s.Format.Flat() {
		at.address = parseAddress(at.key)
	}
	return at.slot
}

// pathAmong lets a contract name a field as well as a key of the data.
func pathAmong(fields []Field, name string) []string {
	for i := range fields {
		if fields[i].Name == name {
			return fields[i].path()
		}
	}
	return strings.Split(name, ".")
}

func (f *Field) settle(at *place, label string) {
	f.slot, f.label = at.slot, label
	at.also = append(at.also, f.also...)
	if f.element == nil {
		return
	}
	f.layout = newLayout(at.label)
	f.element.settle(f.layout, label)
	for i := range f.element.members {
		member := &f.element.members[i]
		member.settle(f.layout.reach(member.path()), dotted(label, member.Name))
		if member.signFrom != "" {
			member.signSlot = f.layout.reach(pathAmong(f.element.members, member.signFrom)).slot
		}
	}
}
