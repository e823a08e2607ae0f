// Package rejects reads what a build rejected. It answers only from models that
// are up to date, so what it shows is what the next verdict will judge.
package rejects

import (
	"context"
	"fmt"
	"slices"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/reconcile"
)

// Reader reads the rejects of some models that read sources.
type Reader struct {
	reconcile.Candidate
	chosen  []*models.Model
	tables  *models.Tables
	session engine.Session
}

// Open returns a reader for the chosen models, and refuses if one is out of date. Close it afterwards.
func Open(ctx context.Context, c reconcile.Candidate, choose func(*models.Model) bool) (*Reader, error) {
	altered, err := c.State.Altered(ctx, c.Engine)
	if err != nil {
		return nil, err
	}
	r := &Reader{Candidate: c, tables: &models.Tables{Engine: c.Engine, Built: c.State.Tables}}
	stale := c.Stale()
	for _, m := range c.Project.Models {
		if m.Source == nil || !choose(m) {
			continue
		}
		if i := slices.IndexFunc(stale, func(s models.Step) bool { return s.Model == m.Name }); i >= 0 {
			return nil, outOfDate(m, stale[i].Why)
		}
		if altered[m.Name] {
			return nil, outOfDate(m, "its stored rows were changed")
		}
		r.chosen = append(r.chosen, m)
	}
	r.session, err = c.Engine.Session(ctx)
	return r, err
}

func outOfDate(m *models.Model, why string) error {
	return problem.Refusal(fmt.Sprintf("%s is out of date (%s), so its rejects are not known; run `tieout run --layer validated` first", m.Name, why))
}

// Close ends the reader's session.
func (r *Reader) Close() error { return r.session.Close() }

// Positions returns a batch's rejects by model.
func (r *Reader) Positions(ctx context.Context, batch int) (map[string]land.Positions, error) {
	positions := map[string]land.Positions{}
	for _, m := range r.chosen {
		// Along a run of positions, a position less its rank stays the same.
		result, err := r.session.Query(ctx, fmt.Sprintf(`
			select min(place), max(place)
			from (
				select place, place - dense_rank() over (order by place) as run
				from (select %s as place from (%s) as r where _batch = %d) as places
			) as ranked
			group by run`, models.PositionOf, r.tables.Rejects(m.Name), batch))
		if err != nil {
			return nil, fmt.Errorf("read the rejects of %s: %w", m.Name, err)
		}
		var runs land.Positions
		for _, row := range result.Rows {
			runs = append(runs, [2]int64{engine.Int(row[0]), engine.Int(row[1])})
		}
		if len(runs) > 0 {
			positions[m.Name] = land.Merge(runs)
		}
	}
	return positions, nil
}
