package reconcile

import (
	"context"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/models"
)

// mostGroups is how many groups of a comparison are brought into Go, those that differ first.
const mostGroups = 1000

// measure is a figure that both sides of a tie must agree on.
type measure struct {
	check       Check
	subject     string
	there, here string // aggregates
	scale       int32
	// sum is set for a sum.
	sum models.Pair
}

// comparison adds both sides of a tie up, group by group.
type comparison struct {
	// there and here follow FROM, and end in their WHERE.
	there, here string
	by          []models.Pair
	measures    []measure
	// proved are groups there that were added up before, and that there leaves out.
	proved []string
	// instant is the engine's type for one.
	instant string
}

// group has the figures of one group, in the order of the measures. A side that lacks it has zeros.
type group struct {
	key       engine.Row
	want, got []decimal.Decimal
}

type compared struct {
	groups []group
	total  group
	// all counts the groups, and differing those where a measure disagrees.
	all       int64
	differing []int64
	// staged is the relation of all groups: the keys from k0, then want0 and got0 for the first measure, and so on.
	staged string
}

// keyType returns a type that holds the keys of both sides unchanged.
func (c comparison) keyType(p models.Pair) string {
	if p.Here.Type == p.ThereType.Type {
		return p.Here.Type
	}
	if _, exact := p.Here.Scale(); exact {
		return fmt.Sprintf("DECIMAL(38,%d)", p.Scale())
	}
	return c.instant
}

func (c comparison) keyNames() []string {
	names := make([]string, len(c.by))
	for i, pair := range c.by {
		names[i] = pair.Here.Name
	}
	return names
}

// sides returns the union of each side's groups. Both are cast to one type that
// is wide enough for either, so that the union rounds nothing.
func (c comparison) sides() string {
	var columns []engine.Column
	var there, here, groups []string
	for i, pair := range c.by {
		columns = append(columns, engine.Column{Name: fmt.Sprintf("k%d", i), Type: c.keyType(pair)})
		keyThere, keyHere := pair.There, engine.Ident(pair.Here.Name)
		if pair.Implied && pair.Here.Type == "VARCHAR" {
			keyThere, keyHere = currencyOf(pair.ThereType), currencyOf(pair.Here)
		}
		there, here, groups = append(there, keyThere), append(here, keyHere), append(groups, fmt.Sprint(i+1))
	}
	for i, m := range c.measures {
		columns = append(columns, engine.Column{Name: fmt.Sprintf("m%d", i), Type: fmt.Sprintf("DECIMAL(38,%d)", m.scale)})
		there, here = append(there, m.there), append(here, m.here)
	}
	groupBy := ""
	if len(groups) > 0 {
		groupBy = " group by " + strings.Join(groups, ", ")
	}
	side := func(isHere bool, query string) string {
		return fmt.Sprintf("select %t as is_here, %s from (%s) as side (%s)", isHere, engine.Casts(columns), query, engine.Idents(engine.Names(columns)))
	}
	sides := []string{
		side(false, "select "+strings.Join(there, ", ")+" from "+c.there+groupBy),
		side(true, "select "+strings.Join(here, ", ")+" from "+c.here+groupBy),
	}
	if len(c.proved) > 0 {
		sides = append(sides, side(false, "values "+strings.Join(c.proved, ", ")))
	}
	return strings.Join(sides, "\nunion all\n")
}

func (c comparison) run(ctx context.Context, session engine.Session) (compared, error) {
	var keys, figures, totals, differs []string
	for i := range c.by {
		keys = append(keys, fmt.Sprintf("k%d", i))
	}
	// With FILTER in place of CASE, DuckDB would hold a copy of every measure for each measure.
	for i := range c.measures {
		figures = append(figures, fmt.Sprintf(`
			coalesce(sum(case when not is_here then m%[1]d end), 0) as want%[1]d,
			coalesce(sum(case when is_here then m%[1]d end), 0) as got%[1]d`, i))
		totals = append(totals, fmt.Sprintf("sum(want%[1]d), sum(got%[1]d), count(case when want%[1]d <> got%[1]d then 1 end)", i))
		differs = append(differs, fmt.Sprintf("want%[1]d <> got%[1]d", i))
	}
	both, all, err := session.Stage(ctx, fmt.Sprintf("select %s from (%s) group by (%s)",
		strings.Join(append(keys, figures...), ", "), c.sides(), strings.Join(keys, ", ")))
	if err != nil {
		return compared{}, err
	}
	result := compared{all: all, staged: both}
	groups, err := session.Query(ctx, fmt.Sprintf("select * from %s order by %s limit %d",
		both, strings.Join(append([]string{"(" + strings.Join(differs, " or ") + ") desc"}, keys...), ", "), mostGroups))
	if err != nil {
		return result, err
	}
	for _, row := range groups.Rows {
		g := group{key: row[:len(keys)]}
		for i := len(keys); i < len(row); i += 2 {
			g.want, g.got = append(g.want, engine.Exact(row[i])), append(g.got, engine.Exact(row[i+1]))
		}
		result.groups = append(result.groups, g)
	}

	sums, err := session.Query(ctx, "select "+strings.Join(totals, ", ")+" from "+both)
	if err != nil {
		return result, err
	}
	for row := sums.Rows[0]; len(row) > 0; row = row[3:] {
		result.total.want, result.total.got = append(result.total.want, engine.Exact(row[0])), append(result.total.got, engine.Exact(row[1]))
		result.differing = append(result.differing, engine.Int(row[2]))
	}
	return result, nil
}

// literals returns the groups there as rows for comparison.proved.
func (c compared) literals() []string {
	rows := make([]string, len(c.groups))
	for i, g := range c.groups {
		var values []string
		for _, key := range g.key {
			values = append(values, "null")
			if key.Valid {
				values[len(values)-1] = engine.Literal(key.String)
			}
		}
		for _, want := range g.want {
			values = append(values, engine.Literal(want.String()))
		}
		rows[i] = "(" + strings.Join(values, ", ") + ")"
	}
	return rows
}
