package trino

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

const swapFile = "private/swap.json"

// swap records the last move of the pointer. The views may name the tables of both its releases.
type swap struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Views are all that it may have written.
	Views []string `json:"views"`
	// Done is true once the views have the shape of the release that is current.
	Done bool `json:"done"`
}

// edition is a release's tables. Release 0 has none.
type edition struct {
	number int
	tables manifest
}

func (s *Store) edition(ctx context.Context, number int) (edition, error) {
	e := edition{number: number}
	_, err := engine.Load(ctx, s, heldFile(number), &e.tables)
	return e, err
}

// Point implements [engine.Store]. Trino has no transaction over several tables, so each view
// is first taught both releases, and then one statement moves the pointer that they all read.
func (s *Store) Point(ctx context.Context, number int) error {
	if err := s.makeHome(ctx); err != nil {
		return err
	}
	current, err := s.Current(ctx)
	if err != nil {
		return err
	}
	from, err := s.edition(ctx, current)
	if err != nil {
		return err
	}
	to, err := s.edition(ctx, number)
	if err != nil {
		return err
	}
	record := swap{From: current, To: number, Views: slices.Concat(slices.Collect(maps.Keys(from.tables)), slices.Collect(maps.Keys(to.tables)))}
	slices.Sort(record.Views)
	record.Views = slices.Compact(record.Views)
	if err := engine.Save(ctx, s, swapFile, record); err != nil {
		return err
	}

	var reshaped []string
	for _, name := range record.Views {
		shape, other := from, to
		if _, existed := from.tables[name]; !existed {
			shape, other = to, from
		} else if !slices.Equal(from.tables[name].Columns, to.tables[name].Columns) {
			reshaped = append(reshaped, name)
		}
		if err := s.show(ctx, name, shape, other); err != nil {
			return err
		}
	}
	if err := s.change(ctx, "create or replace view "+s.pointerTo(number)); err != nil {
		return err
	}
	// Readers have the new release now, so an interrupt no longer stops this.
	return s.finish(context.WithoutCancel(ctx), record, reshaped, to, from)
}

// mend shapes every view of a swap for the release that is current, and for that alone.
func (s *Store) mend(ctx context.Context, record swap) error {
	current, err := s.Current(ctx)
	if err != nil {
		return err
	}
	shown, err := s.edition(ctx, current)
	if err != nil {
		return err
	}
	return s.finish(ctx, swap{From: current, To: current, Views: record.Views}, record.Views, shown, edition{})
}

func (s *Store) finish(ctx context.Context, record swap, views []string, shape, other edition) error {
	for _, name := range views {
		if err := s.show(ctx, name, shape, other); err != nil {
			return err
		}
	}
	record.Done = true
	return engine.Save(ctx, s, swapFile, record)
}

// show gives a view the columns that its table has in one release, and the rows of
// that release or another, whichever is current. Rather than answer for a release
// that it does not know, or for a column that the release lacks, the view fails.
func (s *Store) show(ctx context.Context, name string, shape, other edition) error {
	view := s.public() + "." + engine.Ident(name)
	if _, exists := shape.tables[name]; !exists {
		return s.change(ctx, "drop view if exists "+view)
	}
	var known, branches []string
	for _, e := range []edition{shape, other} {
		table, exists := e.tables[name]
		if !exists || slices.Contains(known, strconv.Itoa(e.number)) {
			continue
		}
		var values []string
		for _, c := range shape.tables[name].Columns {
			value := engine.Ident(c.Name)
			if there, _ := engine.Find(table.Columns, c.Name); there.Type != c.Type {
				value = fmt.Sprintf("(select if(release = %d, cast(fail(%s) as %s)) from shown) as %s", e.number,
					engine.Literal(fmt.Sprintf("column %s of %s is changing with a release; run the query again", c.Name, name)), c.Type, value)
			}
			values = append(values, value)
		}
		known = append(known, strconv.Itoa(e.number))
		branches = append(branches, fmt.Sprintf("select %s from %s where (select release from shown) = %d", strings.Join(values, ", "), s.table(table.Part), e.number))
	}
	return s.change(ctx, fmt.Sprintf(`
		create or replace view %s security definer as
		with shown as (select if(release in (%s), release, cast(fail(%s) as integer)) as release from %s)
		%s`, view, strings.Join(known, ", "), engine.Literal(name+" is changing with a release; run the query again"), s.pointer(), strings.Join(branches, "\nunion all\n")))
}
