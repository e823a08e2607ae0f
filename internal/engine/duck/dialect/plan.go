package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// tracer follows values through a plan, from its tables to its outputs.
type tracer struct {
	doubts []doubt
	// outputs say of each output whether it is text of a float's digits, and textsOf says the same of a table's columns.
	outputs map[string]value
	textsOf func(table string) map[string]value
	// ctes holds the columns of each common table expression by its index.
	ctes map[int][]value
	// within are the expressions being evaluated, outermost first.
	within []*node
	// arranging are the floats by which rows are ordered or grouped. That does no harm if they are also declared outputs.
	arranging []*leak
}

// doubt is a place where a query is inexact.
type doubt struct {
	message string
	// within are the expression at fault and those around it, outermost first.
	within []*node
	// cast is set when the doubt falls if the SQL asks for this cast.
	cast *node
	// name is what the SQL calls the thing at fault, for when the plan has lost its place.
	name string
}

// offset finds the doubt in the query's tree. Own holds the places that are in that tree.
func (d doubt) offset(tree *node, own map[span]bool) int {
	placed := func(n *node) bool {
		at, ok := n.span()
		return ok && own[at]
	}
	for _, expression := range slices.Backward(d.within) {
		if found := expression.find(placed); found != nil {
			return found.start()
		}
	}
	named := tree.find(func(n *node) bool {
		return d.name != "" && (functionName(n) == fold(d.name) || outputName(n) == fold(d.name))
	})
	return cmp.Or(named, tree.get("statements").at(0).get("node", "from_table", "subquery")).start()
}

// trace finds every place where the plan is inexact.
func trace(plan *node, columns []engine.Column, floats []string, textsOf func(table string) map[string]value) *tracer {
	t := &tracer{ctes: map[int][]value{}, outputs: map[string]value{}, textsOf: textsOf}
	outputs := t.operator(plan)
	var declared []*leak
	for i, column := range columns {
		t.outputs[column.Name] = valueAt(outputs, i)
		leak, kind := valueAt(outputs, i).leak, typeOf(plan.get("expressions").at(i))
		switch {
		case kind.holds(sqlType.isFloat) && slices.ContainsFunc(floats, func(name string) bool { return fold(name) == fold(column.Name) }):
			declared = append(declared, leak)
		case kind.isFloat() && leak != nil:
			t.report(leak, fmt.Sprintf(", or declare %q as %s under columns", column.Name, fold(column.Type)))
		case kind.isFloat():
			t.doubts = append(t.doubts, doubt{name: column.Name, message: fmt.Sprintf(
				"%q is a float; declare it as %s under columns, or work it out from decimals, dividing with div_exact(a, b, scale)",
				column.Name, fold(column.Type))})
		default:
			t.report(leak, "")
		}
	}
	for _, leak := range t.arranging {
		if !slices.Contains(declared, leak) {
			t.report(leak, "")
		}
	}
	return t
}

// operator gives the columns of a step in a plan, in the order by which later steps refer to them.
func (t *tracer) operator(op *node) []value {
	kind := op.str("type")
	if kind == "LOGICAL_MATERIALIZED_CTE" || kind == "LOGICAL_RECURSIVE_CTE" {
		return t.cte(op)
	}
	var sides [][]value
	for _, child := range op.list("children") {
		sides = append(sides, t.operator(child))
	}
	input := slices.Concat(sides...)

	switch kind {
	case "LOGICAL_PROJECTION":
		return t.values(op.list("expressions"), input)
	case "LOGICAL_WINDOW", "LOGICAL_UNNEST":
		return append(input, t.values(op.list("expressions"), input)...)
	case "LOGICAL_AGGREGATE_AND_GROUP_BY":
		groups := t.values(op.list("groups"), input)
		t.arrange(groups...)
		return slices.Concat(groups, t.values(op.list("expressions"), input), make([]value, len(op.list("grouping_functions"))))
	case "LOGICAL_FILTER":
		t.decide(t.values(op.list("expressions"), input)...)
		return project(input, op.list("projection_map"))
	case "LOGICAL_ORDER_BY", "LOGICAL_DISTINCT":
		t.arrange(t.values(operands(op), input)...)
		return project(input, op.list("projections"))
	case "LOGICAL_LIMIT":
		t.decide(t.values(operands(op), input)...)
		return input
	case "LOGICAL_CTE_REF":
		return slices.Clone(t.ctes[op.number("cte_index")])
	case "LOGICAL_GET":
		return t.scanned(op, input)
	case "LOGICAL_DELIM_GET", "LOGICAL_CHUNK_GET":
		return make([]value, len(op.list("chunk_types")))
	case "LOGICAL_DUMMY_SCAN":
		return []value{{}}
	case "LOGICAL_EXPRESSION_GET":
		var rows [][]value
		for _, row := range op.list("expressions") {
			rows = append(rows, t.values(row.kids, input))
		}
		return stacked(rows...)
	case "LOGICAL_UNION", "LOGICAL_EXCEPT", "LOGICAL_INTERSECT":
		columns := stacked(sides...)
		if kind != "LOGICAL_UNION" || !op.is("setop_all") {
			t.arrange(columns...)
		}
		return columns
	}
	if op.get("join_type") != nil && len(sides) == 2 {
		return t.join(op, sides[0], sides[1])
	}
	t.decide(t.values(operands(op), input)...)
	return input
}

