package change

import (
	"context"
	"errors"
	"strings"

	"github.com/tieout/tieout/internal/jobs/site"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/publish"
)

// Contracts returns the contracts that the project's files state for some models, or else for every published one.
func Contracts(ctx context.Context, w *site.Site, names ...string) (found []publish.Contract, err error) {
	call := &site.Call{Site: w}
	defer func() { err = errors.Join(err, call.Close()) }()
	if err := call.Load(ctx); err != nil {
		return nil, err
	}
	_, released, err := w.Standard(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		for _, pair := range publish.Pairs(nil, publish.Proposed(call.Project)) {
			names = append(names, pair.Name)
		}
	}
	for _, name := range names {
		// To a reader a bare name is the published table, even if a validated one shares it.
		m := call.Project.Model(string(table.Published) + "." + strings.ToLower(name))
		if m == nil {
			if m, err = call.Project.Find(name); err != nil {
				return nil, err
			}
		}
		found = append(found, publish.Describe(call.Project, m, released))
	}
	if found == nil {
		return nil, problem.New("the project publishes no table; add a model under models/published/, or name a validated one")
	}
	return found, nil
}
