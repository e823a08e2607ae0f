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
