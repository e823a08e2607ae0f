package dialect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// checkDivisions refuses / and avg unless they are plainly on floats. On exact
// numbers Trino cuts or rounds them with no float in between, so no type gives them away.
func (o *outline) checkDivisions() {
	ts := o.tokens
	for i, t := range ts {
		switch {
		case t.is("/") && !ts.castsToFloat(i+1) && !ts.endsCastToFloat(i-1):
			o.refuse(i, "on Trino / cuts integers and rounds decimals; write div_exact(a, b, scale), or cast(a as double) / b for a declared float")
		case ts.calls(i, "avg") && !ts.castsToFloat(i+2):
			o.refuse(i, "avg rounds a decimal and makes a float of an integer; write div_exact(sum(x), count(x), scale), or avg(cast(x as double)) for a declared float")
		}
	}
}

// castsToFloat reports whether a cast to a float starts at i.
func (ts tokens) castsToFloat(i int) bool {
	return ts.castType(i).is("double", "real")
}

func (ts tokens) endsCastToFloat(i int) bool {
	return ts.at(i).is(")") && ts.castsToFloat(ts.partner(i)-1)
}

// castType gives the first word of the type, if a cast starts at i.
func (ts tokens) castType(i int) token {
	if !ts.at(i).is("cast", "try_cast") || !ts.at(i+1).is("(") {
		return token{}
	}
	for j := ts.partner(i+1) - 1; j > i; j-- {
		if ts[j].is(")") {
			j = ts.partner(j)
		} else if ts[j].is("as") {
			return ts.at(j + 1)
		}
	}
	return token{}
}

// findFloats looks for floats behind the outputs that are not declared as such. It asks
// for the plan of those outputs alone, from which Trino prunes whatever feeds only the others.
func (d *Dialect) findFloats(ctx context.Context, bound string, columns []engine.Column, floats []string) ([]engine.Flaw, error) {
	var flaws []engine.Flaw
	all, exact := make([]string, len(columns)), []string{"1"}
	for i, c := range columns {
		all[i] = fmt.Sprint("c", i)
		switch {
		case !c.HasFloat():
			exact = append(exact, all[i])
		case !slices.ContainsFunc(floats, func(name string) bool { return strings.EqualFold(name, c.Name) }):
			flaws = append(flaws, engine.Flaw{Line: 1, Message: fmt.Sprintf("column %q is a float; make it exact, as with div_exact, or declare it under `columns`", c.Name)})
		}
	}
	breach, err := findBreach(ctx, d.server, fmt.Sprintf("select %s from %s as _query (%s)", strings.Join(exact, ", "), engine.Bracket(bound), strings.Join(all, ", ")))
	if breach != "" {
		flaws = append(flaws, engine.Flaw{Line: 1, Message: "a float feeds a filter, a join or an output that is not a declared float, in " +
			breach + "; keep the arithmetic exact, as with div_exact(a, b, scale)"})
	}
	return flaws, err
}
