// Package store is the seam between the stages and where a warehouse's files are kept.
package store
