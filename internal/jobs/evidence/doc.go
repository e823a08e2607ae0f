// Package evidence answers where a figure came from and whether it still holds.
package evidence
