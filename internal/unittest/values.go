package unittest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/models"
)

// rowsQuery returns the query for rows of a model, with null for the columns that a row leaves out.
func rowsQuery(m *models.Model, columns []engine.Column, rows []row, problems *problem.List) string {
	var tuples []string
	for _, r := range rows {
		values := slices.Repeat([]string{"null"}, len(columns))
		for _, entry := range r {
			i := slices.IndexFunc(columns, func(c engine.Column) bool { return strings.EqualFold(c.Name, entry.Name) })
			if i < 0 {
				problems.Add(entry.At, fmt.Sprintf("%s has no column %q; %s", m.Name, entry.Name, problem.Suggest(entry.Name, engine.Names(m.Columns))))
			} else if advice := misfit(columns[i], entry); advice != "" {
				problems.Add(entry.At, fmt.Sprintf("%s: %s does not fit %s exactly; write %s", entry.Name, entry.JSON, columns[i].Type, advice))
			} else {
				values[i] = literal(columns[i], entry)
			}
		}
		tuples = append(tuples, "("+strings.Join(values, ", ")+")")
	}
	none := ""
	if len(tuples) == 0 {
		tuples, none = []string{"(null" + strings.Repeat(", null", max(len(columns)-1, 0)) + ")"}, " where false"
	}
	return fmt.Sprintf("select %s from (values %s) as given (%s)%s",
		engine.Casts(columns), strings.Join(tuples, ", "), engine.Idents(engine.Names(columns)), none)
}

func literal(column engine.Column, entry contracts.Entry) string {
	switch {
	case entry.Null:
		return "null"
	case column.IsNested():
		return "cast(" + engine.Literal(entry.JSON) + "::json as " + column.Type + ")"
	}
	return engine.Literal(entry.Text)
}

const (
	datePattern  = `\d{4}-\d\d-\d\d`
	clockPattern = `([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?`
)

var (
	number    = regexp.MustCompile(`^[+-]?\d+(?:\.(\d*?)0*)?$`)
	spellings = map[string]struct {
		pattern *regexp.Regexp
		advice  string
	}{
		"BOOLEAN":                  {regexp.MustCompile(`^(true|false)$`), "true or false"},
		"DATE":                     {regexp.MustCompile(`^` + datePattern + `$`), "a date such as 2026-01-31"},
		"TIMESTAMP":                {regexp.MustCompile(`^` + datePattern + clockPattern + `$`), "a time with no offset, such as 2026-01-31 09:30:00"},
		"TIMESTAMP WITH TIME ZONE": {regexp.MustCompile(`^` + datePattern + clockPattern + `(Z|[+-]\d\d(:?\d\d)?)?$`), "a time such as 2026-01-31T09:30:00Z"},
	}
)

// misfit says what to write in place of a value that a cast would round or cut, which could let a wrong test pass.
func misfit(column engine.Column, entry contracts.Entry) string {
	scale, exact := column.Scale()
	digits := number.FindStringSubmatch(entry.Text)
	spelling, spelt := spellings[column.Type]
	switch {
	case entry.Null, column.Type == "JSON":
	case column.IsNested() && !entry.Nested:
		return "a list or a map"
	case entry.Nested && !column.IsNested():
		return "a single value"
	case exact && scale == 0 && (digits == nil || digits[1] != ""):
		return "a whole number"
	case exact && (digits == nil || len(digits[1]) > int(scale)):
		return fmt.Sprintf("a number with no more than %d decimal places", scale)
	case spelt && !spelling.pattern.MatchString(entry.Text):
		return spelling.advice
	}
	return ""
}
