package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/printer"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/reconcile"
)

const mostGroups = 1000

// Total is the sum of a column on each side. It is empty on a side where the column is not there, or is no exact number.
type Total struct {
	Column string `json:"column"`
	// Group is such as currency=EUR, or empty for all rows.
	Group  string `json:"group,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Difference is After less Before.
	Difference string `json:"difference"`
}

// isAmount holds for decimals, and for the integers that a model reconciles as sums, such as cents.
func (h half) isAmount(name string) bool {
	column, _ := engine.Find(h.Columns, name)
	return column.IsDecimal() || slices.ContainsFunc(h.Ties, func(tie reconcile.Tie) bool {
		return slices.ContainsFunc(tie.Figures, func(f reconcile.Figure) bool { return f.Check == reconcile.Sum && f.Subject == column.Name })
	})
}

func (h half) scale(name string) (int32, bool) {
	column, _ := engine.Find(h.Columns, name)
	return column.Scale()
}

// total counts the rows and adds up the amounts.
func (c *comparison) total(ctx context.Context) error {
	amounts := slices.DeleteFunc(engine.Names(c.shown), func(name string) bool { return !c.sides[before].isAmount(name) && !c.sides[after].isAmount(name) })
	by := cmp.Or(c.Options.By, c.sides[after].Currency, c.sides[before].Currency)
	for _, h := range c.sides {
		if _, has := engine.Find(h.Columns, by); !has && h.relation != "" || len(amounts) == 0 {
			by = ""
		}
	}
	var sums [2]map[string][]decimal.Decimal
	var err error
	if c.RowsBefore, sums[before], err = c.sides[before].sum(ctx, c.session, amounts, by); err != nil {
		return err
	}
	if c.RowsAfter, sums[after], err = c.sides[after].sum(ctx, c.session, amounts, by); err != nil {
		return err
	}

	groups := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(sums[before])), maps.Keys(sums[after])))))
	for i, name := range amounts {
		for _, group := range groups {
			var values [2]decimal.Decimal
			var texts [2]string
			var finest int32
			for side, h := range c.sides {
				if found := sums[side][group]; found != nil {
					values[side] = found[i]
				}
				if scale, exact := h.scale(name); exact {
					texts[side], finest = values[side].StringFixed(scale), max(finest, scale)
				}
			}
			total := Total{name, group, texts[before], texts[after], values[after].Sub(values[before]).StringFixed(finest)}
			if c.Options.By == "" && len(groups) == 1 {
				total.Group = "" // one currency needs no name
			}
			c.Totals = append(c.Totals, total)
		}
	}
	return nil
}

// sum returns the number of rows, and for each group the sums of the amounts.
func (h half) sum(ctx context.Context, session engine.Session, amounts []string, by string) (rows int64, sums map[string][]decimal.Decimal, err error) {
	if h.relation == "" {
		return 0, nil, nil
	}
	values, grouping := []string{"null", "count(*)"}, ""
	if by != "" {
		values[0], grouping = engine.Ident(by), fmt.Sprintf("group by 1 limit %d", mostGroups+1)
	}
	for _, name := range amounts {
		if _, exact := h.scale(name); exact {
			values = append(values, "coalesce(sum("+engine.Ident(name)+"), 0)")
		} else {
			values = append(values, "0")
		}
	}
	result, err := session.Query(ctx, fmt.Sprintf("select %s from %s %s", strings.Join(values, ", "), h.relation, grouping))
	if err != nil {
		return 0, nil, err
	}
	if len(result.Rows) > mostGroups {
		return 0, nil, problem.New(fmt.Sprintf("%s has over %d values; split totals by a column with fewer", by, mostGroups))
	}
	sums = map[string][]decimal.Decimal{}
	for _, row := range result.Rows {
		group := ""
		if by != "" {
			group = by + "=" + printer.Distinct(row[0].String, row[0].Valid)
		}
		rows += engine.Int(row[1])
		for i, text := range row[2:] {
			sum, err := decimal.NewFromString(text.String)
			if err != nil {
				return 0, nil, fmt.Errorf("read the total of %s: %w", amounts[i], err)
			}
			sums[group] = append(sums[group], sum)
		}
	}
	return rows, sums, nil
}
