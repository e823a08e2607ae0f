package engine

import "strings"

// Ident quotes a name.
func Ident(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// TableIdent quotes a name such as validated.payments.
func TableIdent(table string) string {
	schema, name, _ := strings.Cut(table, ".")
	return Ident(schema) + "." + Ident(name)
}

// Literal quotes a text, for statements that cannot bind values.
func Literal(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// Bracket encloses users' SQL, which may end in a comment.
func Bracket(sql string) string {
	return "(" + sql + "\n)"
}

// Idents quotes names as a list.
func Idents(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Ident(name)
	}
	return strings.Join(quoted, ", ")
}

// Casts is a select list that gives each column under its own name and type.
func Casts(columns []Column) string {
	casts := make([]string, len(columns))
	for i, c := range columns {
		casts[i] = "cast(" + Ident(c.Name) + " as " + c.Type + ") as " + Ident(c.Name)
	}
	return strings.Join(casts, ", ")
}

// SameKey is the condition that two relations agree on the columns, none of them null.
func SameKey(left, right string, columns []string) string {
	terms := []string{"true"}
	for _, c := range columns {
		terms = append(terms, left+"."+Ident(c)+" = "+right+"."+Ident(c))
	}
	return strings.Join(terms, " and ")
}
