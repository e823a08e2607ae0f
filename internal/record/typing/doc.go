// Package typing reads one value as its field's type. A typed value is exactly what was written: what has two readings is a flaw.
package typing
