package trace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout"
)

var project = map[string]string{
	"sources/sales.yaml":         "format: csv\nfiles: sales.csv\nfields: {id: integer, shop: text, kind: text, amount: 'decimal(9,2)'}",
	"sources/shops.yaml":         "format: csv\nfiles: shops.csv\nfields: {shop: text, region: text}",
	"models/validated/sales.sql": "/*---\ngrain: [id]\n---*/\nselect * from raw.sales",
	"models/validated/shops.sql": "/*---\ngrain: [shop]\n---*/\nselect * from raw.shops",
	"models/validated/paid.sql":  "/*---\ngrain: [id]\nunreconciled: a test\n---*/\nselect id, shop, amount * 2 as twice from validated.sales where kind = 'sale'",
	"models/validated/sited.sql": "/*---\ngrain: [id]\n---*/\nselect s.*, region from raw.sales as s left join validated.shops using (shop)",
	"macros/total.sql":           "create macro total(x) as sum(x);",
	"sales.csv":                  "id,shop,kind,amount\n1,a,sale,10\n2,a,void,20\n3,b,sale,10\n4,c,sale,5\n5,a,sale,1\n6,z,sale,7\n",
	"shops.csv":                  "shop,region\na,west\nb,west\nc,east\nd,north\n",
}

// Each query has a column k, whose row is traced. The keys of the sales and shops behind it were worked out by hand.
var cases = []struct{ name, sql, k, sales, shops, gap string }{
	{"filter", "select shop as k, sum(amount) as t from validated.sales where kind = 'sale' group by all", "a", "1 5", "", ""},
	{"alias_shadows", "select upper(shop) as k, count(*) as shop from validated.sales group by k having count(*) > 1", "A", "1 2 5", "", ""},
	{"hidden_group", "select max(id) as k from validated.sales group by kind", "6", "1 3 4 5 6", "", ""},
	{"joined", "select region as k, sum(amount) as t from validated.sales join validated.shops using (shop) group by 1", "west", "1 2 3 5", "a b", ""},
	{"chain", "select region as k, sum(twice) as t from validated.paid p, validated.shops s where p.shop = s.shop group by 1", "west", "1 3 5", "a b", ""},
	{"chain_published", "select k, t from published.chain where t > 20", "west", "1 3 5", "a b", ""},
	{"lookup", "select region as k, count(*) as n from validated.sited where region is not null group by 1", "east", "", "c", ""},
	{"ctes", `with s as (select * from validated.sales where amount >= 5), per(shop, t) as (select shop, sum(amount) from s group by 1)
		select region as k, max(t) as t from per join validated.shops using (shop) group by 1`, "west", "1 2 3", "a b", ""},
	{"outer_unmatched", "select shop as k, t from validated.shops left join (select shop, sum(amount) as t from validated.sales group by 1) using (shop)", "d", "", "d", ""},
	{"full_unmatched", "select shop as k, t from (from validated.shops) full join (select shop, sum(amount) as t from validated.sales group by 1) using (shop)", "z", "6", "", ""},
	{"null_group", "select 'x' as k, region, count(*) as n from validated.sales left join validated.shops using (shop) group by all having region is null", "x", "6", "", ""},
	{"self_join", "select a.id as k, b.id as other from validated.sales a join validated.sales b on a.amount = b.amount and a.id < b.id", "1", "1 3", "", ""},
	{"semi", "select kind as k, count(*) as n from validated.sales semi join validated.shops using (shop) group by 1", "sale", "1 3 4 5", "", ""},
	{"where_subquery", "select kind as k, count(*) as n from validated.sales where shop in (select shop from validated.shops where region = 'east') group by 1", "sale", "4", "", ""},
	{"distinct_rows", "select distinct amount as k from validated.sales", "10", "1 3", "", ""},
	{"unions", "select shop as k, 1 as n from validated.shops union select shop, 1.00 from validated.sales where kind = 'void' union select 'q', 2", "a", "2", "a", ""},
	{"by_name", "select k, count(*) as n from (select shop as k, region from validated.shops union all by name select amount, shop as k from validated.sales) group by 1", "b", "3", "b", ""},
	{"excepts", "select shop as k from validated.sales except select shop from validated.shops", "z", "6", "", ""},
	{"top", "select shop as k, sum(amount) as t from validated.sales group by 1 order by t desc limit 2", "b", "3", "", ""},
	{"inner_top", "select 'all' as k, sum(amount) as t from (select id, amount from validated.sales order by amount, id limit 2)", "all", "4 5", "", ""},
	{"rollups", "select coalesce(shop, 'all') as k, sum(amount) as t from validated.sales where id < 4 group by rollup (shop)", "all", "1 2 3", "", ""},
	{"in_macro", "select 'all' as k, total(amount) as t from validated.sales where id > 4", "all", "5 6", "", ""},
	{"qualified", "select shop as k, amount from validated.sales qualify row_number() over (partition by shop order by id desc) = 1", "a", "5", "", ""},
	{"unnested", "select k, count(*) as n from validated.sales, unnest([shop, kind]) as u(k) group by 1", "void", "2", "", ""},
	{"tied_limit", "select amount as k from validated.sales where amount = 10 order by amount limit 1", "10", "1 3", "", "LIMIT"},
	{"windowed", "select id as k, sum(amount) over (order by id) as running from validated.sales", "3", "3", "", "window function sum()"},
	{"scalar", "select shop as k, (select sum(amount) from validated.sales s where s.shop = h.shop) as t from validated.shops h", "a", "", "a", "subquery takes values"},
	{"laterals", "select h.shop as k, t from validated.shops h, lateral (select sum(amount) as t from validated.sales s where s.shop = h.shop)", "a", "", "a", "lateral"},
	{"pivoted", "select shop as k, sale from (pivot (select shop, kind, amount from validated.sales) on kind in ('sale') using sum(amount))", "a", "", "", "PIVOT"},
	{"recursion", "with recursive r(k) as (select max(id) from validated.sales union all select k + 1 from r where k < 8) from r", "7", "", "", "recursive"},
	{"clock", "select shop as k, count(*) as n from validated.sales where current_date > date '2000-01-01' group by 1", "b", "3", "", ""},
}

func TestTraceFindsTheRowsThatWentIn(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range project {
		write(name, text)
	}
	for _, c := range cases {
		write("models/published/"+c.name+".sql", "/*---\ngrain: [k]\nunreconciled: a test\n---*/\n"+c.sql)
	}
	w, err := tieout.Open(t.Context(), dir, tieout.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if result, err := w.Build(t.Context()); err != nil {
		t.Fatal(err, result.Findings)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			trace, err := w.Trace(t.Context(), tieout.TraceQuestion{Model: c.name, Where: []string{"k=" + c.k}}, tieout.TraceIn{})
			if err != nil {
				t.Fatal(err)
			}
			keys := map[string][]string{}
			for _, step := range trace.Steps {
				for _, record := range step.Records {
					key, _, _ := strings.Cut(record.Text, ",")
					keys[step.Model] = append(keys[step.Model], key)
				}
			}
			got := []string{strings.Join(keys["validated.sales"], " "), strings.Join(keys["validated.shops"], " ")}
			if diff := cmp.Diff([]string{c.sales, c.shops}, got); diff != "" {
				t.Error(diff)
			}
			if trace.Exact != (c.gap == "") || !strings.Contains(strings.Join(trace.Gaps, "\n"), c.gap) {
				t.Errorf("exact is %t with gaps %q, want the gap %q", trace.Exact, trace.Gaps, c.gap)
			}
		})
	}
}
