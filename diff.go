package tieout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/change/diff"
	"github.com/tieout/tieout/internal/kit/words"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/publish"
)

type (
	// Diff is how two sets of published tables differ.
	Diff = diff.Report
	// DiffOptions say how much of that to show.
	DiffOptions = diff.Options
)

// DiffReleases compares two releases, where 0 is the current one. It takes no lock and reads nothing private.
func (w *Warehouse) DiffReleases(ctx context.Context, before, after int, o DiffOptions) (d Diff, err error) {
	releases, err := backend.Need[backend.Releases](w.backend, "diff")
	if err != nil {
		return d, err
	}
	err = w.openRelease(ctx, before, func(before int) error {
		return w.openRelease(ctx, after, func(after int) (err error) {
			d, err = w.diffReleases(ctx, releases, []int{before, after}, o)
			return err
		})
	})
	return d, err
}

func (w *Warehouse) diffReleases(ctx context.Context, releases backend.Releases, numbers []int, o DiffOptions) (d Diff, err error) {
	sides := make([]diff.Side, len(numbers))
	for i, number := range numbers {
		if sides[i], err = w.releaseSide(ctx, number); err != nil {
			return d, err
		}
	}
	err = releases.WithReleases(ctx, w.memory(), numbers, func(session engine.Session, opened []engine.Candidate) (err error) {
		sides[0].Rows, sides[1].Rows = opened[0], opened[1]
		d, err = diff.Compare(ctx, session, sides[0], sides[1], o)
		return err
	})
	return d, err
}

// DiffCandidate compares the current release with the candidate, as the last run left it.
func (w *Warehouse) DiffCandidate(ctx context.Context, o DiffOptions) (d Diff, err error) {
	if _, err := backend.Need[backend.Releases](w.backend, "diff"); err != nil {
		return d, err
	}
	const unbuilt = Refusal("there is no candidate to compare; `tieout land` and `tieout run` build one")
	if exists, err := store.CheckFormat(ctx, w.store); !exists {
		return d, cmp.Or[error](err, unbuilt)
	}
	err = w.build(ctx, func(t *turn) error {
		if t.state.Candidate == nil {
			return unbuilt
		}
		current, err := w.store.Current(ctx)
		if err == nil {
			d, err = t.diff(ctx, w, current, "the candidate", o)
		}
		return err
	})
	return d, err
}

func (w *Warehouse) releaseSide(ctx context.Context, number int) (diff.Side, error) {
	tables, err := publish.Released(ctx, w.store, number)
	if number == 0 {
		return diff.Side{Name: "no release"}, err
	}
	return diff.Side{Name: fmt.Sprintf("release %d", number), Tables: tables}, err
}

// diff compares a release of home, which t's engine can open, with t's candidate.
func (t *turn) diff(ctx context.Context, home *Warehouse, release int, name string, o DiffOptions) (d Diff, err error) {
	before, err := home.releaseSide(ctx, release)
	if err != nil {
		return d, err
	}
	if release != 0 {
		if before.Rows, err = t.engine.Release(ctx, release); err != nil {
			return d, err
		}
		defer before.Rows.Close()
	}
	tables, err := t.state.Open(ctx, t.engine)
	if err != nil {
		return d, err
	}
	defer tables.Close()
	session, err := tables.Session(ctx)
	if err != nil {
		return d, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if d, err = diff.Compare(ctx, session, before, diff.Built(name, t.project, tables), o); err != nil {
		return d, err
	}

	for _, p := range publish.Unversioned(release, before.Tables, t.project) {
		d.Blocks = append(d.Blocks, p.String())
	}
	var stale []string
	for _, step := range t.candidate().Stale() {
		stale = append(stale, step.Model)
	}
	for table := range t.state.Tables {
		if t.project.Model(table) == nil {
			stale = append(stale, table)
		}
	}
	if slices.Sort(stale); stale != nil {
		d.Notes = append(d.Notes, "the candidate is out of date in "+strings.Join(stale, ", ")+"; `tieout run` builds the latest edits and batches")
	}
	return d, t.noteBatches(ctx, &d, home, release)
}

// noteBatches says when the data differs too, lest the whole difference be put down to the models.
func (t *turn) noteBatches(ctx context.Context, d *Diff, home *Warehouse, release int) error {
	if release == 0 {
		return nil
	}
	receipt, err := publish.ReadReceipt(ctx, home.store, release)
	if err != nil {
		return err
	}
	built := map[int]bool{}
	for _, table := range t.state.Tables {
		for _, b := range table.Batches() {
			built[b.Batch] = true
		}
	}
	live, gone := map[int]bool{}, 0
	for _, source := range t.sources {
		for _, b := range t.ledger.Live(source) {
			live[b.Number] = true
		}
	}
	for _, b := range receipt.Batches {
		if !live[b.Number] && !built[b.Number] {
			gone++
		}
		delete(built, b.Number)
	}
	if gone > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("release %d has the data of %s that is no longer live", release, words.Count(gone, "batch")))
	}
	if len(built) > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("the difference includes the data of %s that release %d lacks", words.Count(len(built), "batch"), release))
	}
	return nil
}
