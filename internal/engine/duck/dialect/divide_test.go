package dialect

import (
	"flag"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// evaluate gives an expression's value as text, or its error.
func evaluate(t testing.TB, d *Dialect, expression string) string {
	var got string
	if err := d.db.QueryRowContext(t.Context(), "select coalesce(("+expression+")::varchar, 'null')").Scan(&got); err != nil {
		return err.Error()
	}
	return got
}

func TestDivExact(t *testing.T) {
	d := open(t)
	for expression, want := range map[string]string{
		"div_exact(1359.91, 4, 2)":                                             "339.98",
		"div_exact(0.29, 2, 2)":                                                "0.15",
		"div_exact(0.29, -2, 2)":                                               "-0.15",
		"div_exact(-5, 2::utinyint, 0)":                                        "-3",
		"div_exact(-1, 1000::hugeint, 2)":                                      "0.00",
		"div_exact(null, 0, 2)":                                                "null",
		"div_exact(1, nullif(0, 0), 2)":                                        "null",
		"typeof(div_exact(1, 3, 18))":                                          "DECIMAL(38,18)",
		"div_exact((select 1), sum(8), scale := 2)":                            "0.13",
		"select max(div_exact(6, range, 0)) from range(3) where range > 0":     "6",
		"select sum(if(range = 0, 0, div_exact(6, range, 0))) from range(3)":   "9",
		"select count(div_exact(nullif(range % 2, 0), 2, 1)) from range(5000)": "2500",
		"div_exact(1000000::decimal(38, 18), 3::decimal(38, 18), 18)":          "333333.333333333333333333",
	} {
		if got := evaluate(t, d, expression); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
	for expression, want := range map[string]string{
		"div_exact(1, 0.00, 2)": "division by zero",
		"div_exact(10, 1, 37)":  "overflows DECIMAL(38,37)",
		"div_exact(1e2, 1, 2)":  "integers or decimals",
		"div_exact(1, 1, -1)":   "from 0 to 38",
	} {
		if got := evaluate(t, d, expression); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want an error with %q", expression, got, want)
		}
	}
}

func TestDivExactAgreesWithFractions(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	must(t, flag.Set("rapid.checks", "1000"))
	d := open(t)
	draw := func(r *rapid.T, label string) (string, *big.Rat) {
		// Small divisors give exact halves, and runs of nines give carries.
		digits := rapid.StringMatching(`[1248]|9{1,38}|[1-9][0-9]{0,37}|[1-9][0-9]{30,37}`).Draw(r, label)
		width := rapid.IntRange(len(digits), 38).Draw(r, label+" width")
		scale := rapid.IntRange(0, width).Draw(r, label+" scale")
		number, _ := new(big.Rat).SetString(fmt.Sprintf("%s%se-%d", rapid.SampledFrom([]string{"", "-"}).Draw(r, label+" sign"), digits, scale))
		return fmt.Sprintf("'%s'::decimal(%d, %d)", number.FloatString(scale), width, scale), number
	}
	rapid.Check(t, func(r *rapid.T) {
		aSQL, a := draw(r, "a")
		bSQL, b := draw(r, "b")
		scale := rapid.IntRange(0, 38).Draw(r, "scale")
		// FloatString rounds halves away from zero.
		want := new(big.Rat).Quo(a, b).FloatString(scale)
		call := fmt.Sprintf("div_exact(%s, %s, %d)", aSQL, bSQL, scale)
		got := evaluate(t, d, call)

		if len(strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")) > 38 {
			if !strings.Contains(got, "overflows") {
				r.Fatalf("%s: got %s, want an overflow", call, got)
			}
			return
		}
		wanted, _ := new(big.Rat).SetString(want)
		if number, ok := new(big.Rat).SetString(got); !ok || number.Cmp(wanted) != 0 {
			r.Fatalf("%s: got %s, want %s", call, got, want)
		}
	})
}

func BenchmarkDivExactOverAMillionRows(b *testing.B) {
	d := open(b)
	for b.Loop() {
		texts(b, d, "select sum(div_exact((range * 7.13)::decimal(18, 2), range % 97 + 1, 2)) from range(1000000)")
	}
}
