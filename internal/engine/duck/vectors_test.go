package duck

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/record/scan"
	"github.com/tieout/tieout/internal/store/folder"
)

// TestVectorLayout sends every kind of value through vectors.go, and has DuckDB
// compare each with the same value made in SQL.
func TestVectorLayout(t *testing.T) {
	// A record's number is %[1]d in the JSON and n in the SQL. Every seventh record is all nulls.
	fields := []struct{ contract, json, sql string }{
		{"type: text", `"%[1]d"`, "n::varchar"},
		{"type: text", `"eight by%[1]d"`, "'eight by' || n"}, // up to 12 bytes, then more
		{"type: text", `"long enough to need a pointer é%[1]d"`, "'long enough to need a pointer é' || n"},
		{"type: json", `[%[1]d]`, "('[' || n || ']')::json"},
		{"type: boolean", `true`, "true"},
		{"type: integer", `-%[1]d`, "-n"},
		{"type: bigint", `%[1]d000000000000`, "n * 1000000000000"},
		{"type: 'decimal(4,2)'", `-1.25`, "-1.25"},
		{"type: 'decimal(9,2)'", `%[1]d.25`, "n + 0.25"},
		{"type: 'decimal(18,2)'", `%[1]d0000000000.25`, "n * 10000000000 + 0.25"},
		{"type: 'decimal(38,2)'", `-%[1]d00000000000000000000000.25`, "('-' || n || '00000000000000000000000.25')::decimal(38,2)"},
		{"type: double", `%[1]d.5`, "n + 0.5::double"},
		{"type: date", `"1969-12-31"`, "date '1969-12-31'"},
		{"type: timestamp", `"2026-01-02 03:04:05.000006"`, "timestamp '2026-01-02 03:04:05.000006'"},
		{"type: timestamptz, format: unix_s", `%[1]d`, "to_timestamp(n)"},
		{"type: list, of: integer", `[%[1]d,1,2]`, "[n, 1, 2]"},
		{"type: list, fields: {a: text, b: {type: integer, optional: true}}", `[{"a":"a text of some length %[1]d"},{"a":"","b":1}]`,
			"[{a: 'a text of some length ' || n, b: null}, {a: '', b: 1}]"},
	}
	const records = 12_000
	contract, record, wrong := "format: jsonl\nfields:\n  n: bigint\n", `{"n":%[1]d`, []string{"count(*)"}
	for i, f := range fields {
		contract += fmt.Sprintf("  f%d: {%s, optional: true}\n", i, f.contract)
		record += fmt.Sprintf(`,"f%d":%s`, i, f.json)
		wrong = append(wrong, fmt.Sprintf("count(*) filter (where f%d is distinct from case when n %% 7 > 0 then %s end)", i, f.sql))
	}
	var file strings.Builder
	for n := 1; n <= records; n++ {
		if n%7 == 0 {
			fmt.Fprintf(&file, `{"n":%d}`+"\n", n)
		} else {
			fmt.Fprintf(&file, record+"}\n", n)
		}
	}

	ctx := t.Context()
	source, problems := contracts.ParseSource("sources/s.yaml", []byte(contract))
	store, err1 := folder.Open(ctx, t.TempDir())
	e, err2 := Open(ctx, store, memory.For(0))
	if err := errors.Join(problems.Err(), err1, err2); err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	session, err := e.Session(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	scan := scan.New(source, []scan.Input{{Place: 1, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(file.String())), nil }}}, false)
	defer scan.Close()
	feed, err1 := session.Feed(ctx, scan, records)
	result, err2 := session.Query(ctx, "select "+strings.Join(wrong, ", ")+" from "+feed)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	if got := result.Rows[0][0].String; got != fmt.Sprint(records) {
		t.Errorf("%s records arrived", got)
	}
	for i, f := range fields {
		if n := result.Rows[0][i+1].String; n != "0" {
			t.Errorf("{%s}: %s values differ from %s", f.contract, n, f.sql)
		}
	}
}
