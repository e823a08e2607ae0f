package scan_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/kit/bytescan"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/jsontext"
)

// FuzzJSON splits two records in turn, so that the second meets the guesses made from the first.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":"x","b":{"c":1.5e3},"z":[true,null]}`, `{"a": "\u00e9\n\ud83d\ude00", "b":{"c":"y"}}`)
	f.Add(`{"a":"0123456789","A":2}`, `{"a":"0123456789" ,"b":null,"b":{}}`)
	s := source(f, "format: jsonl\nfields: {a: text, c: {type: text, from: b.c}}")
	f.Fuzz(func(t *testing.T, first, second string) {
		split := jsontext.NewSplitter(s.Layout, new(record.Unread))
		split.Split([]byte(first))
		raw := []byte(second)
		cells, fl := split.Split(raw)
		if fresh, freshFlaw := jsontext.NewSplitter(s.Layout, new(record.Unread)).Split(raw); fl != freshFlaw || !slices.Equal(cells, fresh) {
			t.Fatalf("after another record %v %v, alone %v %v", cells, fl, fresh, freshFlaw)
		}
		var members map[string]json.RawMessage
		valid := json.Unmarshal(raw, &members) == nil && members != nil && utf8.Valid(raw)
		if valid != (fl == record.Sound) && fl != record.HalfSurrogate && fl != record.TooDeep {
			t.Fatalf("encoding/json says %t, but the flaw is %q", valid, record.FlawTexts[fl])
		}
		var want string
		if fl != record.Sound || bytescan.Peek(members["a"], 0) != '"' || json.Unmarshal(members["a"], &want) != nil {
			return
		}
		if c := cells[s.Fields[0].Slot]; c.Form != record.Repeated && string(record.Unescape(raw, c, new([]byte))) != want {
			t.Fatalf("cell %+v is not %q", c, want)
		}
	})
}

// FuzzCSV wants the cells of encoding/csv for whatever that reads.
func FuzzCSV(f *testing.F) {
	f.Add("1,\"x\"\"\n\"\n\n,\n\"\",z")
	s := source(f, "format: csv\nmultiline: true\nfields: {a: {type: text, optional: true}, b: {type: text, optional: true}}")
	f.Fuzz(func(t *testing.T, body string) {
		data := "a,b\n" + body
		rows, err := csv.NewReader(strings.NewReader(data)).ReadAll()
		// encoding/csv rewrites a quoted CRLF, and has no notion of padding, a blank row, a second header or a formula.
		if err != nil || !utf8.ValidString(data) || strings.ContainsAny(body, "\r\uFEFF\x1a") || strings.Contains(body, `="`) || strings.Contains(body, "a,b") || format.CheckText([]byte(data)) != nil ||
			slices.ContainsFunc(rows, func(r []string) bool { return r[0] != strings.TrimSpace(r[0]) || r[1] != strings.TrimSpace(r[1]) }) {
			return
		}
		rows = slices.DeleteFunc(rows[1:], func(r []string) bool { return r[0]+r[1] == "" })
		if diff := cmp.Diff(shownRows(rows), withoutPositions(scanned(t, s, input(data)).Records)); diff != "" {
			t.Fatal(diff)
		}
	})
}

// FuzzScan wants any bytes to be refused or accounted for, alike in blocks of any size.
func FuzzScan(f *testing.F) {
	const fields = `
timezone: Europe/Berlin
ignore: {k: "a*b"}
fields:
  d: {type: "decimal(20,2)", optional: true, round: half_even}
  f: {type: double, optional: true}
  t: {type: timestamptz, optional: true}
  u: {type: timestamptz, optional: true, format: [unix_ms, "%d%m%y %T.%f%z"]}
  j: {type: json, optional: true}
  l: {type: list, optional: true, fields: {b: boolean, i: {type: list, of: integer}}}`
	f.Add(`{"d":"($1,250.005)","f":1e-3,"t":"9 Mar 2011 1:05 pm","u":17,"j":[{}],"l":[{"b":"y","i":"[1]"}],"k":"axc"}`)
	f.Add(`[{"d":1},` + "\n" + `{"t":"2025-03-01T00:30:00.5+05:00"}]`)
	f.Add("title\nd;f;t;u;j;l\n5-;1 000;25.12.2025;010225 10:00:00.1Z;{};\"[{\"\"b\"\":1,\"\"i\"\":[]}]\"\n")
	sources := []*contracts.Source{source(f, "format: jsonl"+fields), source(f, "format: csv"+fields)}
	f.Fuzz(func(t *testing.T, data string) {
		for _, s := range sources {
			_, err := scanWith(s, format.BlockBytes, 1, input(data))
			if _, refused := errors.AsType[problem.Refusal](err); refused {
				continue
			}
			if out := scanned(t, s, input(data)); !utf8.ValidString(fmt.Sprint(out)) {
				t.Fatalf("invalid UTF-8 in %q", out.Records)
			}
		}
	})
}
