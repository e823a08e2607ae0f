package dialect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// Origin rewrites a query, which must have no flaws, to say where its rows come from.
// The function id gives the SQL that identifies a row of a table under a qualifier.
func (d *Dialect) Origin(ctx context.Context, query string, id func(table, qualifier string) string) (*engine.Origin, error) {
	t := &rewriter{Dialect: d, ctx: ctx, id: id}
	origin := t.origin(t.parse(query), nil)
	return origin, t.err
}

// object is a node of a syntax tree that can be edited and turned back into SQL. A [node]
// cannot, since it keeps only the members that tieout reads, and DuckDB needs them all back.
type object map[string]json.RawMessage

// member decodes a member, which is zero where DuckDB left it out.
func member[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

func (o object) text(key string) string { return member[string](o, key) }

// with returns a copy that has a member set.
func with[T any](o object, key string, value T) object {
	edited := object{}
	maps.Copy(edited, o)
	edited[key], _ = json.Marshal(value) // trees and texts always can be
	return edited
}

// rewriter keeps its first error, so that the walk need not check each step.
type rewriter struct {
	*Dialect
	ctx context.Context
	id  func(table, qualifier string) string
	err error
}

func (t *rewriter) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *rewriter) parse(query string) object {
	var document string
	var tree struct{ Statements []struct{ Node object } }
	err := t.treeOf.QueryRowContext(t.ctx, query).Scan(&document)
	if err == nil {
		err = json.Unmarshal([]byte(document), &tree)
	}
	if err != nil || len(tree.Statements) != 1 {
		t.fail(cmp.Or(err, fmt.Errorf("trace SQL: %s", document)))
		return object{}
	}
	return tree.Statements[0].Node
}

// view gives a tree in the form that the rest of this package reads.
func (t *rewriter) view(tree json.RawMessage) *node {
	if tree == nil {
		return nil
	}
	n, err := decode(string(tree))
	t.fail(err)
	return n
}

// scope lists the common table expressions that a query can see, outermost first.
type scope []object

// sql writes a query so that it stands alone.
func (t *rewriter) sql(query object, ctes scope) (text string) {
	for _, entry := range slices.Backward(ctes) {
		outer := t.parse("select * from (select 1)")
		from := with(member[object](outer, "from_table"), "subquery", with(nil, "node", query))
		query = with(with(outer, "from_table", from), "cte_map", with(nil, "map", scope{entry}))
	}
	document, err := json.Marshal(with(with(nil, "error", false), "statements", []object{with(nil, "node", query)}))
	t.fail(err)
	if t.err == nil {
		t.fail(t.db.QueryRowContext(t.ctx, "select json_deserialize_sql($1::varchar)", string(document)).Scan(&text))
	}
	return text
}

func (t *rewriter) origin(query object, outer scope) *engine.Origin {
	ctes := slices.Concat(outer, member[scope](member[object](query, "cte_map"), "map"))
	query = with(query, "cte_map", object{})
	switch query.text("type") {
	case "SELECT_NODE":
		return t.selection(query, ctes)
	case "SET_OPERATION_NODE":
		return t.setOperation(query, ctes)
	}
	return &engine.Origin{Gaps: []string{"a recursive query cannot be followed"}}
}

// cuts reports whether a query keeps only some of its rows, and whether it merges those that are equal.
func cuts(query object) (limits, merges bool) {
	for _, modifier := range member[[]object](query, "modifiers") {
		distinct := modifier.text("type") == "DISTINCT_MODIFIER"
		limits = limits || strings.HasPrefix(modifier.text("type"), "LIMIT") || distinct && modifier["distinct_on_targets"] != nil
		merges = merges || distinct && modifier["distinct_on_targets"] == nil
	}
	return limits, merges
}

func (t *rewriter) setOperation(query object, ctes scope) *engine.Origin {
	o, kind, branches := &engine.Origin{}, query.text("setop_type"), member[[]object](query, "children")
	if limits, _ := cuts(query); member[bool](query, "setop_all") && (limits || !strings.HasPrefix(kind, "UNION")) {
		o.Gaps = append(o.Gaps, "a set operation keeps only some of its equal rows, and all of them are shown")
	}
	if kind == "EXCEPT" {
		branches = branches[:1]
	}
	// A branch's rows take the names and types of the whole.
	shape := fmt.Sprintf("(select *, null as %s from %s where false) union all ", engine.TraceColumn, engine.Bracket(t.sql(query, ctes)))
	if kind == "UNION_BY_NAME" {
		shape += "by name "
	}
	for _, branch := range branches {
		inner := t.origin(branch, ctes)
		for _, lead := range inner.Leads {
			lead.SQL = shape + engine.Bracket(lead.SQL)
			o.Leads = append(o.Leads, lead)
		}
		o.Gaps = appendNew(o.Gaps, inner.Gaps...)
	}
	return o
}

func (t *rewriter) selection(query object, ctes scope) *engine.Origin {
	o := &engine.Origin{}
	grouped := t.surveyOutputs(query, o)
	limits, merges := cuts(query)
	from, items := t.items(member[object](query, "from_table"), ctes, false, o, new(int))
	if len(items) == 0 {
		items = []item{{id: "0"}}
	}
	query = with(with(query, "from_table", from), "modifiers", []object{})
	for _, item := range items {
		if grouped {
			item.id = "list(" + item.id + ")"
		}
		outputs := slices.Concat(member[[]object](query, "select_list"), member[[]object](t.parse("select "+item.id+" as "+engine.TraceColumn), "select_list"))
		lead := engine.Lead{SQL: t.sql(with(query, "select_list", outputs), ctes), Grouped: grouped, Picks: limits && !merges, Table: item.table, Inner: item.inner}
		plan, err := serialize(t.ctx, t.planOf, lead.SQL)
		t.fail(err)
		if plan.is("error") {
			o.Gaps = appendNew(o.Gaps, "a part of its query, such as a lateral subquery, cannot be run apart from the rest")
			continue
		}
		o.Leads = append(o.Leads, lead)
	}
	return o
}

// surveyOutputs notes the values that come from other rows than their own, and reports whether a SELECT groups.
func (t *rewriter) surveyOutputs(query object, o *engine.Origin) bool {
	t.defining.RLock()
	defer t.defining.RUnlock()
	s := &survey{macros: t.macros}
	grouped := query["group_sets"] != nil || query["having"] != nil || query.text("aggregate_handling") == "FORCE_AGGREGATES"
	for _, c := range s.expression(t.view(query["select_list"]), nil).combines {
		if strings.HasPrefix(c.name, "the window") {
			o.Gaps = appendNew(o.Gaps, c.name+" draws on other rows than those shown")
		} else {
			grouped = true
		}
	}
	for _, r := range s.reads {
		o.Gaps = appendNew(o.Gaps, "a subquery takes values from "+r.table+", and the rows behind them are not shown")
	}
	if _, merges := cuts(query); s.collates && (merges || !grouped) {
		o.Gaps = appendNew(o.Gaps, "under COLLATE, rows that are spelled otherwise may have been merged with those shown")
	}
	return grouped
}

// RowID implements [engine.Tracer].
func (*Dialect) RowID(columns string) string { return rowID(columns) }

func rowID(columns string) string { return "md5_number(row(" + columns + ")::varchar)" }
