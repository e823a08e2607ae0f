package dialect

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/engine"
)

const testMacros = `
create macro cents(x) as (x * 100)::bigint;
create macro tenths(x) as x::decimal(18, 1);
create macro net(x) as x::decimal(18, 1) + 1;
create macro half(x) as x / 2;
create macro total(x) as sum(x);
create macro grand_total(x) as total(x) + 0;
create macro age_in_days(d) as current_date - d;
create macro overdue(d) as age_in_days(d) > 30;
create macro jitter(x, most := 1) as x + most * random();
create macro spread(l) as unnest(l);
create macro upto(n) as table select range as step, (range + 1) as next from range(n);`

func columns(definitions ...string) []engine.Column {
	var all []engine.Column
	for _, definition := range definitions {
		name, kind, _ := strings.Cut(definition, " ")
		all = append(all, engine.Column{Name: name, Type: kind})
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openDatabase(t testing.TB) *sql.DB {
	t.Helper()
	db, err := sql.Open("duckdb", "")
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	_, err = db.ExecContext(t.Context(), `
		set global TimeZone = 'UTC'; set autoinstall_known_extensions = false; set autoload_known_extensions = false;
		set enable_external_access = false; set lock_configuration = true`)
	must(t, err)
	return db
}

// open gives a dialect that knows the test macros and three tables.
func open(t testing.TB) *Dialect {
	t.Helper()
	d, err := New(t.Context(), openDatabase(t))
	must(t, err)
	must(t, d.Declare(t.Context(), "raw.x", columns("id BIGINT", "amount DECIMAL(18,2)", "_file VARCHAR", "_line BIGINT")))
	must(t, d.Declare(t.Context(), "validated.t", columns(
		"id BIGINT", "k VARCHAR", "units INTEGER", "amount DECIMAL(18,2)", "fine DECIMAL(18,3)", "f DOUBLE",
		"d DATE", "ts TIMESTAMPTZ", "l DECIMAL(9,2)[]", "j JSON", "s STRUCT(price DECIMAL(9,2), weight DOUBLE)")))
	must(t, d.Declare(t.Context(), "validated.rates", columns("k VARCHAR", "rate DECIMAL(9,4)", "since DATE", "_file VARCHAR")))
	_, flaws, err := d.Define(t.Context(), testMacros)
	must(t, err)
	expectFlaw(t, testMacros, flaws, "")
	return d
}

func parse(t testing.TB, d *Dialect, query string) engine.Syntax {
	t.Helper()
	syntax, err := d.Parse(t.Context(), query)
	must(t, err)
	expectFlaw(t, query, syntax.Flaws, "")
	return syntax
}

// expectFlaw wants no flaw for "", and otherwise one whose "line: message" holds the text.
func expectFlaw(t testing.TB, sql string, flaws []engine.Flaw, want string) {
	t.Helper()
	got := ""
	for _, flaw := range flaws {
		if strings.Contains(flaw.Message, "\n") {
			t.Errorf("%s\nmessage is not on one line: %q", sql, flaw.Message)
		}
		got += fmt.Sprintf("%d: %s\n", flaw.Line, flaw.Message)
	}
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s\n got: %swant: %q", sql, got, want)
	}
}

// texts runs a query and gives its one column.
func texts(t testing.TB, d *Dialect, query string) []string {
	t.Helper()
	var document string
	must(t, d.db.QueryRowContext(t.Context(),
		"select to_json(coalesce(list(v::varchar), []))::varchar from "+engine.Bracket(query)+" as result(v)").Scan(&document))
	values, err := decode(document)
	must(t, err)
	var all []string
	for _, v := range values.list() {
		all = append(all, v.text)
	}
	return all
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		db := openDatabase(b)
		b.StartTimer()
		_, err := New(b.Context(), db)
		must(b, err)
	}
}

func BenchmarkCalls(b *testing.B) {
	const model = `select d as day, k, count(*) as payments, sum(amount) as amount from validated.t where id > %d group by all`
	d, ctx, n := open(b), b.Context(), 0
	for name, call := range map[string]func() error{
		"Parse":           func() error { _, err := d.Parse(ctx, fmt.Sprintf(model, n)); return err },
		"ParseExpression": func() error { _, err := d.ParseExpression(ctx, fmt.Sprint("amount > ", n)); return err },
		"Describe":        func() error { _, _, err := d.Describe(ctx, fmt.Sprintf(model, n), nil); return err },
		"DescribeCondition": func() error {
			_, _, err := d.Describe(ctx, fmt.Sprintf("select 1 from validated.t where (amount > %d)", n), nil)
			return err
		},
		"Declare": func() error { return d.Declare(ctx, "published.p", columns("day DATE", "amount DECIMAL(38,2)")) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				n++
				must(b, call())
			}
		})
	}
}
