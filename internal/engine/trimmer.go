package engine

import "context"

// Trimmer is a [Dialect] that can tell whether two queries differ only in what they make of some columns.
type Trimmer interface {
	// CanonicalWithout returns the [Syntax.Canonical] of a query without the selected items that name one of the columns.
	CanonicalWithout(ctx context.Context, query string, columns []string) (string, error)
}
