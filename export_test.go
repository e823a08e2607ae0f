package tieout_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout"
)

// salesProject publishes the records in data/ as sales, and their total.
func salesProject() map[string]string {
	return map[string]string{
		"sources/sales.yaml":         "format: jsonl\nfiles: data/*\nfields: {id: integer, amount: 'decimal(18,2)'}",
		"models/validated/sales.sql": "/*---\ngrain: [id]\n---*/\nselect * from raw.sales",
		"models/published/sales.sql": "/*---\ngrain: [id]\nreconcile: [{count: 1, sum: [amount]}]\n---*/\nselect id, amount from validated.sales",
		"models/published/total.sql": "/*---\ngrain: []\nreconcile: [{sum: [amount]}]\n---*/\nselect sum(amount) as amount from validated.sales",
	}
}

// sale is a record of 1.25.
func sale(id int) string { return fmt.Sprintf(`{"id":%d,"amount":"1.25"}`+"\n", id) }

// unreconciled is a published model of a query, with one sale to read from.
func unreconciled(header, query string) map[string]string {
	files := salesProject()
	files["data/1"] = sale(1)
	files["models/published/odd.sql"] = "/*---\n" + header + "\nunreconciled: made up\n---*/\n" + query
	return files
}

func build(t *testing.T, w *tieout.Warehouse) tieout.Result {
	t.Helper()
	r, err := w.Build(t.Context())
	must(t, err)
	return r
}

func TestParquetIsExact(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir, unreconciled("grain: []", `select
		99999999999999999999999999999999999999::hugeint as huge, -1234567890123456789012345678901234.5678 as wide,
		interval '-3 microseconds' as back, {'in': [interval '1 microsecond']} as nested, timetz '12:00:00+02' as clock,
		'{"a": 1.10}'::json as doc, timestamp_ns '2026-01-01 00:00:00.123456789' as nanos, 18446744073709551615::ubigint as big
		from validated.sales`))
	build(t, w)
	_, err := w.Export(t.Context(), tieout.Export{Format: "parquet", To: "out"}, 0)
	must(t, err)
	db, err := sql.Open("duckdb", "")
	must(t, err)
	defer db.Close()
	var got string
	must(t, db.QueryRow(`select concat_ws('|', typeof(huge), huge, wide, back, nested."in"[1], clock, doc, nanos, big) from read_parquet(?)`,
		filepath.Join(dir, "out/odd.parquet")).Scan(&got))
	want := "DECIMAL(38,0)|99999999999999999999999999999999999999|-1234567890123456789012345678901234.5678|-00:00:00.000003|" +
		`00:00:00.000001|12:00:00+02|{"a": 1.10}|2026-01-01 00:00:00.123456789|18446744073709551615`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

type exporterFunc func(context.Context, *tieout.Snapshot) error

func (f exporterFunc) Export(ctx context.Context, s *tieout.Snapshot) error { return f(ctx, s) }

type rowFunc func(tieout.Row) error

func (rowFunc) Columns([]tieout.Column) error { return nil }
func (f rowFunc) Row(row tieout.Row) error    { return f(row) }

func withOptions(t *testing.T, dir string, o tieout.Options) *tieout.Warehouse {
	t.Helper()
	w, err := tieout.Open(t.Context(), dir, o)
	must(t, err)
	return w
}

func TestRowsStreamWholeAndInOrder(t *testing.T) {
	const rows = 150_000
	text := func(n int) sql.NullString {
		if n == 7 {
			return sql.NullString{String: strings.Repeat("\"x\n", 200_000), Valid: true}
		}
		return []sql.NullString{{}, {Valid: true}, {String: "\"", Valid: true}, {String: "a\r\n,\x00\"\"", Valid: true}}[n%4]
	}
	dir := t.TempDir()
	open(t, dir, unreconciled("grain: [n]\norder: [n desc]", fmt.Sprintf(`select range as n, case when n = 7 then repeat('"x' || chr(10), 200000)
		else [null, '', '"', 'a' || chr(13) || chr(10) || ',' || chr(0) || '""'][n %% 4 + 1] end as t from validated.sales, range(%d)`, rows)))
	next, enough := rows-1, errors.New("enough")
	build(t, withOptions(t, dir, tieout.Options{Exporters: map[string]tieout.Exporter{"check": exporterFunc(func(ctx context.Context, s *tieout.Snapshot) error {
		if err := s.Read(ctx, "odd", rowFunc(func(tieout.Row) error { return enough })); !errors.Is(err, enough) {
			return fmt.Errorf("stopping early gave %w", err)
		}
		return s.Read(ctx, "odd", rowFunc(func(row tieout.Row) error {
			if row[0].String != fmt.Sprint(next) || row[1] != text(next) {
				return fmt.Errorf("row %d is %.40v", next, row)
			}
			next--
			return nil
		}))
	})}}))
	if next != -1 {
		t.Errorf("the rows ended before %d", next)
	}
}

func TestSlowExportDelaysNoOtherAndNoBuild(t *testing.T) {
	dir, files := t.TempDir(), salesProject()
	files["data/1"] = sale(1)
	open(t, dir, files)
	slow, fast, proceed := make(chan int, 2), make(chan int, 2), make(chan struct{})
	w := withOptions(t, dir, tieout.Options{Exporters: map[string]tieout.Exporter{
		"fast": exporterFunc(func(_ context.Context, s *tieout.Snapshot) error { fast <- s.Release; return nil }),
		"slow": exporterFunc(func(_ context.Context, s *tieout.Snapshot) error { slow <- s.Release; <-proceed; return nil }),
	}})
	first := make(chan error)
	go func() {
		_, err := w.Build(t.Context())
		first <- err
	}()
	got := []int{<-slow, <-fast}

	open(t, dir, map[string]string{"data/2": sale(2)})
	want := []tieout.ExportStatus{{Name: "fast", State: tieout.ExportCurrent, Release: 2}, {Name: "slow", State: tieout.ExportRunning}}
	if diff := cmp.Diff(want, build(t, w).Exports); diff != "" {
		t.Error(diff)
	}
	close(proceed)
	must(t, <-first)
	if diff := cmp.Diff([]int{1, 1, 2, 2}, append(got, <-slow, <-fast)); diff != "" {
		t.Errorf("the releases that the exporters got: %s", diff)
	}
}

// `status` would go on calling that export current.
func TestAnEarlierReleaseStaysOutOfAFollowingExport(t *testing.T) {
	dir, files := t.TempDir(), salesProject()
	files["tieout.yaml"], files["data/1"] = "exports: [{format: csv, to: out}]", sale(1)
	build(t, open(t, dir, files))
	w := open(t, dir, map[string]string{"data/2": sale(2)})
	build(t, w)
	if _, err := w.Export(t.Context(), tieout.Export{Format: "csv", To: "./out/"}, 1); err == nil || !strings.Contains(err.Error(), "follows the current release") {
		t.Errorf("got %v", err)
	}
	_, err := w.Export(t.Context(), tieout.Export{Format: "csv", To: "old"}, 1)
	must(t, err)
}
