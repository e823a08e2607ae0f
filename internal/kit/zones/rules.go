package zones

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sort"
	"time"

	"github.com/tieout/tieout/internal/engine"
)

// Rules are the offsets that a zone has had and will have.
type Rules struct {
	// changes are in order, and the first holds since always.
	changes []change
}

// change is an instant from which an offset holds. Both are in seconds.
type change struct{ at, offset int64 }

const (
	// No zone changed before firstYear. From lastYear on, each repeats what it did in an earlier year with the same calendar.
	firstYear, lastYear = 1840, 2140
	// The search for changes starts with steps of about three days, which no offset has been shorter than, and ends with seconds.
	widestStep = 1 << 18
	narrowing  = 8
	// stepsAtOnce keeps each series within what every engine allows.
	stepsAtOnce = 1024
)

func startOf(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix() }

// Learn asks an engine for its rules for a zone.
func Learn(ctx context.Context, e engine.Engine, zone string) (_ *Rules, err error) {
	session, err := e.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	var starts []int64
	for start := startOf(firstYear); start < startOf(lastYear+1); start += widestStep * stepsAtOnce {
		starts = append(starts, start)
	}
	first, err := session.Query(ctx, "select seconds_east from ("+e.Offsets(zone, starts[:1], 1, 0)+")")
	if err != nil {
		return nil, err
	}
	rules := &Rules{[]change{{math.MinInt64, engine.Int(first.Rows[0][0])}}}

	for step, steps := int64(widestStep), int64(stepsAtOnce); len(starts) > 0; step, steps = step/narrowing, narrowing {
		changed, err := session.Query(ctx, fmt.Sprintf(`
			select instant, seconds_east
			from (select *, lag(seconds_east) over (partition by start order by instant) as earlier from (%s))
			where seconds_east <> earlier order by instant`, e.Offsets(zone, starts, step, steps)))
		if err != nil {
			return nil, err
		}
		starts = nil
		for _, row := range changed.Rows {
			if step == 1 {
				rules.changes = append(rules.changes, change{engine.Int(row[0]), engine.Int(row[1])})
			} else {
				starts = append(starts, engine.Int(row[0])-step)
			}
		}
	}
	return rules, nil
}

// Offset returns the seconds east of UTC at an instant, and a stretch around it in which that holds.
func (r *Rules) Offset(instant int64) (offset, from, to int64) {
	if instant >= startOf(lastYear) {
		offset, _, _ = r.Offset(inEarlierYear(instant))
		return offset, instant, instant
	}
	next := sort.Search(len(r.changes), func(i int) bool { return r.changes[i].at > instant })
	to = startOf(lastYear)
	if next < len(r.changes) {
		to = r.changes[next].at
	}
	return r.changes[next-1].offset, r.changes[next-1].at, to
}

// inEarlierYear moves an instant to the last year before lastYear that has the same calendar.
func inEarlierYear(instant int64) int64 {
	calendar := func(year int) [2]int64 {
		return [2]int64{int64(time.Unix(startOf(year), 0).UTC().Weekday()), startOf(year+1) - startOf(year)}
	}
	year, earlier := time.Unix(instant, 0).UTC().Year(), lastYear-1
	for calendar(earlier) != calendar(year) {
		earlier--
	}
	return instant - startOf(year) + startOf(earlier)
}
