package unittest

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/words"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/table"
)

// Reject is a rejected record. In one that a test expects, a zero field fits anything.
type Reject struct {
	Batch, Line int64
	Reason      string
}

func (r Reject) fits(got Reject) bool {
	return cmp.Or(r.Batch, got.Batch) == got.Batch && cmp.Or(r.Line, got.Line) == got.Line && strings.Contains(got.Reason, r.Reason)
}

func (r Reject) String() string {
	var place []string
	if r.Batch != 0 {
		place = append(place, fmt.Sprint("batch ", r.Batch))
	}
	if r.Line != 0 {
		place = append(place, fmt.Sprint("line ", r.Line))
	}
	return cmp.Or(strings.Join(place, ", "), "any record") + ": " + cmp.Or(r.Reason, "any reason")
}

// rejects returns those of every model in the test that reads a source.
func (t *Test) rejects(ctx context.Context, session engine.Session, tables *table.Tables) ([]Reject, error) {
	var all []Reject
	for _, m := range t.project.SourceModels() {
		result, err := session.Query(ctx, fmt.Sprintf("select _file, coalesce(_line, %s), _reason from (%s)", record.PositionOf, tables.Rejects(m.Name)))
		if err != nil {
			return nil, err
		}
		var some []Reject
		for _, r := range result.Rows {
			batch, _ := strconv.ParseInt(path.Base(r[0].String), 10, 64) // a test's files are named for their number
			some = append(some, Reject{batch, engine.Int(r[1]), r[2].String})
		}
		slices.SortFunc(some, func(a, b Reject) int { return cmp.Or(cmp.Compare(a.Batch, b.Batch), cmp.Compare(a.Line, b.Line)) })
		all = append(all, some...)
	}
	return all, nil
}

// compareRejects pairs as many as can be paired, so that a loose expectation does not take the reject that an exact one needs.
func compareRejects(want, got []Reject) []Failure {
	taker := map[int]int{}
	var pair func(w int, tried map[int]bool) bool
	pair = func(w int, tried map[int]bool) bool {
		for g := range got {
			if tried[g] || !want[w].fits(got[g]) {
				continue
			}
			tried[g] = true
			if other, taken := taker[g]; !taken || pair(other, tried) {
				taker[g] = w
				return true
			}
		}
		return false
	}
	var details []string
	for w := range want {
		if !pair(w, map[int]bool{}) {
			details = append(details, "expected  "+want[w].String())
		}
	}
	for g := range got {
		if _, taken := taker[g]; !taken {
			details = append(details, "got       "+got[g].String())
		}
	}
	if details == nil {
		return nil
	}
	return []Failure{{fmt.Sprintf("expected %s and got %d; these differ", words.Count(len(want), "reject"), len(got)), details}}
}
