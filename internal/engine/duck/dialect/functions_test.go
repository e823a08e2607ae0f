package dialect

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// A new version of DuckDB fails here until its new functions have been judged.
func TestListsMatchTheCatalog(t *testing.T) {
	d := open(t)
	clockOrPrying := func(name string) bool { return pries(name) || clocks[name] }
	for _, list := range []struct {
		name, where string
		holds       func(string) bool
	}{
		{"builtins.txt", `function_type <> 'pragma' and regexp_full_match(function_name, '[a-zA-Z]\w*')`, isBuiltin},
		{"aggregates", `function_type = 'aggregate' or function_type = 'macro' and ` + callsAny(aggregates),
			func(name string) bool { return aggregates[name] || pries(name) }},
		{"unnesting", `function_type = 'macro' and ` + callsAny(unnesting), func(name string) bool { return unnesting[name] }},
		{"erratic or prying", `stability = 'VOLATILE' and function_name <> 'error'`,
			func(name string) bool { return erratic[name] || pries(name) }},
		{"clocks or prying", `stability = 'CONSISTENT_WITHIN_QUERY' and parameters = []`, clockOrPrying},
		{"clocks or prying", `function_type = 'macro' and (regexp_matches(macro_definition, 'FROM \w+[_.]|current_(timestamp|date)') or ` +
			callsAny(prying) + ` or ` + callsAny(clocks) + `)`, clockOrPrying},
	} {
		names := texts(t, d, "select distinct lower(function_name) from duckdb_functions() where internal and ("+list.where+")")
		if len(names) == 0 {
			t.Errorf("no function has %s", list.where)
		}
		for _, name := range names {
			if !list.holds(name) {
				t.Errorf("%s is missing from %s", name, list.name)
			}
		}
	}
}

func callsAny(functions set) string {
	return `regexp_matches(macro_definition, '\b(` + strings.Join(slices.Collect(maps.Keys(functions)), "|") + `)"?\(')`
}
