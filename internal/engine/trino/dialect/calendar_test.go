package dialect

import (
	"testing"
	"time"

	"github.com/tieout/tieout/internal/engine"
)

func TestAtInstant(t *testing.T) {
	const at = "cast(timestamp '2026-01-31 17:00:00.000 UTC' as "
	now := time.Date(2026, 1, 31, 17, 0, 0, 0, time.UTC)
	for sql, want := range map[string]string{
		"due < current_date":           "due < " + at + "date)",
		"now() > NOW ( )":              at + "timestamp(3) with time zone) > " + at + "timestamp(3) with time zone)",
		"localtimestamp(6), 1":         at + "timestamp(6)), 1",
		`now, t.now, 'now()' -- now()`: `now, t.now, 'now()' -- now()`,
	} {
		if got := AtInstant(sql, now); got != want {
			t.Errorf("%s\ngives %s\n want %s", sql, got, want)
		}
	}
}

// Fault 88.
func TestCutsDays(t *testing.T) {
	d := New(nil)
	if err := d.Declare(t.Context(), "validated.p", []engine.Column{{Name: "paid_at", Type: "TIMESTAMP(6) WITH TIME ZONE"}}); err != nil {
		t.Fatal(err)
	}
	for expression, want := range map[string]bool{
		"cast(paid_at as date)": true, "date_trunc('month', paid_at)": true, "paid_at >= timestamp '2027-01-01'": true,
		"max(paid_at)": false, "cast(paid_at at time zone 'Asia/Tokyo' as date)": false, "year(born_on)": false,
	} {
		line, err := d.CutsDays(t.Context(), "select "+expression+" from validated.p")
		if err != nil || line > 0 != want {
			t.Errorf("%s: got line %d, %v; want a cut: %t", expression, line, err, want)
		}
	}
}
