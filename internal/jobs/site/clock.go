package site

import (
	"fmt"
	"time"

	"github.com/tieout/tieout/internal/kit/problem"
)

// ReadAsOf sets the call's clock to the time that the caller named, if any. It needs the project, for its zone.
func (call *Call) ReadAsOf() error {
	if call.Options.AsOf == "" {
		return nil
	}
	asOf, ok := call.Project.Instant(call.Options.AsOf)
	if !ok {
		return problem.New(fmt.Sprintf("--as-of takes a day or a time, such as 2026-01-31 or 2026-01-31T17:00:00Z, not %q", call.Options.AsOf))
	}
	call.now = asOf
	return nil
}

// Clock returns the one time that all SQL of the call is told.
func (call *Call) Clock() time.Time {
	if call.now.IsZero() {
		call.now = time.Now().UTC().Truncate(time.Millisecond)
	}
	return call.now
}
