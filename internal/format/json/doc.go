// Package json reads one object a line, or one array of objects.
package json
