package dialect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// Hide returns the query with the columns left out of every * that would take
// them from table. It only inserts words, so literals and lines stay as they are.
// A query that does not parse comes back unchanged, for Describe to explain.
func (d *Dialect) Hide(ctx context.Context, query, table string, columns []string) (string, error) {
	p, err := d.parseWhole(ctx, query, d.parseQuery)
	if err != nil || p.root == nil {
		return query, err
	}
	h := hider{table: fold(table), edits: map[span]string{}, eager: p.root.find(dependsOnPosition) != nil}
	for _, column := range columns {
		h.columns = append(h.columns, fold(column))
	}
	if h.tokens, err = d.tokenize(ctx, query); err != nil {
		return "", err
	}
	h.query(p.root, nil, false)
	for _, at := range slices.SortedFunc(maps.Keys(h.edits), func(a, b span) int { return b.start - a.start }) {
		query = query[:at.start] + h.edits[at] + query[at.start+at.length:]
	}
	return query, nil
}

// hider lets the columns travel through inner stars, so that an outer query can
// still name them, and leaves them out at the last star that they reach.
type hider struct {
	table   string
	columns []string
	tokens  tokens
	edits   map[span]string
	// eager is true when columns are picked by position, so none may travel unseen.
	eager bool
}

func dependsOnPosition(n *node) bool {
	renames := len(n.list("column_name_alias")) > 0 && (n.str("type") == "BASE_TABLE" || n.str("type") == "SUBQUERY") &&
		n.find(func(kid *node) bool { return kid.str("type") == "BASE_TABLE" }) != nil
	return renames || n.str("class") == "POSITIONAL_REFERENCE"
}

// carrier is an item in FROM, with the hidden columns that it holds.
type carrier struct {
	name    string
	columns []string
}

// query gives the hidden columns that travel on in the result, which is none unless they may.
func (h *hider) query(n *node, outer map[string][]string, mayTravel bool) []string {
	ctes := map[string][]string{}
	maps.Copy(ctes, outer)
	for _, entry := range n.list("cte_map", "map") {
		ctes[fold(entry.str("key"))] = h.query(entry.get("value", "query_node"), ctes, len(entry.list("value", "aliases")) == 0)
	}
	var from []carrier
	if n.str("type") == "SELECT_NODE" {
		from = h.carriers(n.get("from_table"), ctes)
	}

	outputs := n.list("select_list")
	stars := slices.DeleteFunc(slices.Clone(outputs), func(output *node) bool { return !isStar(output) })
	distinct := slices.ContainsFunc(n.list("modifiers"), func(m *node) bool { return m.str("type") == "DISTINCT_MODIFIER" })
	// Through a star over a join, a hidden column could collide with one of the same name.
	mayTravel = mayTravel && !h.eager && !distinct && !groupsByAll(n) && len(stars) == 1 &&
		(len(from) == 1 || stars[0].str("relation_name") != "")

	var travelling []string
	for _, clause := range n.kids {
		if clause.key == "cte_map" || clause.key == "from_table" {
			continue
		}
		h.expressions(clause, ctes, func(star *node) {
			if _, written := star.span(); !written && !slices.Contains(stars, star) {
				return
			}
			h.exclude(star, n, from, func(column string) bool {
				selected := slices.ContainsFunc(outputs, func(output *node) bool { return outputName(output) == column })
				travels := mayTravel && star == stars[0] && !selected
				if travels {
					travelling = append(travelling, column)
				}
				return !travels
			})
		})
	}
	return travelling
}

// expressions visits the stars below n, and hides in the queries that it meets.
func (h *hider) expressions(n *node, ctes map[string][]string, visit func(star *node)) {
	if isQuery(n) {
		h.query(n, ctes, false)
		return
	}
	if isStar(n) && n.get("expr") == nil {
		visit(n)
	}
	for _, kid := range n.list() {
		h.expressions(kid, ctes, visit)
	}
}

func (h *hider) carriers(n *node, ctes map[string][]string) []carrier {
	item := carrier{name: fold(cmp.Or(n.str("alias"), n.str("table_name")))}
	switch path := n.names("qualified_name", "path"); n.str("type") {
	case "JOIN":
		h.expressions(n.get("condition"), ctes, func(*node) {})
		return append(h.carriers(n.get("left"), ctes), h.carriers(n.get("right"), ctes)...)
	case "SUBQUERY":
		item.columns = h.query(n.get("subquery", "node"), ctes, true)
	case "PIVOT":
		for _, source := range h.carriers(n.get("source"), ctes) {
			item.columns = appendNew(item.columns, source.columns...)
		}
	case "BASE_TABLE":
		if len(path) == 1 {
			item.columns = ctes[path[0]]
		} else if strings.Join(path, ".") == h.table {
			item.columns = h.columns
		}
	default:
		h.expressions(n, ctes, func(*node) {})
	}
	return []carrier{item}
}

// exclude leaves out of a star those of its hidden columns that must stop here.
func (h *hider) exclude(star, selection *node, from []carrier, stops func(column string) bool) {
	var names []string
	relation := fold(star.str("relation_name"))
	for _, item := range from {
		for _, column := range item.columns {
			if relation != "" && relation != item.name || slices.Contains(starNames(star, item.name), column) || !stops(column) {
				continue
			}
			name := engine.Ident(column)
			if relation == "" && len(from) > 1 && item.name != "" {
				name = engine.Ident(item.name) + "." + name
			}
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return
	}
	if at, written := star.span(); written {
		h.extendStar(at.start, strings.Join(names, ", "))
	} else {
		h.supplyStar(selection.get("from_table"), strings.Join(names, ", "))
	}
}

func (h *hider) extendStar(offset int, names string) {
	i := h.tokens.from(offset)
	for i < len(h.tokens) && (!h.tokens[i].is("*") || h.tokens.at(i+1).is("columns")) {
		i++
	}
	switch {
	case i == len(h.tokens):
	case !h.tokens.at(i+1).is("exclude", "except"):
		h.edits[span{start: h.tokens[i].end()}] = " exclude (" + names + ") "
	case h.tokens.at(i + 2).is("("):
		h.edits[span{start: h.tokens[i+2].end()}] = names + ", "
	default:
		end := i + 2
		for h.tokens.at(end + 1).is(".") {
			end += 2
		}
		h.edits[span{start: h.tokens.at(i + 2).start}] = "(" + names + ", "
		h.edits[span{start: h.tokens.at(end).end()}] = ")"
	}
}

// supplyStar writes out the star that a query starting with FROM or TABLE implies.
func (h *hider) supplyStar(from *node, names string) {
	for from.str("type") == "JOIN" || from.str("type") == "PIVOT" {
		from = cmp.Or(from.get("left"), from.get("source"))
	}
	i := h.tokens.from(from.start()) - 1
	if _, placed := from.span(); !placed {
		i = h.tableStatement(from)
	}
	for i >= 0 && !h.tokens[i].is("from", "table", "pivot", "unpivot") {
		i--
	}
	if keyword := h.tokens.at(i); keyword.is("from", "table") {
		h.edits[span{keyword.start, len(keyword.text)}] = "select * exclude (" + names + ") from"
	}
}

// tableStatement finds the next "TABLE name" for a table, since the tree gives it no place.
func (h *hider) tableStatement(table *node) int {
	path := table.names("qualified_name", "path")
	for i, t := range h.tokens {
		if t.is("table") && h.edits[span{t.start, len(t.text)}] == "" && unquote(h.tokens.at(i+2*len(path)-1).text) == last(path) {
			return i
		}
	}
	return -1
}
