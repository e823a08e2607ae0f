// Package change shows what an edit to a project would do, before it is published.
package change
