package table

import "strings"

// Layer is a schema that models build into.
type Layer string

// The layers.
const (
	Validated Layer = "validated"
	Published Layer = "published"
)

// Short returns a table's name without its schema.
func Short(table string) string {
	_, name, _ := strings.Cut(table, ".")
	return name
}

// IsPublished reports whether a table is in the published layer.
func IsPublished(table string) bool { return strings.HasPrefix(table, string(Published)+".") }
