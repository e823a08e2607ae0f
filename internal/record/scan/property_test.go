package scan_test

import (
	"flag"
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
	"github.com/tieout/tieout/internal/record/typing"
)

// TestMain fixes the seed of the property tests, unless the command line gives another.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// typeText returns the value of a source's first field, or "" for a reject.
func typeText(t *typing.Typist, s *contracts.Source, text string) string {
	f := &s.Fields[0]
	v := column.NewVector(&f.Type)
	t.Notation = s.Reading().Notation(false)
	if t.Put(f, []byte(text), record.Cell{End: uint32(len(text)), Form: record.CSVText}, &v) != record.Sound {
		return ""
	}
	return show(f.Type, &v, 0)
}

func referenceDecimal(text string, precision, scale int, round string) string {
	pow := func(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
	exact, _ := new(big.Rat).SetString(text)
	exact.Mul(exact, new(big.Rat).SetInt(pow(scale)))
	units, rest := new(big.Int).QuoRem(exact.Num(), exact.Denom(), new(big.Int))
	if rest.Sign() != 0 && round == "" {
		return ""
	}
	if half := rest.Lsh(rest, 1).CmpAbs(exact.Denom()); half > 0 || half == 0 && (round == "half_up" || units.Bit(0) == 1) {
		units.Add(units, big.NewInt(int64(exact.Sign())))
	}
	if units.CmpAbs(pow(precision)) >= 0 {
		return ""
	}
	return new(big.Rat).SetFrac(units, pow(scale)).FloatString(scale)
}

func TestDecimalsAgainstBigRat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.IntRange(1, record.MaxDigits).Draw(t, "precision")
		scale := rapid.IntRange(0, precision).Draw(t, "scale")
		round := rapid.SampledFrom([]string{"", "half_up", "half_even"}).Draw(t, "round")
		contract := fmt.Sprintf("format: csv\nfields:\n  v:\n    type: decimal(%d,%d)\n", precision, scale)
		if round != "" {
			contract += "    round: " + round
		}
		digits := fmt.Sprintf(`-?([0-9]{1,%d}|9{1,%[1]d})(\.([0-9]{0,%d}|9{%[2]d})[059]0?)?(e-?[0-9])?`, precision-scale+1, scale)
		text := rapid.StringMatching(digits).Draw(t, "text")
		if got, want := typeText(new(typing.Typist), source(t, contract), text), referenceDecimal(text, precision, scale, round); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestInstantsAgainstTime(t *testing.T) {
	free := source(t, "format: csv\nfields: {v: timestamptz}")
	declared := source(t, "format: csv\nfields: {v: {type: timestamptz, format: '%m/%d/%Y %I:%M:%S.%f %p %z'}}")
	rapid.Check(t, func(t *rapid.T) {
		const day = int64(24 * time.Hour / time.Microsecond)
		days := rapid.Int64Range(time.Time{}.UnixMicro()/day+1, time.Date(9999, 12, 29, 0, 0, 0, 0, time.UTC).UnixMicro()/day).Draw(t, "days")
		instant := time.UnixMicro(days*day + rapid.Int64Range(0, day).Draw(t, "micros"))
		local := instant.In(time.FixedZone("", 60*rapid.IntRange(-14*60, 14*60).Draw(t, "offset")))
		for layout, s := range map[string]*contracts.Source{
			time.RFC3339Nano: free, "2 January 2006 3:04:05.999999 pm -0700": free, "1/2/2006 03:04:05.000000 PM Z07:00": declared,
		} {
			if got, want := typeText(new(typing.Typist), s, local.Format(layout)), instant.UTC().Format(microLayout); got != want {
				t.Fatalf("%s: got %q, want %q", local.Format(layout), got, want)
			}
		}
	})
}

// Near each change of the clocks, a wall time is taken exactly when one instant shows it.
func TestWallClocksAgainstTime(t *testing.T) {
	for _, name := range strings.Fields("Europe/Berlin America/Sao_Paulo Australia/Lord_Howe Pacific/Apia Africa/Casablanca") {
		s := source(t, "format: csv\nfields: {v: timestamptz}\ntimezone: "+name)
		reader := typing.NewTypist(s)
		first, last := time.Date(2011, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2013, 1, 1, 0, 0, 0, 0, time.UTC)
		instants := map[string][]string{}
		for at := first.AddDate(0, 0, -1); at.Before(last.AddDate(0, 0, 1)); at = at.Add(30 * time.Minute) {
			wall := at.In(s.Location).Format(time.DateTime)
			instants[wall] = append(instants[wall], at.Format(time.DateTime))
		}
		for at := first; at.Before(last); at = at.Add(30 * time.Minute) {
			wall, want := at.Format(time.DateTime), ""
			if len(instants[wall]) == 1 {
				want = instants[wall][0]
			}
			if got := typeText(&reader, s, wall); got != want {
				t.Fatalf("%s in %s: got %q, want %q", wall, name, got, want)
			}
		}
	}
}
