package problem

// Refusal is the error for data that cannot be taken or published as it is.
// Trying again changes nothing until the data, the project or a batch is mended.
type Refusal string

func (r Refusal) Error() string { return string(r) }
