package dialect

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// node is a value in a syntax tree or a plan. It keeps every member, known or
// not, so that a walk misses nothing. A nil node stands for an absent member.
type node struct {
	// key is the node's name in its parent, if that is an object.
	key string
	// text is the value of a string, number or boolean.
	text string
	kids []*node
}

// get follows a path of members.
func (n *node) get(path ...string) *node {
	for _, key := range path {
		parent := n
		n = nil
		for _, kid := range parent.list() {
			if kid.key == key {
				n = kid
				break
			}
		}
	}
	return n
}

// list gives the elements or members at a path.
func (n *node) list(path ...string) []*node {
	if len(path) > 0 {
		n = n.get(path...)
	}
	if n == nil {
		return nil
	}
	return n.kids
}

// at gives one element, or nil if there are too few.
func (n *node) at(i int) *node {
	if kids := n.list(); i >= 0 && i < len(kids) {
		return kids[i]
	}
	return nil
}

func (n *node) str(path ...string) string {
	n = n.get(path...)
	if n == nil {
		return ""
	}
	return n.text
}

func (n *node) is(path ...string) bool { return n.str(path...) == "true" }

// number is zero for an absent member, since DuckDB leaves defaults out.
func (n *node) number(path ...string) int {
	number, _ := strconv.Atoi(n.str(path...))
	return number
}

// names gives a list of identifiers in lower case.
func (n *node) names(path ...string) []string {
	var names []string
	for _, kid := range n.list(path...) {
		names = append(names, fold(kid.text))
	}
	return names
}

// find gives the first node that matches, from n down.
func (n *node) find(match func(*node) bool) *node {
	if n == nil || match(n) {
		return n
	}
	for _, kid := range n.kids {
		if found := kid.find(match); found != nil {
			return found
		}
	}
	return nil
}

// each visits n and all that is below it.
func (n *node) each(visit func(*node)) {
	n.find(func(kid *node) bool {
		visit(kid)
		return false
	})
}

// span is a stretch of SQL, in bytes.
type span struct{ start, length int }

func (n *node) span() (span, bool) {
	start, err := strconv.Atoi(n.str("query_location"))
	return span{start, n.number("query_location_length")}, err == nil
}

// start gives where n begins, or failing that its first part with a known place.
func (n *node) start() int {
	return n.find(func(kid *node) bool {
		_, ok := kid.span()
		return ok
	}).number("query_location")
}

// fold lowers a name as DuckDB does, which leaves letters outside ASCII alone.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func last(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1]
}

// decode reads the compact JSON that DuckDB writes. encoding/json would take
// longer over a plan than DuckDB takes to make it, and refuses its Infinity.
func decode(document string) (*node, error) {
	d := decoder{rest: document}
	root := d.value()
	if d.broken || d.rest != "" {
		return nil, errors.New("analyse SQL: DuckDB gave malformed JSON")
	}
	return root, nil
}

type decoder struct {
	rest   string
	broken bool
}

func (d *decoder) value() *node {
	n := &node{}
	switch {
	case d.take("{"):
		for !d.broken && !d.take("}") {
			d.take(`"`)
			key := d.quoted()
			d.take(":")
			kid := d.value()
			kid.key = key
			n.kids = append(n.kids, kid)
			d.take(",")
		}
	case d.take("["):
		for !d.broken && !d.take("]") {
			n.kids = append(n.kids, d.value())
			d.take(",")
		}
	case d.take(`"`):
		n.text = d.quoted()
	default:
		end := strings.IndexAny(d.rest, ",]}")
		if end <= 0 {
			d.broken = true
			break
		}
		n.text, d.rest = d.rest[:end], d.rest[end:]
	}
	return n
}

func (d *decoder) take(mark string) (found bool) {
	d.rest, found = strings.CutPrefix(d.rest, mark)
	return found
}

// quoted reads the rest of a string whose opening quote has been taken.
func (d *decoder) quoted() string {
	escaped := false
	for i := 0; i < len(d.rest); i++ {
		switch d.rest[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			text := d.rest[:i]
			d.rest = d.rest[i+1:]
			if escaped {
				return d.unescape(text)
			}
			return text
		}
	}
	d.broken = true
	return ""
}

func (d *decoder) unescape(escaped string) (text string) {
	if json.Unmarshal([]byte(`"`+escaped+`"`), &text) != nil {
		d.broken = true
	}
	return text
}
