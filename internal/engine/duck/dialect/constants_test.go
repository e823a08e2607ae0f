package dialect

import "testing"

// Fault 90: DuckDB works these constants out before it gives a plan.
func TestConstantsHideNoFloat(t *testing.T) {
	d := open(t)
	_, flaws, err := d.Define(t.Context(), `
		create macro share(x, n) as x * (n / 2)::decimal(9, 2);
		create macro third(x) as x * (1 / 3)::decimal(9, 4);
		create macro money(x) as x::decimal(9, 2);`)
	must(t, err)
	expectFlaw(t, "macros", flaws, "")
	for _, query := range []string{
		"id * (0.29 / 2)::decimal(9, 2)", "amount + cast(0.29 / 2 as decimal(9, 2))", "amount - round(0.29 / 2, 2)::decimal(9, 2)",
		"id * (7 / 2)::int", "id * pow(1.05, 3)::decimal(9, 6)", "id * 1.45e-1::decimal(9, 2)", "id * 0.145::double::decimal(9, 2)",
		"id * (0.29 // 2)::decimal(9, 2)", "round((0.29 / 2)::decimal(9, 2), 2)", "share(id, 0.29)", "third(amount)",
		"id * money(0.29 / 2)", "id * half(0.29)::decimal(9, 2)", "select * from validated.rates, unnest([(0.29 / 2)::decimal(9, 2)])",
	} {
		expectExactness(t, d, query, "float")
	}
	for _, query := range []string{
		"id * (7 // 2)::int", "id * div_exact(0.29, 2, 2)", "id * money(0.145)", "(case when f > 1 / 2 then amount end)::decimal(18, 2)",
	} {
		expectExactness(t, d, query, "")
	}
}

// Fault 90: a decimal with no scale has three places.
func TestDecimalNeedsItsScale(t *testing.T) {
	d := open(t)
	for _, cast := range []string{"fine::numeric", "cast(fine as decimal)", "l::dec[]", "s::struct(price numeric)"} {
		syntax, err := d.Parse(t.Context(), "select "+cast+" from validated.t")
		must(t, err)
		expectFlaw(t, cast, syntax.Flaws, "a decimal with no scale")
	}
}
