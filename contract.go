package tieout

import (
	"context"
	"errors"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/publish"
)

// Contracts returns the contracts that the project's files state for some
// models, or else for every published one. It needs no data.
func (w *Warehouse) Contracts(ctx context.Context, names ...string) (found []publish.Contract, err error) {
	t := &turn{Warehouse: w}
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.load(ctx); err != nil {
		return nil, err
	}
	_, released, err := w.released(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		for _, pair := range publish.Pairs(nil, publish.Proposed(t.project)) {
			names = append(names, pair.Name)
		}
	}
	for _, name := range names {
		// To a reader a bare name is the published table, even if a validated one shares it.
		m := t.project.Model(string(table.Published) + "." + strings.ToLower(name))
		if m == nil {
			if m, err = t.project.Find(name); err != nil {
				return nil, err
			}
		}
		found = append(found, publish.Describe(t.project, m, released))
	}
	if found == nil {
		return nil, problem.New("the project publishes no table; add a model under models/published/, or name a validated one")
	}
	return found, nil
}
