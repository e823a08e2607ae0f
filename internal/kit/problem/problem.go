// Package problem describes mistakes in a project. Each says where it is, what
// is wrong and what to do, and all of a project's mistakes are reported at once.
package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Position is a place in a project's files. Line counts from 1; 0 means the whole file.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is one mistake.
type Problem struct {
	Position
	Message string `json:"message"`
}

func (p Problem) String() string {
	if p.File == "" {
		return p.Message
	}
	return p.Position.String() + ": " + p.Message
}

// List is the error for a project or a request that is wrong.
type List []Problem

// New returns an error for a mistake that stands in no file, such as a wrong argument.
func New(message string) error {
	return List{{Message: message}}
}

// Add notes a mistake.
func (l *List) Add(at Position, message string) {
	*l = append(*l, Problem{at, message})
}

// Err returns the list in file order without repeats, or nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return List(slices.Compact(slices.SortedFunc(slices.Values(l), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})))
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Suggest ends a message about an unknown name: with the known name that was
// probably meant, or else with all of them.
func Suggest(name string, known []string) string {
	best, nearest := "", max(2, len(name)/3)+1
	for _, k := range known {
		if d := levenshtein.Distance(strings.ToLower(name), strings.ToLower(k), nil); d < nearest {
			best, nearest = k, d
		}
	}
	const listed = 20
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(known) == 0:
		return "there are none to choose from"
	case len(known) > listed:
		return fmt.Sprintf("choose from %s and %d more", strings.Join(known[:listed], ", "), len(known)-listed)
	}
	return "choose from " + strings.Join(known, ", ")
}
