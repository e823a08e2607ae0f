package contracts

import (
	"fmt"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
)

// Calendar is a source's expect. Its days are midnights in UTC.
type Calendar struct {
	// Every is empty when nothing is expected.
	Every  Rhythm
	Except []time.Time
}

// Rhythm says how often a file comes.
type Rhythm string

// The rhythms.
const (
	Daily    Rhythm = "daily"
	Weekdays Rhythm = "weekdays"
	Monthly  Rhythm = "monthly"
)

func (c *Calendar) shape() yamlfile.Shape {
	every := yamlfile.Enum(&c.Every, Daily, Weekdays, Monthly)
	return yamlfile.Either(every, yamlfile.Object(
		yamlfile.Required("every", "daily, weekdays or monthly", every),
		yamlfile.Optional("except", "the days on which no file comes, such as holidays", yamlfile.List(&c.Except, func(day *time.Time) yamlfile.Shape {
			return yamlfile.Scalar(func(text string, _ problem.Position) (err error) {
				*day, err = ParseDay(text)
				return err
			})
		})),
	))
}

const monthOnly = "2006-01"

// ParseDay reads a day such as 2026-01-31, or a month such as 2026-01 as its first day.
func ParseDay(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, monthOnly} {
		if day, err := time.Parse(layout, text); err == nil {
			return day, nil
		}
	}
	return time.Time{}, fmt.Errorf("write a day such as 2026-01-31, or a month such as 2026-01, not %q", text)
}

// Name writes the day, or the month, that a file of this day stands for.
func (c Calendar) Name(day time.Time) string {
	if c.Every == Monthly {
		return day.Format(monthOnly)
	}
	return day.Format(time.DateOnly)
}

// Between names what is expected from one day to another, both included.
func (c Calendar) Between(first, last time.Time) (names []string) {
	excepted := map[string]bool{}
	for _, day := range c.Except {
		excepted[c.Name(day)] = true
	}
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		weekend := day.Weekday() == time.Saturday || day.Weekday() == time.Sunday
		if !excepted[c.Name(day)] && (c.Every != Weekdays || !weekend) {
			names = append(names, c.Name(day))
		}
	}
	return slices.Compact(names)
}
