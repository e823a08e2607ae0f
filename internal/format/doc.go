// Package format is the seam between a file's bytes and its records. A [Format] says how a file splits into
// records and where each stands; typing and totals are the same for all. [Text] is what formats of text share.
package format
