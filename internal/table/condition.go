package table

// ConditionKind is the part of a header that a condition comes from.
type ConditionKind string

// The kinds of condition. Only a Filter leaves a row out without rejecting it.
const (
	Filter    ConditionKind = "filter"
	Rule      ConditionKind = "rule"
	NotNull   ConditionKind = "not_null"
	Reference ConditionKind = "reference"
	NullGrain ConditionKind = "grain"
)

// Condition is a reason for a row to be left out.
type Condition struct {
	Kind ConditionKind `json:"kind"`
	Name string        `json:"name"`
	// Reason is what a reject is told.
	Reason string `json:"reason"`
	// Holds is SQL that is true for such a row, and never null.
	Holds string `json:"-"`
	// Columns are the ones that it is about, where the header names them.
	Columns []string `json:"-"`
	// Canonical is Holds without comments and white space.
	Canonical string
}
