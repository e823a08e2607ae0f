package tieout

import (
	"context"
	"errors"
	"fmt"

	"github.com/tieout/tieout/internal/jobs/evidence/rejects"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/models"
)

// RejectGroup is the rejects of one model that have one reason and came in one batch.
type RejectGroup = rejects.Group

// RejectFilter says which rejects to show. Its zero value is all of them, without their lines.
type RejectFilter struct {
	Model, Batch string
	// Lines is how many original lines to give for each group.
	Lines int
}

// Rejects returns what the validated models rejected. It is a [Refusal] if they are out of date.
func (w *Warehouse) Rejects(ctx context.Context, f RejectFilter) (groups []RejectGroup, err error) {
	err = w.build(ctx, func(t *turn) (err error) {
		var only *models.Model
		if f.Model != "" {
			if only, err = t.project.Find(f.Model); err != nil {
				return err
			}
			if !only.ReadsSource() {
				return problem.New(fmt.Sprintf("%s reads no source, so it rejects nothing; `tieout reconcile` shows the rows that break its contract", only.Name))
			}
		}
		var batches []int
		if f.Batch != "" {
			named, err := t.ledger.Find(f.Batch)
			if err != nil {
				return err
			}
			for _, b := range named {
				batches = append(batches, b.Number)
			}
		}
		return t.readRejects(ctx, func(m *models.Model) bool { return only == nil || m == only }, func(r *rejects.Reader) (err error) {
			groups, err = r.Groups(ctx, batches, f.Lines)
			return err
		})
	})
	return groups, err
}

// readRejects opens the rejects of the chosen models, which must be up to date.
func (t *turn) readRejects(ctx context.Context, chosen func(*models.Model) bool, do func(*rejects.Reader) error) error {
	r, err := rejects.Open(ctx, t.candidate(), chosen)
	if err != nil {
		return err
	}
	return errors.Join(do(r), r.Close())
}
