package record

// Claim is what a source makes of a record before typing it.
type Claim uint8

// The claims.
const (
	Unclaimed Claim = iota
	Ignored
	Taken
	Disputed // a key that decides it came twice
)
