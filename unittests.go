package tieout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/change/unittest"
	"github.com/tieout/tieout/internal/jobs/replay/scratch"
	"github.com/tieout/tieout/internal/kit/problem"
)

// TestResult is how one unit test went.
type TestResult = unittest.Result

// Test runs the unit tests under tests/: all, or those whose name, file or model holds
// one of the patterns. It needs no warehouse. A test that fails is a result, not an error.
func (w *Warehouse) Test(ctx context.Context, patterns ...string) (_ []TestResult, err error) {
	aside, err := backend.Need[backend.Scratch](w.backend, "test")
	if err != nil {
		return nil, err
	}
	area, err := w.openScratch(ctx, aside, w.dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, area.Close()) }()
	tests, err := unittest.Load(os.DirFS(w.dir), area.Project)
	if err != nil {
		return nil, err
	}
	selects := func(pattern string, t *unittest.Test) bool {
		return strings.Contains(strings.ToLower(t.Name+"\n"+t.At.File+"\n"+t.Model.Name), strings.ToLower(pattern))
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(tests, func(t *unittest.Test) bool { return selects(pattern, t) }) {
			return nil, problem.New(fmt.Sprintf("no test has %q in its name, file or model; `tieout test` runs them all", pattern))
		}
	}
	tests = slices.DeleteFunc(tests, func(t *unittest.Test) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return selects(pattern, t) })
	})
	t := &turn{Warehouse: w, project: area.Project}
	if err := cmp.Or(t.project.CheckDays(), t.readAsOf()); err != nil {
		return nil, err
	}
	return unittest.Run(ctx, area, tests, t.clock())
}

// openScratch loads the project in dir into a warehouse that is thrown away.
func (w *Warehouse) openScratch(ctx context.Context, aside backend.Scratch, dir string) (*scratch.Area, error) {
	files, err := (&turn{Warehouse: &Warehouse{dir: dir}}).readProject()
	if err != nil {
		return nil, err
	}
	return scratch.Open(ctx, aside, "", files, w.memory())
}
