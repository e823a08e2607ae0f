package duck

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tieout/tieout/internal/engine"
)

// stoppedClock is the instant that SQL is told. Unit tests set it side by side, and DuckDB lets one at a time replace a macro.
type stoppedClock struct {
	sync.Mutex
	at time.Time
}

// clockMacros hide DuckDB's own functions, which its keywords such as current_date stand for too.
const clockMacros = `
	create or replace macro memory.main.now() as $now::timestamptz;
	create or replace macro memory.main.transaction_timestamp() as $now::timestamptz;
	create or replace macro memory.main.get_current_timestamp() as $now::timestamptz;
	create or replace macro memory.main.get_current_time() as $now::timestamptz::timetz;
	create or replace macro memory.main.current_localtimestamp() as $now::timestamptz::timestamp;
	create or replace macro memory.main.current_localtime() as $now::timestamptz::timestamp::time;
	create or replace macro memory.main."current_date"() as $now::timestamptz::date;
	create or replace macro memory.main.today() as $now::timestamptz::date;
	create or replace macro memory.main.age
		(since) as system.main.age($now::timestamptz::date::timestamp, since),
		(until, since) as system.main.age(until, since)`

// SetClock implements [engine.Calendar].
func (e *Engine) SetClock(ctx context.Context, now time.Time) error {
	e.clock.Lock()
	defer e.clock.Unlock()
	if e.clock.at.Equal(now) {
		return nil
	}
	instant := engine.Literal(now.UTC().Format(time.RFC3339Nano))
	if _, err := e.db.ExecContext(ctx, strings.ReplaceAll(clockMacros, "$now", instant)); err != nil {
		return fmt.Errorf("set the clock: %w", plain(ctx, err))
	}
	e.clock.at = now
	return nil
}

// SetZone implements [engine.Calendar].
func (e *Engine) SetZone(ctx context.Context, zone string) error { return setZone(ctx, e.db, zone) }

func setZone(ctx context.Context, db *sql.DB, zone string) error {
	_, err := db.ExecContext(ctx, "set global TimeZone = "+engine.Literal(zone))
	return plain(ctx, err)
}

// ZoneRules implements [engine.Calendar]. The rules are compiled into DuckDB.
func (e *Engine) ZoneRules(context.Context) (string, error) { return "DuckDB " + Version(), nil }

// Offsets implements [engine.Calendar].
func (e *Engine) Offsets(zone string, starts []int64, step, steps int64) string {
	return fmt.Sprintf(`
		select start, instant, epoch_ms(timezone(%s, to_timestamp(instant))) // 1000 - instant as seconds_east
		from (select start, start + %d * n as instant from unnest([%s]::bigint[]) as starts (start), generate_series(0, %d) as steps (n))`,
		engine.Literal(zone), step, engine.Numbers(starts), steps)
}
