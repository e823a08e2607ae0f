package trino

import (
	"context"
	"fmt"
	"time"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/trino/dialect"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/zones"
)

// SetClock implements [engine.Calendar].
func (e *Engine) SetClock(_ context.Context, now time.Time) error {
	e.now.Store(&now)
	return nil
}

// bind gives Trino a statement with the session's tables, and with the engine's clock in place of its own.
func (s *session) bind(statement string) string {
	if now := s.engine.now.Load(); now != nil {
		statement = dialect.AtInstant(statement, *now)
	}
	return s.tables.Bind(statement)
}

// SetZone implements [engine.Calendar]. Trino cuts an instant in the zone that the value carries, which for a stored one is UTC.
func (*Engine) SetZone(_ context.Context, zone string) error {
	if zones.IsUTC(zone) {
		return nil
	}
	return problem.Refusal(fmt.Sprintf("Trino cuts stored instants into days in UTC, whatever is declared; "+
		"write `timezone: UTC`, and in models `x at time zone '%s'`", zone))
}

// ZoneRules implements [engine.Calendar].
func (e *Engine) ZoneRules(ctx context.Context) (string, error) {
	version, err := e.store.server.Query(ctx, "select version()")
	if err != nil {
		return "", err
	}
	return "Trino " + version.Rows[0][0].String, nil
}

// Offsets implements [engine.Calendar].
func (*Engine) Offsets(zone string, starts []int64, step, steps int64) string {
	return fmt.Sprintf(`
		select start, instant, date_diff('second', timestamp '1970-01-01 00:00:00', cast(from_unixtime(instant, %s) as timestamp)) - instant as seconds_east
		from (
			select start, start + bigint '%d' * n as instant
			from (values %s) as starts (start) cross join unnest(sequence(0, %d)) as steps (n))`,
		engine.Literal(zone), step, engine.Numbers(starts), steps)
}
