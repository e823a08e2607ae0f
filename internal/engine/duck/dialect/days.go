package dialect

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

var (
	// cuttingFunctions take the calendar's view of an instant.
	cuttingFunctions = setOf(`
		+ - add age century date_add date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc day dayname dayofmonth
		dayofweek dayofyear decade era generate_series hour isodow isoyear julian last_day millennium minute month monthname quarter
		range strftime subtract time_bucket timezone_hour timezone_minute week weekday weekofyear year yearweek`)
	// zoneFunctions may be given the name of a zone.
	zoneFunctions = setOf(`make_timestamptz time_bucket timezone`)
	// namesOffset matches a time that ends in its offset or its zone.
	namesOffset = regexp.MustCompile(`(?i)\d:\d\d[\d:.]* ?([+-]\d|[a-z])|^-?(infinity|epoch)$`)
)

func (t sqlType) isInstant() bool {
	return t.id() == "TIMESTAMP WITH TIME ZONE" || t.id() == "TIMESTAMPTZ_NS"
}

// CutsDays returns the line of a place where a query depends on the session's zone, or 0.
func (d *Dialect) CutsDays(ctx context.Context, query string) (int, error) {
	e := excerpt{before: "from (", text: query, after: "\n)"}
	plan, err := serialize(ctx, d.planOf, e.statement())
	if err != nil {
		return 0, err
	}
	if cut := plan.find(cutsDays); cut != nil {
		return e.line(cut.start()), nil
	}
	return 0, nil
}

func cutsDays(e *node) bool {
	if e.str("expression_class") != "BOUND_FUNCTION" {
		return false
	}
	name, args := plannedName(e), e.list("children")
	takesInstant := slices.ContainsFunc(args, func(arg *node) bool { return typeOf(arg).holds(sqlType.isInstant) })
	givesInstant := typeOf(e).holds(sqlType.isInstant)
	lastIsText := len(args) > 0 && typeOf(args[len(args)-1]).isText()
	switch {
	case isCast(e):
		return takesInstant != givesInstant && typeOf(args[0]).id() != "NULL" && !namesOffset.MatchString(args[0].str("value", "value"))
	case name == "make_timestamptz":
		return len(args) > 1 && !lastIsText
	case name == "time_bucket" && lastIsText:
		return false
	case name == "timezone":
		return len(args) == 1
	}
	return takesInstant && (cuttingFunctions[name] || strings.Contains(name, "json") || name == "concat" || name == "concat_ws")
}
