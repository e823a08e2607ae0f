package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// item is a table or a query in FROM, with the SQL that identifies its rows.
type item struct {
	id, table string
	inner     *engine.Origin
}

// items lists what gives rows to a FROM, and returns it with an alias on every
// subquery. An optional item is on the side of an outer join that may have no row.
func (t *rewriter) items(from object, ctes scope, optional bool, o *engine.Origin, unnamed *int) (object, []item) {
	switch from.text("type") {
	case "JOIN":
		kind := from.text("join_type")
		full := kind == "FULL" || kind == "OUTER" || from.text("ref_type") == "POSITIONAL"
		left, items := t.items(member[object](from, "left"), ctes, optional || full || kind == "RIGHT", o, unnamed)
		from = with(from, "left", left)
		if kind == "SEMI" || kind == "ANTI" {
			return from, items
		}
		right, more := t.items(member[object](from, "right"), ctes, optional || full || kind == "LEFT", o, unnamed)
		return with(from, "right", right), append(items, more...)
	case "SUBQUERY":
		if from.text("alias") == "" {
			*unnamed++
			from = with(from, "alias", fmt.Sprint("_subquery_", *unnamed))
		}
		inner := t.origin(member[object](member[object](from, "subquery"), "node"), ctes)
		return from, []item{queryItem(from.text("alias"), inner, optional)}
	case "BASE_TABLE":
		return from, t.namedItem(from, ctes, optional, o)
	case "PIVOT":
		o.Gaps = appendNew(o.Gaps, "a PIVOT or UNPIVOT cannot be followed")
	default:
		for _, part := range []string{"function", "subquery", "values"} {
			if t.view(from[part]).find(func(n *node) bool { return n.str("type") == "BASE_TABLE" }) != nil {
				o.Gaps = appendNew(o.Gaps, "a table function or VALUES takes a subquery, and the rows behind it are not shown")
			}
		}
	}
	return from, nil
}

func (t *rewriter) namedItem(from object, ctes scope, optional bool, o *engine.Origin) []item {
	path, alias := t.view(from["qualified_name"]).names("path"), from.text("alias")
	for i, entry := range slices.Backward(ctes) {
		if len(path) == 1 && fold(entry.text("key")) == path[0] {
			inner := t.origin(member[object](member[object](entry, "value"), "query_node"), ctes[:i])
			return []item{queryItem(cmp.Or(alias, path[0]), inner, optional)}
		}
	}
	table := strings.Join(path, ".")
	if from["column_name_alias"] != nil {
		o.Gaps = appendNew(o.Gaps, "it renames the columns of "+table+" by position, so its rows there are not shown")
		return nil
	}
	qualifier := engine.TableIdent(table)
	if alias != "" {
		qualifier = engine.Ident(alias)
	}
	return []item{{id: t.id(table, qualifier), table: table}}
}

func queryItem(alias string, inner *engine.Origin, optional bool) item {
	columns := "*columns(" + engine.Ident(alias) + ".*)"
	id := rowID(columns)
	if optional {
		// The nulls that stand in for a missing row get no id.
		id = fmt.Sprintf(`md5_number(nullif(regexp_replace(row(%s)::varchar, '^\((NULL,? ?)*\)$', ''), ''))`, columns)
	}
	return item{id: id, inner: inner}
}
