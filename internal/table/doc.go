// Package table says how a built table is stored: its parts, and what became of each row.
// No other package knows the columns in which that is kept.
package table
