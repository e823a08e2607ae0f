package unittest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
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
			} else if advice := misfit(columns[i], entry.Value); advice != "" {
				problems.Add(entry.At, fmt.Sprintf("%s: %s does not fit %s exactly; write %s", entry.Name, entry.JSON, columns[i].Type, advice))
			} else {
				values[i] = literal(columns[i], entry.Value)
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

// literal casts every scalar from its text, so that none passes through a float.
func literal(column engine.Column, value yamlfile.Value) string {
	switch {
	case value.Null:
		return "null"
	case !column.IsNested():
		return engine.Literal(value.Text)
	}
	isList := strings.HasSuffix(column.Type, "]")
	members := make([]string, len(value.Members))
	for i, member := range value.Members {
		typed := memberOf(column, member.Key)
		members[i] = "cast(" + literal(typed, member) + " as " + typed.Type + ")"
		if !isList {
			members[i] = engine.Literal(member.Key) + ": " + members[i]
		}
	}
	brackets := "{%s}"
	if isList {
		brackets = "[%s]"
	} else if strings.HasPrefix(column.Type, "MAP") {
		brackets = "map {%s}"
	}
	return "cast(" + fmt.Sprintf(brackets, strings.Join(members, ", ")) + " as " + column.Type + ")"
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
func misfit(column engine.Column, value yamlfile.Value) string {
	scale, exact := column.Scale()
	digits := number.FindStringSubmatch(value.Text)
	spelling, spelt := spellings[column.Type]
	switch {
	case column.Type == "":
		return "only the members that it has, and not " + value.Key
	case value.Null, column.Type == "JSON":
	case column.IsNested() && (!value.Nested || strings.HasSuffix(column.Type, "]") != strings.HasSuffix(value.JSON, "]")):
		return "a list for a list, and a map for a struct"
	case column.IsNested():
		for _, member := range value.Members {
			if advice := misfit(memberOf(column, member.Key), member); advice != "" {
				return advice
			}
		}
	case value.Nested:
		return "a single value"
	case exact && scale == 0 && (digits == nil || digits[1] != ""):
		return "a whole number"
	case exact && (digits == nil || len(digits[1]) > int(scale)):
		return fmt.Sprintf("a number with no more than %d decimal places", scale)
	case spelt && !spelling.pattern.MatchString(value.Text):
		return spelling.advice
	}
	return ""
}

var typeToken = regexp.MustCompile(`"(?:[^"]|"")*"|[(),]`)

// memberOf returns a list's element, a map's value or a struct's member. One that the struct lacks has no type.
func memberOf(nested engine.Column, key string) engine.Column {
	if strings.HasSuffix(nested.Type, "]") {
		return engine.Column{Type: nested.Type[:strings.LastIndex(nested.Type, "[")]}
	}
	kind, inner, _ := strings.Cut(nested.Type, "(")
	var members []string
	depth, start := 0, 0
	for _, at := range typeToken.FindAllStringIndex(inner, -1) {
		token := inner[at[0]:at[1]]
		if depth == 0 && (token == "," || token == ")") {
			members, start = append(members, strings.TrimSpace(inner[start:at[0]])), at[1]
		}
		depth += map[string]int{"(": 1, ")": -1}[token]
	}
	if kind == "MAP" {
		return engine.Column{Type: members[1]}
	}
	for _, member := range members {
		for _, name := range []string{key + " ", engine.Ident(key) + " "} {
			if len(member) > len(name) && strings.EqualFold(member[:len(name)], name) {
				return engine.Column{Type: member[len(name):]}
			}
		}
	}
	return engine.Column{}
}
