package contracts

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/kit/problem"
)

const csvAmounts = "format: csv\nfields:\n  id: integer\n  amt: decimal(9,2)\n"

func TestParseModel(t *testing.T) {
	got, query, problems := ParseModel("m.sql", []byte(strings.ReplaceAll("\uFEFF"+`-- about
/* more */
/*---
grain: id
rules:
  positive: |
    amount > 0
references: {"day, currency": validated.rates, c: validated.customers.id}
on_conflict: {latest: version}
max_rejects: 0.5%
reconcile:
  sum: {revenue: units * price}
  by: [currency]
---*/

select 1
`, "\n", "\r\n")))
	at := func(line int) problem.Position { return problem.Position{File: "m.sql", Line: line} }
	want := &Model{
		Version: 1, Grain: []Term{{"id", at(4)}}, Rules: []Named{{"positive", Term{"amount > 0", at(7)}}},
		References: []Reference{{[]string{"day", "currency"}, "validated.rates", "", at(8)}, {[]string{"c"}, "validated.customers", "id", at(8)}},
		OnConflict: Conflict{Latest, []Term{{"version", at(9)}}}, MaxRejects: Allowance{decimal.New(5, -1), true},
		Reconcile: []Tie{{Sum: []Named{{"revenue", Term{"units * price", at(12)}}}, By: []Named{{"currency", Term{`"currency"`, at(13)}}}, At: at(11)}},
		Keys:      map[string]problem.Position{"grain": at(4), "rules": at(5), "references": at(8), "on_conflict": at(9), "max_rejects": at(10), "reconcile": at(11)},
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(Term{"select 1\n", at(16)}, query); diff != "" || problems != nil {
		t.Error(diff, problems)
	}
}

func wantProblem(t *testing.T, text string, got problem.List, want string) {
	t.Helper()
	if len(got) != 1 || !strings.Contains(got.Error(), want) {
		t.Errorf("%q: got %q, want one problem with %q", text, got.Error(), want)
	}
}

func TestModelMistakes(t *testing.T) {
	header := func(lines string) string { return "/*---\ngrain: []\n" + lines + "\n---*/ select 1" }
	for text, want := range map[string]string{
		"select 1":                                       "m.sql:1: the model has no header",
		"\n/*---\ngrain: []\nselect 1":                   "m.sql:2: the header is never closed",
		"/*---\n---*/ select 1":                          `"grain" is missing`,
		"/*---\ngrain: []\n---*/\n":                      "m.sql:3: the model has no query",
		"/*---\ngrain: [a, A]\n---*/ select 1":           "named twice",
		header("max_rejects: 101%"):                      "m.sql:3: max_rejects: write a percentage",
		header("max_rejects: 0.5"):                       "write a count",
		header("reconcile: [{by: [a]}]"):                 "compares nothing",
		header("reconcile: []"):                          "at least one",
		header("reconcile: {count: 1}\nunreconciled: x"): "keep one",
		header("references: {a: customers}"):             "names no model",
		header(`references: {"a, b": validated.t.c}`):    "whole grain",
		header("on_conflict: {latest: []}"):              "at least one column",
		header("columns: {a: decimal(9,2)}"):             "put it in quotes",
	} {
		_, _, problems := ParseModel("m.sql", []byte(text))
		wantProblem(t, text, problems, want)
	}
}

func TestSourceMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"a: decimal":                                 "s.yaml:3: a: decimal needs a precision and a scale",
		"a: decimal(39,2)":                           "from 1 to 38",
		"a: {type: decimal(9,2)}":                    `put it in quotes: "decimal(9,2)"`,
		"a: string":                                  `did you mean "text"?`,
		"a: {type: text, optinal: true}":             `did you mean "optional"?`,
		"a: {type: text, round: half_up}":            "round applies only",
		"a: {type: list}":                            "either fields",
		"a: {type: date, format: YYYY-MM-DD}":        "needs a year and a month",
		`a: {type: date, format: "%Y-%m-%Q"}`:        "unknown directive; choose from %Y %y",
		`a: {type: date, format: "%Y-%m %"}`:         "unknown directive",
		`a: {type: timestamp, format: "%F %I"}`:      "%I and %p",
		"a: {type: timestamp, format: unix_s}":       "timestamptz",
		"a: text\n  A: text":                         "differ only by letter case",
		"_row: text":                                 "tieout adds a column",
		"a: text\ntimezone: Local":                   "unknown zone",
		"a: text\nencoding: klingon":                 "unknown encoding",
		"a: text\ndelimiter: ''":                     "a character or a few",
		"a: text\nquote: x":                          "write none",
		"a: {type: text, signs: {CR: -1}}":           "signs applies only",
		"a: {type: integer, signs: {CR: 2}}":         "write 1 or -1",
		"a: {type: integer, signs: {CR: 1, cr: -1}}": "twice",
		"a: {type: integer, signs: {0: -1}}":         "name that with sign_from",
		"a: {type: integer, sign_from: b}":           "needs signs",
		"a: {type: text, also: [b]}\n  b: text":      "another field reads",
		"a: text\nmatch: {}":                         "at least one key",
		"a: text\nheader: false\nmatch: {b: c}":      "must be a field",
		"a: {type: text, from: b}\nheader: false":    "by position",
	} {
		_, problems := ParseSource("s.yaml", []byte("format: csv\nfields:\n  "+text))
		wantProblem(t, text, problems, want)
	}
}

func TestSnapshotsNeedARecord(t *testing.T) {
	for text, want := range map[string]int64{"": 0, "snapshot: true": 1, "snapshot: true\nmin_records: 0": 0} {
		if got := source(t, csvAmounts+text).MinRecords; got != want {
			t.Errorf("%q: min_records is %d, want %d", text, got, want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	base := source(t, csvAmounts).Fingerprint()
	if same := source(t, csvAmounts+"# note\nowner: a\ndescription: b\nfiles: c\nredelivery: add\nsnapshot: true\nunknown_fields: refuse\nencoding: utf-8"); same.Fingerprint() != base {
		t.Error("keys that do not affect typing changed the fingerprint")
	}
	seen := map[string]string{base: ""}
	for _, change := range []string{
		"encoding: latin1", "encoding: utf-16le", "encoding: utf-16be", "encoding: sjis", "delimiter: ';'", "header: false", "decimal_mark: '.'", "timezone: UTC",
		"match: {a: b}", "ignore: {a: b}", "unknown_fields: ignore", "  x: date", "  x: {type: date, optional: true}", "  x: {type: date, from: y}",
		"  x: {type: date, null_if: y}", "  x: {type: date, format: '%F'}", "  x: integer", "  x: {type: integer, round: half_up}",
		"  x: {type: integer, mixed_signs: true}", "  x: {type: list, of: text}", "  x: {type: list, fields: {a: text}}", "  x: {type: list, fields: {b: text}}",
	} {
		got := source(t, csvAmounts+change).Fingerprint()
		if other, clash := seen[got]; clash {
			t.Errorf("%q and %q have the same fingerprint", change, other)
		}
		seen[got] = change
	}
}

func source(t *testing.T, text string) *Source {
	t.Helper()
	s, problems := ParseSource("sources/test.yaml", []byte(text))
	if problems != nil {
		t.Fatal(problems)
	}
	return s
}
