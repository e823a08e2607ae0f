package scan_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
	"github.com/tieout/tieout/internal/record/scan"
)

func amounts(pairs ...string) map[string]decimal.Decimal {
	m := map[string]decimal.Decimal{}
	for i := 0; i < len(pairs); i += 2 {
		m[pairs[i]] = decimal.RequireFromString(pairs[i+1])
	}
	return m
}

func TestTotalsAccountForEveryAmount(t *testing.T) {
	s := source(t, "format: jsonl\nfields:\n  amt: decimal(9,2)\n  kind: {type: text, from: m.kind}\n  fee: {type: integer, optional: true}")
	got := scanned(t, s, input(`{"amt":"$5","m":{"kind":"a","new":{"deep":1}},"fee":1}
{"amt":"€-7.25","m":{"kind":"a"},"extra":null}
{"amt":"£100","fee":2}
{"amt":"secret","m":{"kind":"a"}}
{"amt":1,"ghost":1,
{"m":{"kind":"a"},"fee":"x"}`)).Totals
	none := amounts("amt", "0", "fee", "0")
	want := []record.Totals{{
		Batch: 1, Records: 6, Typed: 2, Positions: decimal.NewFromInt(3), Sums: amounts("amt", "-2.25", "fee", "1"),
		Rejects: []record.Rejected{
			{Reason: "amt: is missing; declare optional if it may be", Count: 1, Lines: []int64{6}, Sums: none, Unreadable: map[string]int64{"amt": 1, "fee": 1}},
			{Reason: "amt: is not a number; correct it, or read it as text and convert it in a model", Count: 1, Lines: []int64{4}, Sums: none, Unreadable: map[string]int64{"amt": 1}},
			{Reason: "kind: is missing; declare optional if it may be", Count: 1, Lines: []int64{3}, Sums: amounts("amt", "100", "fee", "2")},
			{Reason: "the record is JSON that is cut short", Count: 1, Lines: []int64{5}, Sums: none, Unreadable: map[string]int64{"amt": 1, "fee": 1}},
		},
		NewFields: []string{"extra", "m.new"},
		Signs:     map[string]map[string]int64{"amt": {"$": 1, "€": 2}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWideSumsDoNotOverflow(t *testing.T) {
	nines := "-" + strings.Repeat("9", 36) + ".99"
	got := scanned(t, source(t, "format: csv\nfields:\n  a: decimal(38,2)"), input("a\n"+strings.Repeat(nines+"\n", 1000))).Totals[0].Sums["a"]
	if want := decimal.RequireFromString(nines).Shift(3); !got.Equal(want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestColumnsGoByName(t *testing.T) {
	second := input("net,fee,tax\n98,2,0\n")
	second.Place = 1
	for unknown, want := range map[string][]string{"report": {"tax"}, "ignore": nil} {
		got, err := scanWith(source(t, "format: csv\nfields: {fee: integer, net: integer}\nunknown_fields: "+unknown), format.BlockBytes, 1, input("fee,net\n1,99\n"), second)
		if err != nil {
			t.Fatal(err)
		}
		wantRecords(t, got.Records, "2: 1|99", "10000000002: 2|98")
		if diff := cmp.Diff([][]string{nil, want}, [][]string{got.Totals[0].NewFields, got.Totals[1].NewFields}); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSourcesShareAFile(t *testing.T) {
	for format, data := range map[string]string{
		"jsonl": "\n" + `{"type":"charge.ok","amt":5}
{"type":"refund","amt":"other shape"}
{"type":"ping"}
{"type":"dispute"}
{"type":"charge.test","amt":1}
{"type":"refund",`,
		"csv": "type,amt\ncharge.ok,5\nrefund,other shape\nping,\ndispute,\ncharge.test,1\n\"refund\"x",
	} {
		contract := "format: " + format + "\nfields: {amt: integer}\n"
		charges := source(t, contract+"match: {type: [charge.*]}\nignore: {type: '*.test'}")
		in := input(data)
		for sibling, want := range map[string]record.Totals{
			"match: {type: refund}\nignore: [{type: ping}, {type: pong}]": {Ignored: 3, Unclaimed: 1, UnclaimedLines: []int64{5}},
			"": {Ignored: 4},
		} {
			in.Siblings = []*contracts.Source{source(t, contract+sibling)}
			out := scanned(t, charges, in)
			wantRecords(t, out.Records, "2: 5", "7! the record")
			got := out.Totals[0]
			if diff := cmp.Diff(want, record.Totals{Ignored: got.Ignored, Unclaimed: got.Unclaimed, UnclaimedLines: got.UnclaimedLines, NewFields: got.NewFields}); diff != "" {
				t.Error(format, diff)
			}
		}
	}
}

func TestProvenance(t *testing.T) {
	s, in := source(t, jsonIDs), input("[\n\n{\"id\":7}]")
	in.Batch, in.Place = 9, 2
	var got []string
	err := drain(scan.New(s, []scan.Input{in}, true), 1, func(chunk *column.Chunk, row int) { got = append(got, showAll(s.Columns(), chunk.Vectors, row)) })
	if diff := cmp.Diff([]string{"7|20000000001|f|9|3|NULL"}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestSharingWorkChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	values := []string{`"5"`, `"$1.25"`, `"€3"`, `"x"`, `"1.255"`, `""`, `"7`}
	for layout, write := range map[string]func(i int) string{
		"jsonl": func(i int) string {
			return fmt.Sprintf(`{"id":%d,"k%d":0,"amt":%s}`, i, r.IntN(5000), values[r.IntN(len(values))])
		},
		"csv": func(i int) string {
			return fmt.Sprintf("%d,%s,\"a\"\"%s\"", i, values[r.IntN(len(values)-1)], strings.Repeat("\r\n", r.IntN(3)))
		},
	} {
		s := source(t, strings.Replace(csvAmounts, "csv", layout, 1))
		var inputs []scan.Input
		for place, records := range []int{9000, 0, 1, 300} {
			var data strings.Builder
			data.WriteString("id,amt,note\n")
			for i := range records {
				data.WriteString(write(i) + "\r\n")
			}
			inputs = append(inputs, input(data.String()))
			inputs[place].Place = place
		}
		want, err := scanWith(s, format.BlockBytes, 1, inputs...)
		if err != nil || len(want.Records) < 9301 {
			t.Fatal(len(want.Records), err)
		}
		for cursors, size := range []int{1, 17, 1000, 1 << 20} {
			if got, err := scanWith(s, size, cursors+2, inputs...); err != nil || !cmp.Equal(want, got) {
				t.Errorf("%s in blocks of %d: %v %s", layout, size, err, cmp.Diff(want, got))
			}
		}
	}
}

type closeCounter struct {
	io.Reader
	closed *int
}

func (c closeCounter) Close() error {
	*c.closed++
	return nil
}

func TestCloseReleasesAnUnfinishedInput(t *testing.T) {
	closed := 0
	in := scan.Input{Open: func() (io.ReadCloser, error) {
		return closeCounter{strings.NewReader(strings.Repeat("{\"id\":1}\n", 100_000)), &closed}, nil
	}}
	sc := scan.New(source(t, jsonIDs), []scan.Input{in, in}, false)
	if _, err := sc.Cursor().Next(); err != nil {
		t.Fatal(err)
	}
	if err := sc.Close(); err != nil || closed != 1 {
		t.Errorf("closed %d inputs: %v", closed, err)
	}
	if _, err := sc.Cursor().Next(); err == nil || err == io.EOF { //nolint:errorlint // the end is never wrapped
		t.Errorf("a closed scan gave %v, which passes for a whole one", err)
	}
}
