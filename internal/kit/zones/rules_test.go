package zones_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/duck"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/kit/zones"
	"github.com/tieout/tieout/internal/store/folder"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fault 89: the rules that were learnt give the engine's own offset, at random instants and on either side of each change.
func TestRulesAreTheEngines(t *testing.T) {
	warehouse, err := folder.Open(t.Context(), t.TempDir())
	must(t, err)
	e, err := duck.Open(t.Context(), warehouse, memory.For(0))
	must(t, err)
	defer e.Close()
	session, err := e.Session(t.Context())
	must(t, err)
	defer session.Close()

	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"America/Vancouver", "Europe/Berlin", "Australia/Lord_Howe", "Africa/Casablanca", "America/Boa_Vista", "Pacific/Apia", "Etc/GMT+5"} {
		rules, err := zones.Learn(t.Context(), e, zone)
		must(t, err)
		var instants []int64
		for _, years := range [][2]int{{1700, 1970}, {1970, 2040}, {2040, 9999}} {
			first, last := time.Date(years[0], 1, 1, 0, 0, 0, 0, time.UTC).Unix(), time.Date(years[1], 1, 1, 0, 0, 0, 0, time.UTC).Unix()
			for range 300 {
				instant := first + random.Int64N(last-first)
				_, _, to := rules.Offset(instant)
				instants = append(instants, instant, to-1, to)
			}
		}
		offsets, err := session.Query(t.Context(), fmt.Sprintf(`
			select t, date_diff('second', timestamp '1970-01-01', timezone('%s', to_timestamp(t))) - t from unnest([%s]) as instants (t)`,
			zone, engine.Numbers(instants)))
		must(t, err)
		for _, row := range offsets.Rows {
			if got, _, _ := rules.Offset(engine.Int(row[0])); got != engine.Int(row[1]) {
				t.Fatalf("%s at %s: offset %d, want %s", zone, time.Unix(engine.Int(row[0]), 0).UTC(), got, row[1].String)
			}
		}
	}
}
