package dialect

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/internal/engine"
)

func TestDescribeAgreesWithDuckDB(t *testing.T) {
	d := open(t)
	for _, query := range []string{
		"from validated.t",
		"select * exclude (s) from validated.t order by id",
		"select k, sum(t.amount), count(*), 1 + 1 from validated.t group by 1",
		"select id, id, k as ID, 1 as id_1 from validated.t",
		"select 1 as a, 2 as a_1",
		"with c as (select 1 as a) from c union all select 2.5",
		`select [j], uuid(), 1::utinyint, time '01:00', 'a'::blob, ts::timestamp, ts - ts, 1::float as "é ""b" from validated.t`,
		"select null as nothing",
		"select {'order': [1]}, map {1: 2}, 'a'::enum('a'), [1]::int[1], now()::timestamp_ns",
	} {
		got, _, err := d.Describe(t.Context(), query+"; -- end", nil)
		must(t, err)
		var want []engine.Column
		types := texts(t, d, "select column_type from (describe "+query+")")
		for i, name := range texts(t, d, "select column_name from (describe "+query+")") {
			want = append(want, engine.Column{Name: name, Type: types[i]})
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n%s", query, diff)
		}
	}
}

func TestDescribeExplainsWhatDoesNotBind(t *testing.T) {
	d := open(t)
	for query, want := range map[string]string{
		"select id,\namont from validated.t":        `2: Referenced column "amont" not found in FROM clause! Candidate bindings: "amount"`,
		"select 1\nfrom validated.missing":          "2: Table with name missing does not exist",
		"select 1,\nlowr('a')":                      `2: Scalar Function with name lowr does not exist! Did you mean "lower"?`,
		"select\nk + 1 from validated.t":            "2: No function matches",
		"select\nk, count(*) from validated.t":      "2: column",
		"select\n\nfrom where":                      "3: syntax error",
		"select 1); drop table raw.x; from (from t": "syntax error",
		"select 1; drop table raw.x":                "a second statement",
	} {
		_, flaws, err := d.Describe(t.Context(), query, nil)
		must(t, err)
		expectFlaw(t, query, flaws, want)
	}
	if diff := cmp.Diff([]string{"0"}, texts(t, d, "select count(*) from raw.x")); diff != "" {
		t.Error(diff)
	}
}

func TestDeclareReplaces(t *testing.T) {
	d := open(t)
	for _, want := range [][]engine.Column{columns("a INTEGER"), columns("order DATE", "b DECIMAL(38,2)")} {
		must(t, d.Declare(t.Context(), "published.p", want))
		got, _, err := d.Describe(t.Context(), "from published.p", nil)
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTypeName(t *testing.T) {
	d := open(t)
	for written, want := range map[string]string{
		"decimal(18, 2)": "DECIMAL(18,2)", "text": "VARCHAR", "timestamptz": "TIMESTAMP WITH TIME ZONE", "json": "JSON",
		"double": "DOUBLE", "struct(a int)[]": "STRUCT(a INTEGER)[]",
		"": "", "money": "", "decimal(40,2)": "", "int + 1": "", "int::text": "", "int as a": "", "int;": "", "int from t": "",
		"text collate nocase": "", "int not null": "",
	} {
		if got, ok := d.TypeName(t.Context(), written); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", written, got, ok, want)
		}
	}
}

func TestHide(t *testing.T) {
	d := open(t)
	for query, want := range map[string]string{
		"select *, _file from raw.x":                                             "id amount _file",
		"select 'é',* from raw.x where _line > 1;":                               "'é' id amount",
		"select r.*, r._line from RAW.X r":                                       "id amount _line",
		"from raw.x where _line > 1":                                             "id amount",
		"from raw.x select _file, *":                                             "_file id amount",
		"from (from raw.x) where _line > 1":                                      "id amount",
		"table raw.x":                                                            "id amount",
		"select * exclude (id, _file) from raw.x":                                "amount",
		"select * /* a */ exclude x.id, _line from raw.x":                        "amount _line",
		"select * replace (_line as id) rename (_file as path) from raw.x":       "id amount path",
		"select columns(*) from raw.x":                                           "id amount",
		"select * like '%i%' from raw.x":                                         "id",
		"select count(*) as n, 2 * 3 as six from raw.x order by all":             "n six",
		"from raw.x join validated.rates on x._line = 1":                         "id amount k rate since _file",
		"from (validated.rates join raw.x on true)":                              "k rate since _file id amount",
		"select rates.*, x.* from raw.x, validated.rates":                        "k rate since _file id amount",
		"with r as (select * from raw.x) select *, _file from r":                 "id amount _file",
		"with r as (select *, _file from raw.x) select * from r where _line > 1": "id amount _file",
		"with r as (select id, _file from raw.x) from r":                         "id _file",
		"with r(a, b, c) as (select *, 1 from raw.x) from r":                     "a b c",
		"from (select *, 1 from raw.x) as r(a, b, c)":                            "a b c",
		"with x as (select 1 as _file) from x":                                   "_file",
		"select * from raw.x union all select 1, 2":                              "id amount",
	} {
		hidden, err := d.Hide(t.Context(), query, "raw.x", []string{"_file", "_line"})
		must(t, err)
		described, flaws, err := d.Describe(t.Context(), hidden, nil)
		must(t, err)
		expectFlaw(t, hidden, flaws, "")
		var got []string
		for _, column := range described {
			got = append(got, column.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %v, want %s", hidden, got, want)
		}
	}
}
