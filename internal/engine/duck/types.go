package duck

import (
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/record/column"
)

var scalars = map[column.Kind]struct {
	name string
	id   duckdb.Type
}{
	column.Text:        {"VARCHAR", duckdb.TYPE_VARCHAR},
	column.JSON:        {"JSON", duckdb.TYPE_VARCHAR},
	column.Boolean:     {"BOOLEAN", duckdb.TYPE_BOOLEAN},
	column.Integer:     {"INTEGER", duckdb.TYPE_INTEGER},
	column.Bigint:      {"BIGINT", duckdb.TYPE_BIGINT},
	column.Double:      {"DOUBLE", duckdb.TYPE_DOUBLE},
	column.Date:        {"DATE", duckdb.TYPE_DATE},
	column.Timestamp:   {"TIMESTAMP", duckdb.TYPE_TIMESTAMP},
	column.Timestamptz: {"TIMESTAMP WITH TIME ZONE", duckdb.TYPE_TIMESTAMP_TZ},
}

// TypeOf implements [engine.Engine].
func (e *Engine) TypeOf(t column.Type) string {
	switch t.Kind {
	case column.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case column.List:
		return e.TypeOf(t.Children[0].Type) + "[]"
	case column.Struct:
		members := make([]string, len(t.Children))
		for i, member := range t.Children {
			members[i] = engine.Ident(member.Name) + " " + e.TypeOf(member.Type)
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	default:
		return scalars[t.Kind].name
	}
}

func typeInfo(t column.Type) (duckdb.TypeInfo, error) {
	children := make([]duckdb.StructEntry, len(t.Children))
	for i, child := range t.Children {
		info, err := typeInfo(child.Type)
		if err != nil {
			return nil, err
		}
		if t.Kind == column.List {
			return duckdb.NewListInfo(info)
		}
		if children[i], err = duckdb.NewStructEntry(info, child.Name); err != nil {
			return nil, err
		}
	}
	switch t.Kind {
	case column.Decimal:
		return duckdb.NewDecimalInfo(uint8(t.Precision), uint8(t.Scale))
	case column.Struct:
		return duckdb.NewStructInfo(children[0], children[1:]...)
	default:
		return duckdb.NewTypeInfo(scalars[t.Kind].id)
	}
}
