package dialect

import (
	"context"
	"fmt"
	"slices"
)

// TypeName spells a type as Describe would, and reports whether there is such a type.
func (d *Dialect) TypeName(ctx context.Context, written string) (string, bool) {
	name, err := d.typeNames.get(written, func() (string, error) {
		p, err := d.parseWhole(ctx, "null::"+written, d.parseExpression)
		if err != nil || p.text != "null::"+written || p.root.str("class") != "CAST" || p.root.str("child", "class") != "CONSTANT" {
			return "", err
		}
		columns, _, err := d.Describe(ctx, "select "+p.text+"\nas value", []string{"value"})
		if len(columns) != 1 {
			return "", err
		}
		return columns[0].Type, nil
	})
	return name, err == nil && name != ""
}

// sqlType is a type as a plan gives it.
type sqlType struct{ *node }

func typeOf(expression *node) sqlType {
	if value := expression.get("value", "type"); value != nil {
		return sqlType{value}
	}
	return sqlType{expression.get("return_type")}
}

var (
	decimalNames = setOf(`dec decimal numeric`)
	integerTypes = setOf(`TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT UHUGEINT BIGNUM`)
	// plainTypes are spelled as their ids are.
	plainTypes = setOf(`BLOB BOOLEAN DATE DOUBLE FLOAT INTERVAL TIME TIMESTAMP UUID VARCHAR`)
)

func (t sqlType) id() string { return t.str("id") }

func (t sqlType) scale() int { return t.number("type_info", "scale") }

func (t sqlType) isFloat() bool { return t.id() == "DOUBLE" || t.id() == "FLOAT" }

func (t sqlType) isDecimal() bool { return t.id() == "DECIMAL" }

// floatDigits is how many digits a float keeps for certain.
const floatDigits = 15

func (t sqlType) outgrowsFloat() bool {
	return t.isDecimal() && t.number("type_info", "width") > floatDigits
}

func (t sqlType) isExact() bool { return t.isDecimal() || integerTypes[t.id()] }

func (t sqlType) isNumber() bool { return t.isExact() || t.isFloat() }

func (t sqlType) isText() bool { return t.id() == "VARCHAR" }

func (t sqlType) isJSON() bool { return t.str("type_info", "alias") == "JSON" }

// parts gives the types of a list's elements or a struct's fields.
func (t sqlType) parts() []sqlType {
	if element := t.get("type_info", "child_type"); element != nil {
		return []sqlType{{element}}
	}
	var parts []sqlType
	for _, field := range t.list("type_info", "child_types") {
		parts = append(parts, sqlType{field.get("second")})
	}
	return parts
}

// holds reports whether the type, or any type within it, is of some kind.
func (t sqlType) holds(kind func(sqlType) bool) bool {
	return kind(t) || slices.ContainsFunc(t.parts(), func(part sqlType) bool { return part.holds(kind) })
}

// conversions visits each pair of simple types that a cast from t converts between.
func (t sqlType) conversions(to sqlType, visit func(from, to sqlType)) {
	sources, targets := t.parts(), to.parts()
	if len(sources)+len(targets) == 0 {
		visit(t, to)
	}
	if len(targets) == 0 {
		for _, source := range sources {
			source.conversions(to, visit)
		}
	}
	for i, target := range targets {
		if len(sources) == 0 {
			t.conversions(target, visit)
		} else if j := t.counterpart(to, i); j >= 0 && j < len(sources) {
			sources[j].conversions(target, visit)
		}
	}
}

// counterpart finds the part of t that a cast turns into part i of another type: by name, if t has names.
func (t sqlType) counterpart(to sqlType, i int) int {
	fields := t.get("type_info", "child_types")
	name := fold(to.get("type_info", "child_types").at(i).str("first"))
	if name == "" || fields.at(0).str("first") == "" {
		return i
	}
	return slices.IndexFunc(fields.kids, func(field *node) bool { return fold(field.str("first")) == name })
}

// spell names the everyday types as DuckDB does, and gives "" for the rest.
func (t sqlType) spell() string {
	switch id := t.id(); {
	case t.isJSON():
		return "JSON"
	case t.isDecimal():
		return fmt.Sprintf("DECIMAL(%d,%d)", t.number("type_info", "width"), t.scale())
	case id == "TIMESTAMP WITH TIME ZONE" || plainTypes[id] || integerTypes[id]:
		return id
	case id == "LIST" && t.parts()[0].spell() != "":
		return t.parts()[0].spell() + "[]"
	}
	return ""
}
