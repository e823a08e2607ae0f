// Package csv reads rows of cells with a delimiter between them, in any dialect, and finds their header.
package csv
