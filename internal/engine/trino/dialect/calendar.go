package dialect

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/engine"
)

// clockTypes are the types of the words that read the clock, with $p for a precision.
var clockTypes = map[string]string{
	"now": "timestamp($p) with time zone", "current_timestamp": "timestamp($p) with time zone", "localtimestamp": "timestamp($p)",
	"current_time": "time($p) with time zone", "localtime": "time($p)", "current_date": "date",
}

// clockAt says how much of the clock the token at i reads.
func (ts tokens) clockAt(i int) engine.ClockUse {
	isColumn := ts[i].isName() && !ts.at(i+1).is("(")
	switch {
	case ts[i].kind != word && ts[i].kind != quoted, isColumn, clockTypes[ts[i].name()] == "":
		return engine.NoClock
	case ts[i].name() == "current_date":
		return engine.ReadsDate
	}
	return engine.ReadsInstant
}

// AtInstant replaces each reading of the clock with an instant, in the type that the reading has.
func AtInstant(sql string, now time.Time) string {
	ts := tokenize(sql)
	var stopped strings.Builder
	copied := 0
	for i, t := range ts {
		if ts.clockAt(i) == engine.NoClock {
			continue
		}
		last, precision := i, "3"
		if ts.at(i + 1).is("(") {
			last = min(ts.partner(i+1), len(ts)-1)
		}
		if last == i+3 {
			precision = ts[i+2].text
		}
		stopped.WriteString(sql[copied:t.start] + "cast(timestamp '" + now.UTC().Format("2006-01-02 15:04:05.000") + " UTC' as " +
			strings.Replace(clockTypes[t.name()], "$p", precision, 1) + ")")
		copied = ts[last].end()
	}
	return stopped.String() + sql[copied:]
}

var (
	zoneFunctions = set("at_timezone with_timezone from_unixtime parse_datetime zone")
	// dayWords start a cast, a literal or a call that may take the calendar's view of an instant.
	dayWords = set(`date date_add date_diff date_format date_trunc day day_of_month day_of_week day_of_year dow doy extract format
		format_datetime hour interval last_day_of_month month quarter time timestamp to_char to_iso8601 varchar week week_of_year year year_of_week yow`)
)

// CutsDays implements [engine.Dialect]. Without types to go by, it counts any word of the
// calendar in a query that names an instant with no AT TIME ZONE after it.
func (d *Dialect) CutsDays(_ context.Context, query string) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ts := tokenize(query)
	namesInstant, dayWord := false, -1
	for i, t := range ts {
		switch {
		case t.kind != word && t.kind != quoted:
		case slices.Contains(d.instants, t.name()):
			namesInstant = namesInstant || !ts.at(i+1).is("at")
		case dayWords[t.name()] && dayWord < 0 && !ts.at(i-1).is("at"):
			dayWord = i
		}
	}
	if !namesInstant || dayWord < 0 {
		return 0, nil
	}
	return lineAt(query, ts[dayWord].start), nil
}
