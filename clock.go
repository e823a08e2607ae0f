package tieout

import (
	"fmt"
	"time"

	"github.com/tieout/tieout/internal/kit/problem"
)

// readAsOf sets the turn's clock to the time that the caller named, if any. It needs the project, for its zone.
func (t *turn) readAsOf() error {
	if t.options.AsOf == "" {
		return nil
	}
	asOf, ok := t.project.Instant(t.options.AsOf)
	if !ok {
		return problem.New(fmt.Sprintf("--as-of takes a day or a time, such as 2026-01-31 or 2026-01-31T17:00:00Z, not %q", t.options.AsOf))
	}
	t.now = asOf
	return nil
}

// clock returns the one time that all SQL of the turn is told.
func (t *turn) clock() time.Time {
	if t.now.IsZero() {
		t.now = time.Now().UTC().Truncate(time.Millisecond)
	}
	return t.now
}
