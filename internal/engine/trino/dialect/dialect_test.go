package dialect

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/engine"
)

func parse(t *testing.T, query string) engine.Syntax {
	t.Helper()
	syntax, err := New(nil).Parse(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	return syntax
}

var reading = map[string]string{
	`select * from a.b, c.d as x join "E"."f" y on x.i = y.i, g . /* */ h;`: "a.b c.d e.f g.h",
	`select 1.from a.b`: "a.b",
	`select x is distinct from y, extract(year from d), trim('x' from s) from a.b`:                  "a.b",
	"select 'from x.y', \"from\" -- from z.z\rfrom a.b":                                             "a.b",
	`select (select 1 from a.b), array[(select 1 from c.d), 2] from ((e.f cross join g.h))`:         "a.b c.d e.f g.h",
	`select * from a.b limit, c.d window, e.f.g`:                                                    "a.b c.d e.f.g",
	`select * from a.b, unnest(x, y) with ordinality as u (p, q), lateral (select * from c.d), e.f`: "a.b c.d e.f",
	`select 1 from a.b window w as (order by x), v as (order by y) order by 1, 2`:                   "a.b",
	`with t as (select * from t), u (x) as (select * from t) select * from u, v`:                    "t v",
	`with recursive t (n) as (values 1, 2 union all select n from t) select * from t`:               "",
	`select * from (with t as (select 1) select * from t), t`:                                       "t",
	`select * from a.b union all (select * from c.d group by x, y)`:                                 "a.b c.d",
}

func TestFindsEveryRead(t *testing.T) {
	for query, want := range reading {
		syntax := parse(t, query)
		var got []string
		for _, r := range syntax.Reads {
			got = append(got, r.Table)
		}
		if strings.Join(got, " ") != want || len(syntax.Flaws) > 0 {
			t.Errorf("%s\nreads %q with flaws %v, want %q", query, got, syntax.Flaws, want)
		}
	}
}

var refused = []string{
	"", "drop table a.b", "explain select 1", "select 1; select 2", "select 1) union (select 2", "select (1", "select 'a", "select 1 /* a", "select `a`",
	"table a.b", "select * from (table a.b)", "select * from table(c.system.query('x'))", "select * from f(1)", "select * from 'a.csv'",
	"with function f(x integer) returns integer return x select 1", "select current_user", "select ?", "select 4 // 2",
	"select a / b from a.b", "select cast(a / b as double) from a.b", "select avg(a) from a.b", `select "AVG"(a) from a.b`,
	"select div_exact(a, b) from a.b", "select div_exact(a, b, n) from a.b", "select div_exact(a, b, 39) from a.b",
	"select a::date from a.b", "select a from a.b group by all", "select *, _file as origin from raw.a",
}

func TestRefuses(t *testing.T) {
	for _, query := range refused {
		if len(parse(t, query).Flaws) == 0 {
			t.Errorf("%q is allowed", query)
		}
	}
}

func TestRecordByRecord(t *testing.T) {
	for query, want := range map[string]string{
		"select r.*, greatest(a, b) from raw.a r left join (select k, max(x) from validated.b group by k) l on true":  "",
		"with r as (select * from raw.a), l as (select distinct k from validated.b) select * from r join l using (k)": "",
		"select *, (select max(x) from validated.b) from raw.a, unnest(items)":                                        "",
		"select _row, sum(x) over () from raw.a":                                                                      "a window",
		"select max(_row) as _row from (select * from raw.a)":                                                         "an aggregate",
		"with r as (select * from raw.a) select distinct * from r":                                                    "distinct",
		"(select * from raw.a) limit 5":                                                                               "limit",
		"select * from raw.a union all select * from validated.b":                                                     "union",
		"select * from raw.a, raw.a as again":                                                                         "a second read",
		"with r as (select * from raw.a) select * from r, r as again":                                                 "a second read",
		"select * from validated.b where k in (select k from raw.a)":                                                  "a subquery",
		"select * from validated.b left outer join (select * from raw.a) on true":                                     "the optional side of a join",
		"select * from raw.a right join validated.b on true":                                                          "the optional side of a join",
	} {
		var got []string
		for _, flaw := range parse(t, query).AcrossRecords {
			got = append(got, flaw.Message)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\ngives %q, want %q", query, got, want)
		}
	}
}

func TestClockAndOrder(t *testing.T) {
	for query, want := range map[string]string{
		"select now as a, row_number() over (order by x), array_agg(x order by x) from a.b order by 1 limit 3": "",
		"select current_date":                                 "clock",
		"select now()":                                        "clock",
		"select random()":                                     "calls random()",
		"select array_agg(x) from a.b order by 1":             "calls array_agg() with no order by",
		"select rank() over (order by x) from a.b limit 1":    "has limit with no order by",
		"select * from a.b tablesample bernoulli (5) where x": "takes a sample",
	} {
		syntax := parse(t, query)
		if got := map[bool]string{true: "clock"}[syntax.Clock != engine.NoClock] + syntax.Unstable; got != want {
			t.Errorf("%s\ngives %q, want %q", query, got, want)
		}
	}
}

func TestBind(t *testing.T) {
	tables := Tables{"a.b": "B", "main.c": "C"}
	for query, want := range map[string]string{
		"select a.b.x, 'a.b' from A.\n\"b\" limit 1":  "select b.x, 'a.b' from (B) as \"b\" \n limit 1",
		"select n // 2 from a.b x, c as y, d.a.b":     "select n / 2 from (B) x, (C) as y, d.a.b",
		"with c as (select * from c) select * from c": `with c as (select * from (C) as "c" ) select * from c`,
	} {
		if got := tables.Bind(query); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// FuzzFence holds that text of any kind is survived, that binding keeps its lines, and
// that a query which passes has no name with dots left where a table plainly stands.
func FuzzFence(f *testing.F) {
	for query := range reading {
		f.Add(query)
	}
	for _, query := range refused {
		f.Add(query)
	}
	f.Add("select div_exact(div_exact(a, 1, 2), (select 1 from a.b), 0) from raw.a")
	tables := Tables{"a.b": "values 1", "c.d": "values 1", "main.t": "values 1"}
	unbound := regexp.MustCompile(`^select 1 from \w+ \. \w+|\bjoin \w+ \. \w+`)
	f.Fuzz(func(t *testing.T, query string) {
		parse(t, query)
		if bound := tables.Bind(query); strings.Count(bound, "\n") < strings.Count(query, "\n") && !strings.Contains(query, `"`) {
			t.Errorf("binding lost a line: %q", bound)
		}
		bound, err := tables.BindQuery(query)
		if err != nil {
			return
		}
		var words []string
		for _, token := range tokenize(bound) {
			if token.kind == text || token.kind == quoted {
				token.text = "x"
			}
			words = append(words, strings.ToLower(token.text))
		}
		if unbound.MatchString(strings.Join(words, " ")) {
			t.Errorf("%q passes as %q", query, bound)
		}
	})
}
