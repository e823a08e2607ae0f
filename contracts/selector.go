package contracts

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
)

// selector is a source's match or ignore. It picks a record that passes all the tests of any one entry.
type selector [][]test

// test is passed by a record whose value under key fits one of the patterns.
type test struct {
	key      string
	patterns []string
	at       problem.Position
	slot     int
	// blank is true when the pattern "" also fits a cell that is empty, or that the row lacks.
	blank bool
}

func (s *selector) shape() yamlfile.Shape {
	return yamlfile.List((*[][]test)(s), func(tests *[]test) yamlfile.Shape {
		return yamlfile.Map(tests, func(t *test, key string) yamlfile.Shape {
			t.key = key
			return yamlfile.List(&t.patterns, yamlfile.Text).At(&t.at).Then(func() error { return atLeastOne(t.patterns, "value") })
		}).Then(func() error { return atLeastOne(*tests, "key, as in {type: [charge.*]}") })
	}).Then(func() error { return atLeastOne(*s, "entry") })
}

func (s selector) checkNames(fields []string, problems *problem.List) {
	for _, t := range slices.Concat(s...) {
		if !slices.Contains(fields, t.key) && parseAddress(t.key) == (address{}) {
			problems.Add(t.at, fmt.Sprintf("with header: false, %q must be a field or a cell's number; %s", t.key, problem.Suggest(t.key, fields)))
		}
	}
}

func (s selector) arrange(source *Source) {
	for _, tests := range s {
		for i := range tests {
			tests[i].slot = source.slotOf(tests[i].key)
			tests[i].blank = source.Format.Flat() && slices.Contains(tests[i].patterns, "")
		}
	}
}

func (s selector) describe(text []byte) []byte {
	for _, tests := range s {
		for _, t := range tests {
			text = fmt.Appendf(text, "%q%q", t.key, t.patterns)
		}
		text = append(text, ';')
	}
	return append(text, '\n')
}

// claim is what a source makes of a record before typing it.
type claim uint8

const (
	unclaimed claim = iota
	ignored
	taken
	disputed // a key that decides it came twice
)

// claim decides by the cells that a row has, whatever its width. There are none for JSON that cannot be parsed.
func (t *typist) claim(s *Source, record []byte, cells []cell) claim {
	if s.controlLines != nil && t.picks(s.controlLines, record, cells, ignored) == ignored {
		return ignored
	}
	if s.ignore != nil {
		verdict := t.picks(s.ignore, record, cells, ignored)
		if verdict != unclaimed {
			return verdict
		}
	}
	if s.match == nil {
		return taken
	}
	return t.picks(s.match, record, cells, taken)
}

func (t *typist) picks(s selector, record []byte, cells []cell, picked claim) claim {
	if cells == nil {
		return unclaimed
	}
entries:
	for _, tests := range s {
		for i := range tests {
			c := cells[tests[i].slot]
			if c.form == repeated {
				return disputed
			}
			if c.form <= null && tests[i].blank {
				continue
			}
			if c.form < jsonEscaped || !tests[i].passes(bytes.TrimSpace(unescape(record, c, &t.scratch))) {
				continue entries
			}
		}
		return picked
	}
	return unclaimed
}

func (t *test) passes(value []byte) bool {
	return slices.ContainsFunc(t.patterns, func(pattern string) bool { return fitsPattern(pattern, value) })
}

// fitsPattern lets * stand for any text, and \* for a star. Unlike path.Match, it treats no other character as special.
func fitsPattern(pattern string, value []byte) bool {
	p, v, star, resume := 0, 0, -1, 0
	for v < len(value) {
		escaped := strings.HasPrefix(pattern[p:], `\*`)
		switch {
		case escaped && value[v] == '*':
			p, v = p+2, v+1
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, v
			p++
		case !escaped && p < len(pattern) && pattern[p] == value[v]:
			p, v = p+1, v+1
		case star >= 0:
			resume++
			p, v = star+1, resume
		default:
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}
