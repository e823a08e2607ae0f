package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/tieout/tieout/internal/kit/problem"
)

// NeedCurrent refuses unless these tables are as a build would leave them now.
func (c Candidate) NeedCurrent(ctx context.Context, tables []string) error {
	refuse := func(table, why string) error {
		return problem.Refusal(fmt.Sprintf("%s is out of date (%s); run `tieout run` first", table, why))
	}
	for _, step := range c.Stale() {
		if slices.Contains(tables, step.Model) {
			return refuse(step.Model, step.Why)
		}
	}
	altered, err := c.State.Altered(ctx, c.Engine)
	if i := slices.IndexFunc(tables, func(table string) bool { return altered[table] }); i >= 0 {
		return refuse(tables[i], "its stored rows were changed")
	}
	return err
}
