package contracts

import (
	"math"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/kit/zones"
)

// Zone returns the name of the source's timezone, or "".
func (s *Source) Zone() string {
	if s.zone == nil {
		return ""
	}
	return s.zone.String()
}

// UseZoneRules has times typed by an engine's rules for the source's zone, which may be newer or older than Go's.
func (s *Source) UseZoneRules(rules *zones.Rules) { s.zoneRules = rules }

// zone turns wall clock times into instants. It remembers a stretch in which the clocks did not change.
type zone struct {
	location *time.Location
	// rules are nil where no engine is at hand, as in landing.
	rules            *zones.Rules
	from, to, offset int64
}

func (z *zone) instant(wall int64) (int64, flaw) {
	if z.location == nil {
		return 0, noOffset
	}
	if z.from < wall && wall < z.to {
		return wall - z.offset, sound
	}
	before, after := z.offsetAt(wall-secondsPerDay), z.offsetAt(wall+secondsPerDay)
	early, late := z.offsetAt(wall-before) == before, z.offsetAt(wall-after) == after
	switch {
	case early && late && before != after:
		return 0, timeCameTwice
	case early:
		z.remember(wall - before)
		return wall - before, sound
	case late:
		return wall - after, sound
	}
	return 0, timeNeverCame
}

// named reads a wall clock time by the zone's own abbreviation, which also settles one that came twice.
func (z *zone) named(wall int64, abbreviation []byte) (int64, flaw) {
	if z.location == nil {
		return 0, foreignZone
	}
	for _, near := range []int64{wall - secondsPerDay, wall + secondsPerDay} {
		instant := wall - z.offsetAt(near)
		name, offset := time.Unix(instant, 0).In(z.location).Zone()
		if instant+int64(offset) == wall && strings.EqualFold(name, string(abbreviation)) {
			return instant, sound
		}
	}
	return 0, foreignZone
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
