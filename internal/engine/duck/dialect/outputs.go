package dialect

import (
	"fmt"

	"github.com/tieout/tieout/internal/engine"
)

// storable are the types, apart from numbers and plainTypes, that come back unchanged from Parquet and that older clients can open.
var storable = set{
	"ARRAY": true, "BIT": true, "ENUM": true, "LIST": true, "MAP": true, "STRUCT": true, "TIME WITH TIME ZONE": true,
	"TIMESTAMP WITH TIME ZONE": true, "TIMESTAMP_MS": true, "TIMESTAMP_NS": true, "TIMESTAMP_S": true,
}

// unstorable says what to do about a type that a table would not keep as it is, or gives "".
func (t sqlType) unstorable() string {
	switch id := t.id(); {
	case t.str("type_info", "collation") != "":
		return "a collation, which is not stored; make the values equal instead, as with upper(x)"
	case id == "TUPLE", id == "STRUCT" && len(t.parts()) == 0:
		return "a struct without names; name its members, as in {id: 1, kind: 'a'}"
	case id == "TIMESTAMPTZ_NS":
		return "a TIMESTAMPTZ_NS, which older clients cannot open; cast it to timestamptz, or keep epoch_ns(x)"
	case id == "NULL":
		return "a null with no type; cast it, as in null::text"
	case t.str("type_info", "alias") != "" && !t.isJSON():
		return "the type " + t.str("type_info", "alias") + ", which tables cannot keep; select a plain value"
	case !t.isNumber() && !plainTypes[id] && !storable[id]:
		return "the type " + id + ", which tables cannot keep; select what it holds as plain columns, or cast it to json or text"
	}
	for _, part := range t.parts() {
		if why := part.unstorable(); why != "" {
			return why
		}
	}
	return ""
}

// unstorableOutputs doubts each output that would not be the same once it is stored.
func unstorableOutputs(plan *node, columns []engine.Column) (doubts []doubt) {
	for i, column := range columns {
		// A bare null is a value that an expression may have, and models say themselves that a column needs a type.
		output := typeOf(plan.get("expressions").at(i))
		if why := output.unstorable(); why != "" && output.id() != "NULL" {
			doubts = append(doubts, doubt{name: column.Name, message: fmt.Sprintf("%q has %s", column.Name, why)})
		}
	}
	return doubts
}
