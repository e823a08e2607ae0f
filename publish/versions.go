package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/models"
)

// Breaks lists what m would take from readers of the table as it was released.
func (released Model) Breaks(m *models.Model) []string {
	var breaks []string
	for _, was := range released.Columns {
		if now, ok := engine.Find(m.Columns, was.Name); !ok {
			breaks = append(breaks, fmt.Sprintf("column %s is removed", was.Name))
		} else if now.Type != was.Type {
			breaks = append(breaks, fmt.Sprintf("column %s changes from %s to %s", was.Name, was.Type, now.Type))
		}
	}
	if !slices.EqualFunc(slices.Sorted(slices.Values(released.Grain)), slices.Sorted(slices.Values(m.Grain)), strings.EqualFold) {
		breaks = append(breaks, fmt.Sprintf("the grain changes from [%s] to [%s]", strings.Join(released.Grain, ", "), strings.Join(m.Grain, ", ")))
	}
	return breaks
}

// CheckVersions refuses a published model that breaks the current release's contract and has no higher version.
func CheckVersions(ctx context.Context, store engine.Store, project *models.Project) error {
	current, err := store.Current(ctx)
	if current == 0 || err != nil {
		return err
	}
	receipt, err := ReadReceipt(ctx, store, current)
	if err != nil {
		return err
	}
	var problems problem.List
	for _, released := range receipt.Models {
		m := project.Model(released.Name)
		if m == nil || m.Layer != models.Published || m.Contract.Version > released.Version {
			continue
		}
		at := cmp.Or(m.Contract.Keys["version"], problem.Position{File: m.Path, Line: 1})
		if breaks := released.Breaks(m); len(breaks) > 0 {
			problems.Add(at, fmt.Sprintf("%s, which breaks readers of release %d; if that is meant, set `version: %d`",
				strings.Join(breaks, ", and "), current, released.Version+1))
		} else if m.Contract.Version < released.Version {
			problems.Add(at, fmt.Sprintf("release %d has version %d of this table, and a version cannot go down", current, released.Version))
		}
	}
	return problems.Err()
}
