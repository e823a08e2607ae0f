package export

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/engine"
)

// total is a figure that Postgres has to give for a table.
type total struct {
	expression string
	want       decimal.Decimal
}

// totals are a table's count, from the receipt, and the sum of each exact number.
type totals []total

// wideDecimal matches the types whose sum could pass DuckDB's 38 digits.
var wideDecimal = regexp.MustCompile(`^DECIMAL\((29|3\d),`)

func readTotals(ctx context.Context, reader engine.Reader, t Table) (totals, error) {
	all, sums, shifts := totals{{"count(*)", decimal.NewFromInt(t.Rows)}}, []string{"count(*)"}, []int32{0}
	for _, c := range t.Columns {
		scale, exact := c.Scale()
		if !exact {
			continue
		}
		value, shift := engine.Ident(c.Name), int32(0)
		all = append(all, total{expression: "sum(" + value + ")"})
		if wideDecimal.MatchString(c.Type) {
			value, shift = "replace("+value+"::varchar, '.', '')::bignum", -scale
		}
		sums, shifts = append(sums, "coalesce(sum("+value+")::varchar, '0')"), append(shifts, shift)
	}
	var row lastRow
	if err := reader.Print(ctx, "select "+strings.Join(sums, ", ")+" from "+t.relation(), &row); err != nil {
		return nil, err
	}
	for i := 1; i < len(all); i++ {
		sum, err := decimal.NewFromString(row[i].String)
		if err != nil {
			return nil, err
		}
		all[i].want = sum.Shift(shifts[i])
	}
	return all, nil
}

func (ts totals) compare(ctx context.Context, tx pgx.Tx, table string) error {
	expressions := make([]string, len(ts))
	for i, t := range ts {
		expressions[i] = "coalesce(" + t.expression + ", 0)::text"
	}
	var figures []string
	if err := tx.QueryRow(ctx, "select array["+strings.Join(expressions, ", ")+"] from "+table).Scan(&figures); err != nil {
		return err
	}
	for i, t := range ts {
		if got, err := decimal.NewFromString(figures[i]); err != nil || !got.Equal(t.want) {
			return fmt.Errorf("%s is %s in Postgres and %s in the release, so nothing was switched", t.expression, figures[i], t.want)
		}
	}
	return nil
}

type lastRow engine.Row

func (*lastRow) Columns([]engine.Column) error { return nil }

func (r *lastRow) Row(row engine.Row) error {
	*r = append((*r)[:0], row...)
	return nil
}
