package tieout

import (
	"context"

	"github.com/tieout/tieout/internal/jobs/change"
	"github.com/tieout/tieout/internal/jobs/change/diff"
	"github.com/tieout/tieout/internal/jobs/change/unittest"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
)

type (
	// Diff is how two sets of published tables differ.
	Diff = diff.Report
	// DiffOptions say how much of that to show.
	DiffOptions = diff.Options
	// Plan is what a build would do now. OK is false when a file, a version or one of Refusals would stop it.
	Plan = change.Plan
	// TestResult is how one unit test went.
	TestResult = unittest.Result
)

// Contracts returns the contracts that the project's files state for some
// models, or else for every published one. It needs no data.
func (w *Warehouse) Contracts(ctx context.Context, names ...string) ([]publish.Contract, error) {
	return change.Contracts(ctx, w.site, names...)
}

// DiffReleases compares two releases, where 0 is the current one. It takes no lock and reads nothing private.
func (w *Warehouse) DiffReleases(ctx context.Context, before, after int, o DiffOptions) (Diff, error) {
	return change.DiffReleases(ctx, w.site, before, after, o)
}

// DiffCandidate compares the current release with the candidate, as the last run left it.
func (w *Warehouse) DiffCandidate(ctx context.Context, o DiffOptions) (Diff, error) {
	return change.DiffCandidate(ctx, w.site, o)
}

// Plan says what a build would do to the selected models, and why. It takes no lock and writes nothing.
func (w *Warehouse) Plan(ctx context.Context, s models.Selection) (Plan, error) {
	return change.MakePlan(ctx, w.site, s)
}

// DiffProject builds the project in dir on this warehouse's live batches, in a scratch area that only
// this user can read, and compares the current release with the result. It holds the lock only while
// it copies, and changes nothing here.
func (w *Warehouse) DiffProject(ctx context.Context, dir string, o DiffOptions) (Diff, error) {
	return change.DiffProject(ctx, w.site, dir, o)
}

// Test runs the unit tests under tests/: all, or those whose name, file or model holds
// one of the patterns. It needs no warehouse. A test that fails is a result, not an error.
func (w *Warehouse) Test(ctx context.Context, patterns ...string) ([]TestResult, error) {
	return change.Test(ctx, w.site, patterns...)
}
