package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// shared is a column that both sides have, with the SQL on each side under which equal values are equal.
type shared struct {
	name   string
	values [2]string
}

// shared compares a retyped column as text, since a cast to a common type could round or fail.
func (c *comparison) shared() (columns []shared) {
	for _, now := range c.sides[after].Columns {
		was, ok := engine.Find(c.sides[before].Columns, now.Name)
		if !ok {
			continue
		}
		column := shared{name: now.Name}
		_, wasExact := was.Scale()
		_, nowExact := now.Scale()
		for side, typed := range []engine.Column{was, now} {
			value := []string{"_before.", "_after."}[side] + engine.Ident(typed.Name)
			switch {
			case was.Type == now.Type:
			case wasExact && nowExact:
				// 1.50 is 1.500, and DuckDB writes .50 for a type with no digits before the point.
				value = `regexp_replace(regexp_replace(` + value + `::varchar, '^(-?)\.', '\10.'), '\.0*$|(\.\d*[1-9])0*$', '\1')`
			default:
				value += "::varchar"
			}
			column.values[side] = value
		}
		columns = append(columns, column)
	}
	return columns
}

func (c *comparison) compareRows(ctx context.Context) error {
	columns, grain := c.shared(), c.sides[after].Grain
	if len(columns) == 0 {
		c.Added, c.Removed = c.RowsAfter, c.RowsBefore
		return c.sampleAll(ctx)
	}
	key := slices.DeleteFunc(slices.Clone(columns), func(s shared) bool { return !slices.Contains(grain, s.name) })
	if !c.pair.SameGrain() || len(key) != len(grain) {
		c.Unmatched = "the grain changed"
		return c.compareWhole(ctx, columns)
	}
	return c.compareByKey(ctx, key, columns)
}

// compareByKey joins the sides once, and keeps only the key of each row that differs and the columns in which it does.
func (c *comparison) compareByKey(ctx context.Context, key, columns []shared) error {
	kept, on, differs := []string{}, []string{"true"}, []string{"_before._there is null", "_after._there is null"}
	counts := []string{"count(*) filter (_kind = 'added')", "count(*) filter (_kind = 'removed')", "count(*) filter (_kind = 'changed')"}
	for i, k := range key {
		kept = append(kept, fmt.Sprintf("coalesce(%s, %s) as _key%d", k.values[before], k.values[after], i))
		on = append(on, k.values[before]+" is not distinct from "+k.values[after])
	}
	compared := slices.DeleteFunc(slices.Clone(columns), func(s shared) bool { return slices.Contains(key, s) })
	for i, column := range compared {
		differs = append(differs, "("+column.values[before]+" is distinct from "+column.values[after]+")")
		kept = append(kept, fmt.Sprintf("%s as _differs%d", differs[len(differs)-1], i))
		counts = append(counts, fmt.Sprintf("count(*) filter (_kind = 'changed' and _differs%d)", i))
	}
	kept = append(kept, "case when _before._there is null then 'added' when _after._there is null then 'removed' else 'changed' end as _kind")
	differing, _, err := c.session.Stage(ctx, fmt.Sprintf(`
		select %s
		from (select *, true as _there from %s) as _before
		full join (select *, true as _there from %s) as _after on %s
		where %s`,
		strings.Join(kept, ", "), c.sides[before].relation, c.sides[after].relation, strings.Join(on, " and "), strings.Join(differs, " or ")))
	if err != nil {
		return err
	}
	result, err := c.session.Query(ctx, "select "+strings.Join(counts, ", ")+" from "+differing)
	if err != nil {
		return err
	}
	figures := result.Rows[0]
	added, removed, changed := engine.Int(figures[0]), engine.Int(figures[1]), engine.Int(figures[2])
	// Keys that match one to one leave as many rows on each side. A candidate's need not: it may have failed to reconcile.
	if c.RowsBefore-removed != c.RowsAfter-added {
		c.Unmatched = "the grain is not unique"
		return c.compareWhole(ctx, columns)
	}
	c.Added, c.Removed, c.Changed = added, removed, changed
	for i, column := range compared {
		if rows := engine.Int(figures[3+i]); rows > 0 {
			c.Columns = append(c.Columns, ColumnChange{column.name, rows})
		}
	}
	return c.sample(ctx, differing, key)
}

// compareWhole counts how often each row stands on each side.
func (c *comparison) compareWhole(ctx context.Context, columns []shared) error {
	differing, _, err := c.session.Stage(ctx, fmt.Sprintf(`
		select * exclude (_side), abs(sum(_side)) as _rows, if(sum(_side) > 0, 'added', 'removed') as _kind
		from (select %s, -1 as _side from %s as _before union all select %s, 1 from %s as _after)
		group by all having sum(_side) <> 0`,
		keyList(columns, before), c.sides[before].relation, keyList(columns, after), c.sides[after].relation))
	if err != nil {
		return err
	}
	result, err := c.session.Query(ctx, "select sum(_rows) filter (_kind = 'added'), sum(_rows) filter (_kind = 'removed') from "+differing)
	if err != nil {
		return err
	}
	c.Added, c.Removed = engine.Int(result.Rows[0][0]), engine.Int(result.Rows[0][1])
	return c.sample(ctx, differing, columns)
}

func keyList(key []shared, side int) string {
	values := make([]string, len(key))
	for i, k := range key {
		values[i] = fmt.Sprintf("%s as _key%d", k.values[side], i)
	}
	return cmp.Or(strings.Join(values, ", "), "1")
}
