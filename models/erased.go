package models

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/progress"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/table"
)

// Displaces reports whether one of the model's records can keep another from being published.
func (m *Model) Displaces() bool {
	picks := m.Contract.OnConflict.Policy != contracts.Refuse
	return m.ReadsSource() && m.hasKey() && (picks || len(m.Contract.Filters) > 0)
}

// ErasedVersions returns those of a batch's records that could displace another. The batch must open as the records that
// were taken out of it. Lookups are read from tables, and have no rows where those are not built.
func (p *Project) ErasedVersions(ctx context.Context, tables *table.Tables, m *Model, taken Batch, salt string) (_ []record.Version, err error) {
	session, err := tables.Engine.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	for _, name := range m.Inputs() {
		input := p.Model(name)
		rows := "select * from " + engine.NoRows(input.Columns)
		if t := tables.Built[name]; t != nil && slices.Equal(t.Columns, input.Columns) {
			rows = tables.Rows(name, 0)
		}
		if err := session.Define(ctx, name, rows); err != nil {
			return nil, err
		}
	}
	scan, _ := Scan(ctx, m.Source, []Batch{taken}, true, progress.Silent{})
	defer func() { err = errors.Join(err, scan.Close()) }()
	feed, err := session.Feed(ctx, scan, taken.Erased.Records)
	if err != nil {
		return nil, err
	}
	if err := m.DefineSource(ctx, tables.Engine, session, feed); err != nil {
		return nil, err
	}
	// What a record refers to may have been erased with it.
	conditions := slices.DeleteFunc(slices.Clone(m.Conditions), func(c table.Condition) bool { return c.Kind == table.Reference })
	versions, err := m.Contest().Versions(ctx, session, m.judged(m.SQL, m.Columns, conditions), salt)
	return versions[taken.Place], err
}

// erasedIn returns the versions that were erased from the batches of some parts.
// Under `overlap: once`, one that stands n times in a file counts only beyond the times that it stood in an earlier one.
func (j *job) erasedIn(parts []table.Part) (erased []table.ErasedVersion) {
	earlier := map[string]int{}
	for _, b := range (&table.Table{Parts: parts}).Batches() {
		times := map[string]int{}
		for _, v := range j.versionsIn(b) {
			times[v.Row]++
			if j.Source.Overlap == contracts.Once && v.Row != "" && times[v.Row] <= earlier[v.Row] {
				continue
			}
			erased = append(erased, table.ErasedVersion{Row: record.ID(b.Place, v.Position), Key: v.Key, Ranks: v.Ranks(j.Contest().Ranks())})
		}
		for row, n := range times {
			earlier[row] = max(earlier[row], n)
		}
	}
	return erased
}

// versionsIn returns the model's versions in a batch. A model that has left the project may be this one under its old name.
func (j *job) versionsIn(b table.Typed) (versions []record.Version) {
	for _, name := range slices.Sorted(maps.Keys(b.Erased.Versions)) {
		if name == j.Name || j.Project.Model(name) == nil {
			versions = append(versions, b.Erased.Versions[name]...)
		}
	}
	return versions
}
