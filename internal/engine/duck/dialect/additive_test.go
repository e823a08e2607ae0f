package dialect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/internal/engine"
)

var additiveQueries = map[string]string{
	"select id, cents(amount) from validated.t where units > 1 order by id":                         "[]",
	"select id, unnest(l) from validated.t":                                                         "[]",
	"select id, v from validated.t, unnest(l) as item(v)":                                           "[]",
	"select id, n from validated.t, unnest(l) with ordinality as item(v, n)":                        "[]",
	"select id, rate from validated.t left join validated.rates using (k)":                          "[]",
	"select id, rate from validated.t asof join validated.rates on d >= since":                      "[]",
	"select id, (select max(rate) from validated.rates r where r.k = t.k) from validated.t":         "[]",
	"with big as (from validated.t where units > 1) select id from (from big order by amount)":      "[]",
	"select count(*), sum(amount), min(d), max(k) from validated.t":                                 "[sum sum min max]",
	"select ts::date as day, k, count(*) as n, sum(amount) as amount from validated.t group by all": "[group group sum sum]",
	"select 'card' as provider, sum(amount) from validated.t group by all":                          "[group sum]",
	"select sum(amount) filter (units > 3), lower(k) from validated.t group by 2 order by 1":        "[sum group]",
	"select lower(k), count(amount) from validated.t group by lower(k)":                             "[group sum]",
	"select year(d) as y, month(d) as m, count(*) from validated.t group by y, m":                   "[group group sum]",
	"select t.k, sum(amount * rate) from validated.t join validated.rates using (k) group by k":     "[group sum]",
	"select k, units, max(id) from validated.t group by t.k, units":                                 "[group group max]",
	"select lower(k) as a, lower(j) as b, count(*) from validated.t group by a, b":                  "[group group sum]",
	"select k from validated.t group by k":                                                          "[group]",
}

func TestAdditiveEqualsAFullRebuild(t *testing.T) {
	d := open(t)
	run := func(statement string) {
		t.Helper()
		_, err := d.db.ExecContext(t.Context(), statement)
		must(t, err)
	}
	run(`insert into validated.rates by name from (values
		('a', 1.5, date '2024-01-01'), ('a', 2, date '2024-03-01'), ('B', 0.25, date '2024-02-01')) as v(k, rate, since)`)
	load := func(from, to int) {
		run(fmt.Sprintf(`delete from validated.t; insert into validated.t by name
			select i as id, ['a', 'A', 'B', null][1 + i %% 4] as k, i %% 5 as units, nullif(i %% 7, 0) * 1.37 as amount,
				date '2024-01-01' + (i * 37 %% 500)::int as d, d::timestamptz as ts, range(i %% 3) as l
			from range(%d, %d) as numbers(i)`, from, to))
	}

	for query, want := range additiveQueries {
		additive := parse(t, d, query).Additive
		if additive == nil || additive.Table != "validated.t" || fmt.Sprint(additive.Merges) != want {
			t.Errorf("%s\n got %v, want %s", query, additive, want)
			continue
		}
		run("drop table if exists parts; create table parts as from (" + query + ") limit 0")
		for _, part := range [][2]int{{0, 1}, {1, 1}, {1, 40}, {40, 100}} {
			load(part[0], part[1])
			run("insert into parts " + query)
		}
		load(0, 100)
		rows := func(of string) []string { return texts(t, d, "select row(*columns(*)) from ("+of+") order by 1") }
		if diff := cmp.Diff(rows(query), rows(mergeParts(additive.Merges))); diff != "" {
			t.Errorf("%s\n%s", query, diff)
		}
	}
}

func mergeParts(merges []engine.Merge) string {
	if merges == nil {
		return "from parts"
	}
	var outputs []string
	for i, merge := range merges {
		outputs = append(outputs, fmt.Sprintf("%s(#%d)", strings.TrimPrefix(string(merge), "group"), i+1))
	}
	return "select " + strings.Join(outputs, ", ") + " from parts group by all"
}

func TestNotAdditive(t *testing.T) {
	d := open(t)
	for _, query := range []string{
		"select 1",
		"select distinct k from validated.t",
		"from validated.t order by id limit 5",
		"select id, sum(amount) over () from validated.t",
		"select id, now() from validated.t",
		"select id from validated.t where random() < 0.5",
		"select rowid from validated.t",
		"from validated.t where id > (select min(id) from validated.t)",
		"from validated.t a join memory.validated.t b using (k)",
		"from validated.t full join validated.rates using (k)",
		"from validated.t right join validated.rates using (k)",
		"from validated.t union all from validated.t",
		"select (select sum(amount) from validated.rates limit 1) from validated.t",
		"select (select max(rate) + sum(amount) from validated.rates) from validated.t",
		"select 1 from validated.t order by sum(amount)",
		"select 1 from validated.t group by all",
		"select sum(amount) + 1 from validated.t",
		"select total(amount) from validated.t",
		"select count(distinct k) from validated.t",
		"select avg(f) from validated.t",
		"select max(id, 3) from validated.t",
		"select id.max(3) from validated.t",
		"select max(columns(*)) from validated.t",
		"select sum(amount) from validated.t group by k",
		"select lower(k), count(*) from validated.t group by k",
		"select lower(k) as k, count(*) from validated.t group by k",
		"select year(d) as k, d, count(*) from validated.t group by k, d",
		"select year(t.d) as k, year(d) as y, count(*) from validated.t group by k, y",
		"select 'all' as k, count(*) from validated.t group by k",
		"select k collate nocase, count(*) from validated.t group by all",
		"select sum(amount) as s, s * 2 from validated.t group by all",
		"select k, count(*) from validated.t group by k having count(*) > 1",
		"select k, count(*) from validated.t group by rollup (k)",
		"select k, count(*) from validated.t group by grouping sets ((k), ())",
		"select k, count(*) from validated.t group by k qualify rank() over (order by k) = 1",
		"select k, unnest([1, 2]), count(*) from validated.t group by all",
		"select max(n) from (select k, count(*) as n from validated.t group by k)",
		"from (select k, count(*) as n from validated.t group by k) where n > 1",
	} {
		if additive := parse(t, d, query).Additive; additive != nil {
			t.Errorf("%s\n got %v, want nil", query, additive)
		}
	}
}
