package dialect

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/internal/engine"
)

func TestDefine(t *testing.T) {
	d := open(t)
	got, flaws, err := d.Define(t.Context(), `-- Fees; in euros.
CREATE OR REPLACE MACRO "Fee"(x, rate := 0.5) AS x * rate /* ; */;;
create function label(x integer) as x || ';', (x, y) as cents(x) || $$;$$ -- no semicolon`)
	must(t, err)
	expectFlaw(t, "", flaws, "")
	want := []engine.Macro{
		{Name: "fee", SQL: `CREATE OR REPLACE MACRO "Fee"(x, rate := 0.5) AS x * rate`},
		{Name: "label", SQL: `create function label(x integer) as x || ';', (x, y) as cents(x) || $$;$$`},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"1.51;200;"}, texts(t, d, "select fee(3) || label(1) || label(2, 0)")); diff != "" {
		t.Error(diff)
	}
}

func TestDefineFlaws(t *testing.T) {
	d := open(t)
	for text, want := range map[string]string{
		"-- nothing": "1: there is no macro",
		"create macro a() as 1;\ndrop table raw.x":                      "2: a file of macros holds only",
		"create temp macro m() as 1":                                    "holds only",
		"create macro raw.m() as 1":                                     "plain name",
		"create macro m(x)":                                             "no AS",
		"create macro m(":                                               "no AS",
		"create macro":                                                  "plain name",
		"\ncreate macro m(x) as\nx + + from":                            "3: syntax error",
		"create macro m(x) as y":                                        `"y" was not found`,
		"create macro Sum(x) as 1":                                      "built-in",
		"create or replace macro div_exact(a, b, c) as 1":               "built-in",
		"create or replace macro cents(x) as 1":                         "already defined",
		"\n\ncreate macro m() as\n(select max(id) from raw.x)":          "4: a macro cannot read raw.x",
		"create macro m(t) as table\nfrom t":                            "2: a macro cannot read t",
		"create macro m(t) as table from query_table(t)":                "query_table()",
		"create macro m(x := getenv('A')) as x":                         "getenv()",
		"create macro m(x) as x, (x, y) as current_setting(x)":          "current_setting()",
		"create macro m() as table select 1, (x) as table from glob(x)": "glob()",
		"create macro m(x) as m(x)":                                     "calls itself",
		"create macro m() as table from cents(1)":                       "cents()",
	} {
		_, flaws, err := d.Define(t.Context(), text)
		must(t, err)
		expectFlaw(t, text, flaws, want)
	}
}

func TestAMacroCannotUseALaterOne(t *testing.T) {
	const text = "create macro early(l) as list_transform(l, lambda x: late(x)); create macro late(x) as now()"
	macros, flaws, err := open(t).Define(t.Context(), text)
	must(t, err)
	expectFlaw(t, text, flaws, "late")
	if len(macros) != 1 {
		t.Errorf("got %v, want only one of the two", macros)
	}
}

func TestCanonicalTakesInMacros(t *testing.T) {
	canonical := func(macros string) string {
		d := open(t)
		_, flaws, err := d.Define(t.Context(), macros+"; create macro outermost(x) as inmost(x, 1)")
		must(t, err)
		expectFlaw(t, macros, flaws, "")
		return parse(t, d, "select outermost(1)").Canonical
	}
	base := canonical("create macro inmost(a, b) as a - b")
	for macros, same := range map[string]bool{
		"create macro unused() as 1;\nCREATE MACRO inmost( a,b ) /* less */ AS a-b": true,
		"create macro inmost(a, b) as a + b":                                        false,
		"create macro inmost(b, a) as a - b":                                        false,
	} {
		if got := canonical(macros) == base; got != same {
			t.Errorf("%s\nsame: got %v, want %v", macros, got, same)
		}
	}
}

func TestMacrosWorkFromAnotherCatalog(t *testing.T) {
	conn, err := open(t).db.Conn(t.Context())
	must(t, err)
	var got string
	must(t, conn.QueryRowContext(t.Context(), `
		attach ':memory:' as scratch; set search_path = 'scratch.main,memory.main';
		select cents(div_exact(1359.91, 4, 2))::varchar`).Scan(&got))
	must(t, conn.Close())
	if got != "33998" {
		t.Errorf("got %s, want 33998", got)
	}
}
