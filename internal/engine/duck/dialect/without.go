package dialect

import (
	"context"
	"slices"

	"github.com/tieout/tieout/internal/engine"
)

// CanonicalWithout implements [engine.Trimmer].
func (d *Dialect) CanonicalWithout(ctx context.Context, query string, columns []string) (string, error) {
	isGone := func(name string) bool {
		return slices.ContainsFunc(columns, func(column string) bool { return fold(column) == fold(name) })
	}
	namesGone := func(item *node) bool {
		return item.find(func(n *node) bool { return n.str("type") == "COLUMN_REF" && isGone(last(n.names("column_names"))) }) != nil
	}
	trim := func(n *node) {
		switch n.key {
		case "select_list":
			n.kids = slices.DeleteFunc(n.kids, namesGone)
		case "exclude_list":
			n.kids = slices.DeleteFunc(n.kids, func(name *node) bool { return isGone(name.text) })
		}
	}
	// DuckDB leaves an empty list out.
	tidy := func(n *node) {
		n.kids = slices.DeleteFunc(n.kids, func(kid *node) bool { return kid.key == "exclude_list" && len(kid.kids) == 0 })
	}
	syntax, err := d.syntax(ctx, query, func(ctx context.Context, text string) (parsed, error) {
		p, err := d.parseQuery(ctx, text)
		p.root.each(trim)
		p.root.each(tidy)
		return p, err
	})
	return syntax.Canonical, err
}

var _ engine.Trimmer = (*Dialect)(nil)
