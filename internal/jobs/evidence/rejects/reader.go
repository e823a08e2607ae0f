// Package rejects reads what a build rejected. It answers only from models that
// are up to date, so what it shows is what the next verdict will judge.
package rejects

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/reconcile"
)

// Reader reads the rejects of some models that read sources.
type Reader struct {
	reconcile.Candidate
	chosen  []*models.Model
	tables  *table.Tables
	session engine.Session
}

// Open returns a reader for the chosen models, and refuses if one is out of date. Close it afterwards.
func Open(ctx context.Context, c reconcile.Candidate, choose func(*models.Model) bool) (*Reader, error) {
	r := &Reader{Candidate: c, tables: &table.Tables{Engine: c.Engine, Built: c.State.Tables}}
	var names []string
	for _, m := range c.Project.SourceModels() {
		if choose(m) {
			r.chosen, names = append(r.chosen, m), append(names, m.Name)
		}
	}
	err := c.NeedCurrent(ctx, names)
	if err == nil {
		r.session, err = c.Engine.Session(ctx)
	}
	return r, err
}

// Close ends the reader's session.
func (r *Reader) Close() error { return r.session.Close() }

// Positions returns the rejects of some batches, by batch and by model.
func (r *Reader) Positions(ctx context.Context, batches []int) (map[int]map[string]land.Positions, error) {
	positions := map[int]map[string]land.Positions{}
	for _, m := range r.chosen {
		runs, err := r.runs(ctx, m, batches)
		if err != nil {
			return nil, fmt.Errorf("read the rejects of %s: %w", m.Name, err)
		}
		for c, more := range runs {
			if positions[c.batch] == nil {
				positions[c.batch] = map[string]land.Positions{}
			}
			positions[c.batch][m.Name] = land.Merge(positions[c.batch][m.Name], more)
		}
	}
	return positions, nil
}

// runs returns the positions of a model's rejects in some batches.
func (r *Reader) runs(ctx context.Context, m *models.Model, batches []int) (map[cause]land.Positions, error) {
	// Along a run, a record's id less its rank stays the same.
	result, err := r.session.Query(ctx, fmt.Sprintf(`
		select _batch, _reason, min(%[1]s), max(%[1]s)
		from (
			select _batch, _reason, _row, _row - dense_rank() over (partition by _batch, _reason order by _row) as run from %s
		) as ranked
		group by _batch, _reason, run`, record.PositionOf, r.of(m, batches)))
	runs := map[cause]land.Positions{}
	for _, row := range result.Rows {
		c := cause{int(engine.Int(row[0])), row[1].String}
		runs[c] = append(runs[c], [2]int64{engine.Int(row[2]), engine.Int(row[3])})
	}
	return runs, err
}

// of returns what follows FROM in a query on a model's rejects in some batches.
func (r *Reader) of(m *models.Model, batches []int) string {
	var numbers []string
	for _, batch := range slices.Compact(slices.Sorted(slices.Values(batches))) {
		numbers = append(numbers, strconv.Itoa(batch))
	}
	return fmt.Sprintf("(%s) as r where _batch in (%s)", r.tables.Rejects(m.Name), strings.Join(numbers, ", "))
}
