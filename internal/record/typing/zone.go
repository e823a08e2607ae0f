package typing

import (
	"math"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/kit/zones"
	"github.com/tieout/tieout/internal/record"
)

// zone turns wall clock times into instants. It remembers a stretch in which the clocks did not change.
type zone struct {
	location *time.Location
	// rules are nil where no engine is at hand, as in landing.
	rules            *zones.Rules
	from, to, offset int64
}

func (z *zone) instant(wall int64) (int64, record.Flaw) {
	if z.location == nil {
		return 0, record.NoOffset
	}
	if z.from < wall && wall < z.to {
		return wall - z.offset, record.Sound
	}
	before, after := z.offsetAt(wall-secondsPerDay), z.offsetAt(wall+secondsPerDay)
	early, late := z.offsetAt(wall-before) == before, z.offsetAt(wall-after) == after
	switch {
	case early && late && before != after:
		return 0, record.TimeCameTwice
	case early:
		z.remember(wall - before)
		return wall - before, record.Sound
	case late:
		return wall - after, record.Sound
	}
	return 0, record.TimeNeverCame
}

// named reads a wall clock time by the zone's own abbreviation, which also settles one that came twice.
func (z *zone) named(wall int64, abbreviation []byte) (int64, record.Flaw) {
	if z.location == nil {
		return 0, record.ForeignZone
	}
	for _, near := range []int64{wall - secondsPerDay, wall + secondsPerDay} {
		instant := wall - z.offsetAt(near)
		name, offset := time.Unix(instant, 0).In(z.location).Zone()
		if instant+int64(offset) == wall && strings.EqualFold(name, string(abbreviation)) {
			return instant, record.Sound
		}
	}
	return 0, record.ForeignZone
}

func (z *zone) offsetAt(instant int64) int64 {
	offset, _, _ := z.stretch(instant)
	return offset
}

func (z *zone) remember(instant int64) {
	offset, from, to := z.stretch(instant)
	z.from, z.to, z.offset = from+2*secondsPerDay, to-2*secondsPerDay, offset
}

// stretch returns the offset at an instant, and from when to when it holds.
func (z *zone) stretch(instant int64) (offset, from, to int64) {
	if z.rules != nil {
		return z.rules.Offset(instant)
	}
	local := time.Unix(instant, 0).In(z.location)
	_, seconds := local.Zone()
	start, end := local.ZoneBounds()
	if end.IsZero() {
		return int64(seconds), start.Unix(), math.MaxInt64
	}
	return int64(seconds), start.Unix(), end.Unix()
}
