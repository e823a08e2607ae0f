package dialect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/internal/engine"
)

func TestParseFlaws(t *testing.T) {
	d := open(t)
	for query, want := range map[string]string{
		"select 'ééééééé',\n2\nfrom where": `3: syntax error at or near "where"`,
		"select (1\n\n":               "1: syntax error",
		"select\n'open":               "2: ",
		"-- nothing":                  "1: there is no query",
		"":                            "1: there is no query",
		"select 1;\nselect 2":         "2: a second statement",
		"select 1;\ndrop table raw.x": "2: a second statement",
		"/* a */\ndrop table raw.x":   "2: this statement is not a SELECT",
		"select 1\n\x00; select 2":    "2: the byte 0x00",
		"select '\xff'":               "1: the byte 0xff",
		"from (\npivot validated.t on k using sum(amount))":  "2: the columns of this PIVOT",
		"with d as (delete from raw.x returning *) from d":   "only SELECT",
		"select 1\nfrom read_blob('validated.duckdb')":       "2: the table function read_blob()",
		`from system.main."READ_CSV"('a')`:                   "read_csv()",
		"from query('select 1')":                             "query()",
		"from range((select count(*) from query_table(k)))":  "query_table()",
		"from histogram(raw.x, amount)":                      "histogram()",
		"with unused as (from glob('*')) select 1":           "glob()",
		"select 1 order by (from duckdb_settings())":         "duckdb_settings()",
		"select 1 union select 2 limit (from read_text(''))": "read_text()",
		"select * replace ((from glob('*')) as k) from t":    "glob()",
		"values ((from glob('*')))":                          "glob()",
		"from a join b on exists (from glob('*'))":           "glob()",
		"pivot a on k in ('a') using max(getenv('A'))":       "getenv()",
		"from 'data.csv'":                                    "names a file",
		`from "raw.x"`:                                       "names a file",
		"describe raw.x":                                     "DESCRIBE",
		"from (summarize raw.x)":                             "SUMMARIZE",
		"show tables":                                        "SHOW",
		"from validated.t at (version => 1)":                 "AT clause",
		"select\n\ncurrent_setting('threads')":               "3: current_setting()",
		"select k.getvariable() from validated.t":            "getvariable()",
		"select [nextval('s') for x in [1]]":                 "nextval()",
		"select json_serialize_plan('from raw.x')":           "json_serialize_plan()",
		"select pg_get_viewdef(1)":                           "pg_get_viewdef()",
		"select current_schema":                              "current_schema",
		"select $1":                                          "parameter",
		"select 1 limit ?":                                   "parameter",
		"select decimal_division(1.0, 4)":                    "div_exact",

		"from range(3), unnest([1]), generate_series(1, 2), json_each('[]'), upto(2)": "",
		"pivot validated.t on k in ('a') using sum(amount)":                           "",
		"select ';' as user; -- done;":                                                "",
	} {
		syntax, err := d.Parse(t.Context(), query)
		must(t, err)
		expectFlaw(t, query, syntax.Flaws, want)
	}
}

func TestParseExpression(t *testing.T) {
	d := open(t)
	for expression, want := range map[string]string{
		"amount > 0 -- positive":               "",
		"k in (select k from validated.rates)": "",
		"amount > 0;":                          "",
		"":                                     "1: syntax error",
		"amount\n>":                            "2: syntax error at end of input",
		"amount positive":                      `"positive" is read as a name`,
		"a, b":                                 "not one expression",
		"a,":                                   "1: ",
		"*":                                    "not one expression",
		"distinct a":                           "1: syntax error",
		"a from raw.x":                         "1: ",
		"a, b order by 1":                      "not one expression",
		"a union select 1":                     "not one expression",
		"a, b; select 1":                       "not one expression",
		"a) or (b":                             "1: syntax error",
		"a /* open":                            "1: ",
		"a and\nexists (from read_text('a'))":  "2: the table function",
	} {
		syntax, err := d.ParseExpression(t.Context(), expression)
		must(t, err)
		expectFlaw(t, expression, syntax.Flaws, want)
	}
}

