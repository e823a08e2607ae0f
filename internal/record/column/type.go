// Package column holds typed records as column buffers, in a form that any
// engine can take without converting a value.
package column

// Kind is a type without its parameters.
type Kind uint8

// The kinds, each with the buffer of a [Vector] that holds its values.
const (
	Text        Kind = iota + 1 // Bytes and Ends; valid UTF-8
	JSON                        // Bytes and Ends; valid JSON
	Boolean                     // Ints: 0 or 1
	Integer                     // Ints, within 32 bits
	Bigint                      // Ints
	Decimal                     // the value times 10^Scale: in Ints up to 18 digits, otherwise in Wide
	Double                      // Floats
	Date                        // Ints: days since 1970-01-01
	Timestamp                   // Ints: microseconds since 1970-01-01 00:00 on the wall clock
	Timestamptz                 // Ints: microseconds since 1970-01-01 00:00 UTC
	List                        // Ends, which index Children[0]
	Struct                      // Children, each as long as the struct's own vector
)

// NarrowDigits is the greatest precision of a decimal that is held in 64 bits.
const NarrowDigits = 18

// Type is the type of a column.
type Type struct {
	Kind             Kind
	Precision, Scale int
	// Children are a struct's members, or a list's one unnamed element.
	Children []Def
}

// Def names a column.
type Def struct {
	Name string
	Type Type
}
