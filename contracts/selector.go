package contracts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
	"github.com/tieout/tieout/internal/record"
)

// Selector is a source's match or ignore. It picks a record that passes all the tests of any one entry.
type Selector [][]Test

// Test is passed by a record whose value under key fits one of the patterns.
type Test struct {
	key      string
	patterns []string
	at       problem.Position
	Slot     int
	// Blank is true when the pattern "" also fits a cell that is empty, or that the row lacks.
	Blank bool
}

func (s *Selector) shape() yamlfile.Shape {
	return yamlfile.List((*[][]Test)(s), func(tests *[]Test) yamlfile.Shape {
		return yamlfile.Map(tests, func(t *Test, key string) yamlfile.Shape {
			t.key = key
			return yamlfile.List(&t.patterns, yamlfile.Text).At(&t.at).Then(func() error { return atLeastOne(t.patterns, "value") })
		}).Then(func() error { return atLeastOne(*tests, "key, as in {type: [charge.*]}") })
	}).Then(func() error { return atLeastOne(*s, "entry") })
}

func (s Selector) checkNames(fields []string, problems *problem.List) {
	for _, t := range slices.Concat(s...) {
		if !slices.Contains(fields, t.key) && record.ParseAddress(t.key) == (record.Address{}) {
			problems.Add(t.at, fmt.Sprintf("with header: false, %q must be a field or a cell's number; %s", t.key, problem.Suggest(t.key, fields)))
		}
	}
}

func (s Selector) arrange(source *Source) {
	for _, tests := range s {
		for i := range tests {
			tests[i].Slot = source.slotOf(tests[i].key)
			tests[i].Blank = source.Format.Flat() && slices.Contains(tests[i].patterns, "")
		}
	}
}

func (s Selector) describe(text []byte) []byte {
	for _, tests := range s {
		for _, t := range tests {
			text = fmt.Appendf(text, "%q%q", t.key, t.patterns)
		}
		text = append(text, ';')
	}
	return append(text, '\n')
}

// Passes reports whether a value fits one of the patterns.
func (t *Test) Passes(value []byte) bool {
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

// Example returns a text that fits the same pattern as a value does, and tells nothing more of it.
func (t *Test) Example(value []byte) string {
	i := slices.IndexFunc(t.patterns, func(pattern string) bool { return fitsPattern(pattern, value) })
	if len(value) == 0 || i < 0 {
		return ""
	}
	return strings.ReplaceAll(t.patterns[i], `\*`, "*")
}
