package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/table"
)

// openCandidates opens the last candidate, and starts a new one if a published table will change.
//
// Deleted values stay in a database file. So the new one starts as a copy only
// while data is being added, and otherwise holds nothing but what is written now.
func (r *run) openCandidates(ctx context.Context, steps []Step, altered map[string]bool) error {
	kept := map[string]bool{}
	usable, changes, onlyAdds := r.State.Candidate != nil, r.State.Candidate == nil, true
	for name := range r.State.Tables {
		switch {
		case !table.IsPublished(name):
		case r.built[name] == nil:
			usable, changes, onlyAdds = usable && !altered[name], true, false
		default:
			kept[name] = true
		}
	}
	extended := false
	for _, step := range steps {
		if table.IsPublished(step.Model) && step.Action != Skip {
			delete(kept, step.Model)
			changes, onlyAdds = true, onlyAdds && step.onlyAdds
			extended = extended || step.Action == Incremental && r.appendsInPlace(r.Project.Model(step.Model))
		}
	}

	if usable {
		before, err := r.engine.Candidate(ctx, *r.State.Candidate)
		if err != nil {
			return err
		}
		r.before = before
	}
	if !changes {
		return nil
	}
	var from *engine.Part
	r.copied = usable && onlyAdds && (extended || len(kept) > 0)
	if r.copied {
		from = r.State.Candidate
	}
	draft, err := r.engine.Draft(ctx, from)
	if err != nil {
		return err
	}
	r.draft = draft
	if r.copied || len(kept) == 0 {
		return nil
	}
	return r.carryOver(ctx, slices.Sorted(maps.Keys(kept)))
}

func (r *run) carryOver(ctx context.Context, tables []string) (err error) {
	session, err := r.engine.Session(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	for _, name := range tables {
		query := "select * from " + r.before.Table(table.Short(name))
		// A table that was not selected may no longer have the columns of its model's order.
		if m, t := r.Project.Model(name), r.built[name]; m.Fingerprint == t.Fingerprint {
			query += orderBy(m, t.Rows)
		}
		if _, err := r.draft.Put(ctx, session, table.Short(name), query, r.built[name].Columns); err != nil {
			return fmt.Errorf("carry %s over: %w", name, err)
		}
	}
	return nil
}

func (r *run) closeCandidates() error {
	var err error
	if r.before != nil {
		err = r.before.Close()
	}
	if r.draft != nil {
		err = errors.Join(err, r.draft.Close())
	}
	return err
}