func (t *tracer) cte(op *node) []value {
	index, children := op.number("table_index"), op.get("children")
	t.ctes[index] = t.operator(children.at(0))
	if op.str("type") == "LOGICAL_MATERIALIZED_CTE" {
		return t.operator(children.at(1))
	}
	// The second round sees what the first fed back.
	for range 2 {
		t.ctes[index] = stacked(t.ctes[index], t.operator(children.at(1)))
	}
	return t.ctes[index]
}

func (t *tracer) join(op *node, left, right []value) []value {
	both := slices.Concat(left, right)
	for _, condition := range op.list("conditions") {
		if condition.get("right") == nil {
			t.decide(t.value(condition.get("left"), both))
		} else {
			t.decide(t.value(condition.get("left"), left), t.value(condition.get("right"), right))
		}
	}
	if condition := op.get("condition"); condition != nil {
		t.decide(t.value(condition, both))
	}

	left, right = project(left, op.list("left_projection_map")), project(right, op.list("right_projection_map"))
	switch op.str("join_type") {
	case "SEMI", "ANTI":
		return left
	case "RIGHT_SEMI", "RIGHT_ANTI":
		return right
	case "MARK":
		return append(left, value{})
	}
	return slices.Concat(left, right)
}

// scanned gives the columns of a table, or of a table function whose arguments are the input.
func (t *tracer) scanned(op *node, input []value) []value {
	passed := op.list("projected_input")
	columns := make([]value, max(len(op.list("column_indexes")), 1))
	given := blend(input[:min(len(op.list("input_table_types")), len(input))]...)
	stored := t.textsOf(op.str("function_data", "schema") + "." + op.str("function_data", "table"))
	for i := range columns {
		was := stored[op.get("names").at(op.get("column_indexes").at(i).number("index")).str()]
		columns[i] = value{leak: given.leak, printed: was.printed,
			extracted: was.extracted || given.extracted || strings.HasPrefix(plannedName(op), "json_")}
	}
	if len(passed) == 0 {
		return columns
	}
	return append(columns, project(input, passed)...)
}

// project keeps the columns at some positions, or all if none is given.
func project(columns []value, positions []*node) []value {
	if len(positions) == 0 {
		return columns
	}
	kept := make([]value, len(positions))
	for i, position := range positions {
		kept[i] = valueAt(columns, position.number())
	}
	return kept
}

// stacked gives the columns of rows that are put one under another.
func stacked(rows ...[]value) []value {
	var columns []value
	for _, row := range rows {
		for i, v := range row {
			if i == len(columns) {
				columns = append(columns, value{})
			}
			columns[i].leak = cmp.Or(columns[i].leak, v.leak)
			columns[i].printed, columns[i].extracted = columns[i].printed || v.printed, columns[i].extracted || v.extracted
		}
	}
	return columns
}

// decide takes values that choose rows, which no leak may do.
func (t *tracer) decide(values ...value) {
	for _, v := range values {
		t.report(v.leak, "")
	}
}

func (t *tracer) arrange(values ...value) {
	for _, v := range values {
		t.arranging = append(t.arranging, v.leak)
	}
}