func TestTextLosesOnlyItsSemicolon(t *testing.T) {
	if got, want := parse(t, open(t), "\nselect ';'\n; -- a;").Text, "\nselect ';'\n -- a;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReads(t *testing.T) {
	d := open(t)
	for query, want := range map[string]string{
		"from Validated.T,\nmemory.raw.x, t":                               "validated.t:1 memory.raw.x:2 t:2",
		"select (select 1 from raw.x)":                                     "raw.x:1",
		"with x as (select 1) from x, raw.x":                               "raw.x:1",
		"with x as (from x) from X":                                        "x:1",
		"with a as (from b), b as (select 1) from a":                       "b:1",
		"with r as (from raw.x)\nfrom r, r r2":                             "raw.x:1 raw.x:1",
		"with r as (from raw.x) select 1":                                  "raw.x:1",
		"from (with r as (select 1) from r), r":                            "r:1",
		"with r as (from raw.x) from (with r as (from r) from r)":          "raw.x:1",
		"with recursive r as (from raw.x union all from r) from r":         "raw.x:1",
		"with recursive r as (from r union all select 1) from r":           "r:1",
		"with r as (from raw.x) select 1 union all select (from r)":        "raw.x:1",
		"with a as (from t), b as (from a, a), c as (from b, b) from c, c": "t:1 t:1",
	} {
		var got []string
		for _, read := range parse(t, d, query).Reads {
			got = append(got, fmt.Sprintf("%s:%d", read.Table, read.Line))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %v, want %s", query, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	query := "select * exclude (a) replace (1 as b), x.C, _file.lower(), cents(d) from raw.x join y using (e) order by _line"
	if diff := cmp.Diff([]string{"_file", "_line", "a", "b", "c", "d", "e"}, parse(t, open(t), query).Names); diff != "" {
		t.Error(diff)
	}
}

func TestCanonical(t *testing.T) {
	d := open(t)
	base := parse(t, d, "select sum(a), 'x' from t group by b").Canonical
	for query, same := range map[string]bool{
		"/* why */ SELECT SUM( a ),\n'x' FROM t -- so\nGROUP BY b;": true,
		"select sum(a), 'X' from t group by b":                      false,
		"select sum(a) as s, 'x' from t group by b":                 false,
		"select sum(a), 'x' from t group by grouping sets (b, ())":  false,
	} {
		if got := parse(t, d, query).Canonical == base; got != same {
			t.Errorf("%s\nsame: got %v, want %v", query, got, same)
		}
	}
}

func TestAcrossRecords(t *testing.T) {
	d := open(t)
	for query, want := range map[string]string{
		"select *,\nsum(amount) over (order by _row) from raw.x":          "2: the window function sum()",
		"with r as (from raw.x)\nselect count(*) from r":                  "2: the aggregate count()",
		"select\ngrand_total(amount) from raw.x":                          "2: the aggregate sum() in total() in grand_total()",
		"select (select sum(amount)) from raw.x":                          "the aggregate",
		"select id from raw.x\ngroup by id":                               "2: group by",
		"select distinct * from raw.x":                                    "distinct",
		"from raw.x\nlimit 1":                                             "2: limit",
		"from raw.x offset 1":                                             "offset",
		"from raw.x using sample 1":                                       "sample",
		"from raw.x tablesample 10%":                                      "sample",
		"from raw.x qualify row_number() over () = 1":                     "qualify",
		"from raw.x except from validated.t":                              "except",
		"from raw.x union all from validated.t":                           "union",
		"from raw.x positional join validated.t":                          "positional",
		"with recursive r as (from raw.x union all from r) from r":        "recursive",
		"from validated.t where id in (select id from raw.x)":             "subquery",
		"from validated.t left join raw.x using (id)":                     "right of this left join",
		"from raw.x right join validated.t using (id)":                    "left of this right join",
		"from raw.x full join validated.t using (id)":                     "full",
		"from validated.t asof join raw.x using (id)":                     "asof",
		"from validated.t anti join raw.x using (id)":                     "anti",
		"with r as (from raw.x) from r, r r2":                             "second read",
		"pivot raw.x on id in (1) using sum(amount)":                      "pivot",
		"select *, list_sum([amount]) from raw.x order by id":             "",
		"from validated.t join raw.x using (id)":                          "",
		"from raw.x asof left join validated.t using (id)":                "",
		"from raw.x anti join (select distinct id from t) using (id)":     "",
		"select (select max(rate) from rates where k = x.k) from raw.x":   "",
		"from raw.x, lateral (select sum(v) from unnest(x.l) as item(v))": "",
		"select sum(amount) over () from validated.t limit 1":             "",
	} {
		expectFlaw(t, query, parse(t, d, query).AcrossRecords, want)
	}
}

func TestTraits(t *testing.T) {
	d := open(t)
	for query, want := range map[string]string{
		"select age(a, b), a.age(b), (from u join v on true) from t semi join u on true": "",
		"select string_agg(k order by k), row_number() over (order by k) from t":         "",
		"select distinct on (k) * from t order by k, id limit 3":                         "",
		"select sum(a) over (partition by k) from t":                                     "",

		"from t join u using (k)":                    "multiplies",
		"select spread(l) from t":                    "multiplies",
		"from t union all from u":                    "multiplies",
		"with r as (select unnest(l) from t) from r": "multiplies",
		"select now()":                               "clock",
		"select CURRENT_TIMESTAMP":                   "clock",
		"select localtime":                           "clock",
		"select age(ts) from t":                      "clock",
		"from t where overdue(d)":                    "clock",
		"select jitter(1)":                           "calls random()",
		"select uuid()":                              "calls uuid()",
		"from t using sample 1":                      "takes a sample",
		"select any_value(k) from t":                 "calls any_value() with no order by",
		"select row_number() over () from t":         "calls row_number() with no order by",
		"select sum(a) over (rows 1 preceding)":      "calls sum() with no order by",
		"from t limit 1":                             "uses limit with no order by",
		"select distinct on (k) * from t":            "uses distinct on with no order by",
	} {
		syntax := parse(t, d, query)
		got := syntax.Unstable
		if syntax.Clock != engine.NoClock {
			got += "clock"
		}
		if syntax.Multiplies {
			got += "multiplies"
		}
		if got != want {
			t.Errorf("%s\n got %q, want %q", query, got, want)
		}
	}
}
