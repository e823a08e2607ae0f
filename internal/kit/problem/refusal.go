package problem

import "errors"

// Refusal is the error for data that cannot be taken or published as it is.
// Trying again changes nothing until the data, the project or a batch is mended.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// IsVerdict reports whether an error says that the data or the project will not do, and not that something broke.
func IsVerdict(err error) bool {
	_, refused := errors.AsType[Refusal](err)
	_, wrong := errors.AsType[List](err)
	return refused || wrong
}
