package reconcile

import (
	"cmp"
	"fmt"
)

// Summary is the finding on one line, without its keys and records.
func (f Finding) Summary() string {
	text := fmt.Sprintf("%s [%s]: %s", cmp.Or(f.Model, "the release"), f.Check, f.Message)
	if f.Want != "" {
		text += fmt.Sprintf(" (want %s, got %s)", f.Want, f.Got)
	}
	return text
}
