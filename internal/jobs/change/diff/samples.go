package diff

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// Kind is what happened to a row.
type Kind string

// The kinds.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
)

// Sample is a row that differs, on the sides that have it.
type Sample struct {
	Kind   Kind   `json:"kind"`
	Before Values `json:"before,omitempty"`
	After  Values `json:"after,omitempty"`
}

// Values is a row as exact text by column, with nil for null.
type Values map[string]*string

// collector is an [engine.Printer] that keeps its rows.
type collector struct {
	columns []engine.Column
	rows    []Values
}

func (c *collector) Columns(columns []engine.Column) error {
	c.columns = columns
	return nil
}

func (c *collector) Row(row engine.Row) error {
	values := Values{}
	for i, value := range row {
		values[c.columns[i].Name] = nil
		if value.Valid {
			values[c.columns[i].Name] = &value.String
		}
	}
	c.rows = append(c.rows, values)
	return nil
}

// sample lists the first rows of each kind, given a relation with the _kind and the key of each row that differs.
func (c *comparison) sample(ctx context.Context, differing string, key []shared) error {
	var order []string
	on := [2]string{"true", "true"}
	for i, k := range key {
		order = append(order, fmt.Sprintf("_key%d", i))
		for side := range on {
			on[side] += fmt.Sprintf(" and _key%d is not distinct from %s", i, k.values[side])
		}
	}
	orderBy := cmp.Or(strings.Join(order, ", "), "_kind")
	counts := map[Kind]int64{Changed: c.Changed, Added: c.Added, Removed: c.Removed}
	for _, kind := range []Kind{Changed, Added, Removed} {
		if counts[kind] == 0 {
			continue
		}
		first := fmt.Sprintf("(select * from %s where _kind = '%s' order by %s limit %d) as _first", differing, kind, orderBy, c.Options.Samples)
		if err := c.fetch(ctx, kind, func(side int) string {
			alias := []string{"_before", "_after"}[side]
			return fmt.Sprintf("select %s.* from %s as %[1]s join %[3]s on %s order by %s", alias, c.sides[side].relation, first, on[side], orderBy)
		}); err != nil {
			return err
		}
	}
	return nil
}

// sampleAll is for sides that have nothing in common.
func (c *comparison) sampleAll(ctx context.Context) error {
	for side, kind := range []Kind{Removed, Added} {
		h := c.sides[side]
		if h.relation == "" {
			continue
		}
		var order []string
		for _, name := range h.Grain {
			if _, built := engine.Find(h.Columns, name); built {
				order = append(order, engine.Ident(name))
			}
		}
		if err := c.fetch(ctx, kind, func(int) string {
			return "select * from " + h.relation + " order by " + cmp.Or(strings.Join(order, ", "), "all")
		}); err != nil {
			return err
		}
	}
	return nil
}

// fetch adds the samples of a kind. For changed rows, both sides' queries give the same keys in the same order.
func (c *comparison) fetch(ctx context.Context, kind Kind, query func(side int) string) error {
	var got [2]collector
	for side, absent := range []Kind{Added, Removed} {
		if kind == absent || c.Options.Samples == 0 {
			continue
		}
		if err := c.session.Print(ctx, fmt.Sprintf("%s limit %d", query(side), c.Options.Samples), &got[side]); err != nil {
			return err
		}
	}
	for i := range max(len(got[before].rows), len(got[after].rows)) {
		sample := Sample{Kind: kind}
		if i < len(got[before].rows) {
			sample.Before = got[before].rows[i]
		}
		if i < len(got[after].rows) {
			sample.After = got[after].rows[i]
		}
		c.Samples = append(c.Samples, sample)
	}
	return nil
}
