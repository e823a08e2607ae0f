package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// additive completes the proof that the walk began, with what only the whole query shows.
func (s *survey) additive(r relation) *engine.Additive {
	times := 0
	for _, read := range s.reads {
		// Compared by their ends, since memory.validated.t is validated.t.
		if strings.HasSuffix("."+read.table, "."+r.base) || strings.HasSuffix(r.base, "."+read.table) {
			times++
		}
	}
	if r.base == "" || times != 1 || len(s.flaws) > 0 || s.clock != engine.NoClock || s.unstable != "" || s.collates && r.merges != nil {
		return nil
	}
	return &engine.Additive{Table: r.base, Merges: r.merges}
}

func groupsByAll(selection *node) bool {
	return selection.str("aggregate_handling") == "FORCE_AGGREGATES"
}

// selectsBareColumn proves that a SELECT with no GROUP BY does not aggregate:
// DuckDB would refuse a column outside an aggregate if it did.
func selectsBareColumn(selection *node) bool {
	outputs := selection.list("select_list")
	for i, output := range outputs {
		if isStar(output) && output.get("replace_list").at(0) == nil || isColumn(output) && !followsFrom(output, nil, outputs[:i]) {
			return true
		}
	}
	return false
}

// mentionsAlias reports whether an expression may refer to one of the outputs by its alias.
func mentionsAlias(expression *node, outputs []*node) bool {
	return expression.find(func(n *node) bool {
		name := receiver(n)
		return slices.ContainsFunc(outputs, func(output *node) bool {
			alias := fold(output.str("alias"))
			return alias != "" && (alias == name || slices.Contains(n.names("column_names"), alias))
		})
	}) != nil
}

var mergeOf = map[string]engine.Merge{
	"sum": engine.Sum, "count": engine.Sum, "count_star": engine.Sum, "min": engine.Min, "max": engine.Max,
}

// merges says how each output of a grouping SELECT combines, or gives nil if one may not.
func merges(selection *node, levels []level) []engine.Merge {
	outputs := selection.list("select_list")
	result := make([]engine.Merge, len(outputs))
	var totals []*node
	for i, output := range outputs {
		switch merge := mergeOf[functionName(output)]; {
		case output.find(isStar) != nil:
			return nil
		case merge != "" && output.str("class") == "FUNCTION" && len(output.list("qualified_name", "path")) == 1 &&
			arity(output) <= 1 && !output.is("distinct") && !output.is("export_state"):
			result[i] = merge
			totals = append(totals, output)
		case len(levels[i].combines) > 0 || levels[i].nestedAggregate:
			return nil
		case groupsByAll(selection) && (mentionsAlias(output, totals) || output.find(isGroupingCall) != nil):
			return nil
		case groupsByAll(selection):
			result[i] = engine.Group
		}
	}
	if groupsByAll(selection) {
		if len(totals) == 0 && selection.get("select_list").find(isColumn) == nil {
			return nil
		}
		return result
	}

	groups := selection.list("group_expressions")
	if len(selection.list("group_sets")) > 1 {
		return nil
	}
	for g := range groups {
		i := groupedOutput(groups, g, outputs, levels)
		if i < 0 || result[i] != "" && result[i] != engine.Group {
			return nil
		}
		result[i] = engine.Group
	}
	if slices.Contains(result, "") {
		return nil
	}
	return result
}

func isGroupingCall(n *node) bool { return n.str("type") == "GROUPING_FUNCTION" }

// groupedOutput finds the output that is certain to be groups[g], or gives -1.
func groupedOutput(groups []*node, g int, outputs []*node, levels []level) int {
	i, certain := likelyOutput(groups[g], outputs)
	if i < 0 || certain {
		return i
	}
	// A name in GROUP BY means a column of the table before it means an alias,
	// and the tables are not known here. But if it meant anything other than
	// this output, DuckDB would accept the output only if the groups gave it.
	var given []*node
	for other, group := range groups {
		if j, _ := likelyOutput(group, outputs); other != g && j >= 0 {
			given = append(given, group, outputs[j])
		}
	}
	name := last(groups[g].names("column_names"))
	if path := outputs[i].names("column_names"); last(path) != name || slices.Index(path, name) < len(path)-1 {
		given = append(given, groups[g])
	}
	if levels[i].callsMacro || followsFrom(outputs[i], given, outputs[:i]) {
		return -1
	}
	return i
}

// likelyOutput matches a grouping expression to an output by position, by spelling or, less surely, by name.
func likelyOutput(group *node, outputs []*node) (index int, certain bool) {
	if group.str("class") == "CONSTANT" {
		position, err := strconv.Atoi(group.str("literal", "text"))
		if err != nil || group.str("literal", "kind") != "INTEGER" || position < 1 || position > len(outputs) {
			return -1, false
		}
		return position - 1, true
	}
	if i := slices.IndexFunc(outputs, func(output *node) bool { return sameExpression(group, output) }); i >= 0 {
		return i, true
	}
	path := group.names("column_names")
	return slices.IndexFunc(outputs, func(output *node) bool {
		return len(path) == 1 && fold(output.str("alias")) == path[0] ||
			len(path) > 0 && last(output.names("column_names")) == last(path)
	}), false
}

// followsFrom reports whether an expression could be worked out from the given
// ones and from earlier outputs. It errs towards yes.
func followsFrom(n *node, given, earlier []*node) bool {
	switch {
	case slices.ContainsFunc(given, func(g *node) bool { return resembles(n, g) }):
		return true
	case isColumn(n):
		return mentionsAlias(n, earlier) || userWords[last(n.names("column_names"))]
	case n.str("class") == "LAMBDA" || n.str("class") == "SUBQUERY":
		// Their names need not be columns of the table, but for the left of a JSON arrow.
		return n.str("syntax_type") != "SINGLE_ARROW" || n.str("expr", "class") != "CONSTANT" ||
			followsFrom(n.get("lhs"), given, earlier)
	}
	return !slices.ContainsFunc(n.kids, func(kid *node) bool { return !followsFrom(kid, given, earlier) })
}

// resembles reports whether n may be the expression g or a field of it, however its columns are qualified.
func resembles(n, g *node) bool {
	if isColumn(n) && isColumn(g) {
		return slices.Contains(n.names("column_names"), last(g.names("column_names")))
	}
	if n.str("class") == "" || n.str("class") != g.str("class") || functionName(n) != functionName(g) {
		return false
	}
	return slices.Equal(leaves(n), leaves(g))
}

// leaves gives the literals and column names in an expression.
func leaves(expression *node) []string {
	var all []string
	expression.each(func(n *node) {
		if n.get("literal") != nil || isColumn(n) {
			all = append(all, n.str("literal", "text")+last(n.names("column_names")))
		}
	})
	return all
}
