package models

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/table"
)

// A published table that works row by row is kept in its order up to sortedRows. DuckDB sorts
// about 120,000 rows at a time in memory, so with more than wideColumns that is sortedWideRows.
const (
	sortedRows     = 1_000_000
	sortedWideRows = 10_000
	wideColumns    = 100
)

func (m *Model) isRowByRow() bool { return m.Syntax.Additive != nil && m.Syntax.Additive.Merges == nil }

func (m *Model) staysUnsorted(rows int64) bool {
	wide := len(m.Columns) > wideColumns
	return m.isRowByRow() && (rows > sortedRows || wide && rows > sortedWideRows)
}

// orderBy keeps a published table in its order, so that it reads the same every
// time, unless it has about so many rows that it is cheaper to add to.
func orderBy(m *Model, rows int64) string {
	if m.Order == "" || m.staysUnsorted(rows) {
		return ""
	}
	return " order by " + m.Order
}

func (r *run) appendsInPlace(m *Model) bool {
	return m.staysUnsorted(r.State.Tables[m.Name].Rows)
}

// buildDerived builds a model that reads other models. An incremental step runs
// the query on its input's new rows alone, and adds the result to what was there.
func (j *job) buildDerived(ctx context.Context) error {
	query := "select " + engine.Casts(j.Columns) + " from " + engine.Bracket(j.SQL)
	if j.step.Action == Incremental {
		input := j.Syntax.Additive.Table
		if err := j.session.Define(ctx, input, j.tables.Rows(input, j.prior.Inputs[input].Parts)); err != nil {
			return err
		}
		switch {
		case j.Layer == table.Validated && j.isRowByRow():
			j.table.Parts = slices.Clone(j.prior.Parts)
		case j.Layer == table.Published && j.copied && j.appendsInPlace(j.Model):
			rows, err := j.draft.Append(ctx, j.session, table.Short(j.Name), query, j.Columns)
			j.table.Rows = j.prior.Rows + rows
			return err
		default:
			query = j.merged(query)
		}
	}

	if j.Layer == table.Validated {
		part, err := j.session.Store(ctx, query, j.Columns)
		j.table.Parts = append(j.table.Parts, table.Part{Rows: part})
		return err
	}
	var size int64
	if j.isRowByRow() {
		size = j.tables.Built[j.Syntax.Additive.Table].Rows
	}
	var err error
	j.table.Rows, err = j.draft.Put(ctx, j.session, table.Short(j.Name), query+orderBy(j.Model, size), j.Columns)
	return err
}

// merged returns the query for the table as it was together with the result over new rows.
func (j *job) merged(added string) string {
	earlier := table.Tables{Engine: j.engine, Built: j.State.Tables, Candidate: j.before}
	both := engine.Bracket(earlier.Rows(j.Name, 0) + " union all " + added)
	if j.isRowByRow() {
		return "select * from " + both
	}
	var values, groups []string
	for i, merge := range j.Syntax.Additive.Merges {
		name := engine.Ident(j.Columns[i].Name)
		if merge == engine.Group {
			values, groups = append(values, name), append(groups, name)
		} else {
			values = append(values, fmt.Sprintf("cast(%s(%s) as %s) as %[2]s", merge, name, j.Columns[i].Type))
		}
	}
	return fmt.Sprintf("select %s from %s group by (%s)", strings.Join(values, ", "), both, strings.Join(groups, ", "))
}
