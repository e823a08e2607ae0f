package scan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"

	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/scan"
)

const csvDated = "format: csv\nfields:\n  day: date\n  memo: {type: text, optional: true}\n  amt: decimal(9,2)\n"

// Faults 75 to 77.
func TestHintsNameTheKeyThatReadsTheRecord(t *testing.T) {
	const header = "day,memo,amt\n"
	for row, want := range map[string]record.Hint{
		"2025-03-01,a,500.00 CR":    {Field: "amt", Key: "signs"},
		"2025-03-01,a,Dr. 5":        {Field: "amt", Key: "signs"},
		"2025-03-01,a,5 kr":         {Field: "amt", Key: "signs"},
		"2025-03-01,a,N/A":          {Field: "amt", Key: "null_if"},
		"2025-03-01,a,":             {Field: "amt", Key: "optional", Value: "true"},
		`2025-03-01,a,"5,5"`:        {Key: "decimal_mark"},
		"01/02/25,a,5":              {Field: "day", Key: "format"},
		`2025-03-01,"27\" wide",5`:  {Key: "escape", Value: "backslash"},
		`2025-03-01,a\,b,5`:         {Key: "escape", Value: "backslash"},
		`2025-03-01,a,\N`:           {Key: "escape", Value: "backslash"},
		`2025-03-01,"Deluxe" mug,5`: {Key: "quote", Value: "none"},
		"2025-03-01,a,5,":           {Key: "trailing_delimiter", Value: "true"},
		"Downloaded on 4 March":     {Key: "ignore"},
		"Downloaded on 4 March,,":   {Key: "ignore"},
		"SC,2,300.00,0":             {Key: "ignore"},
		",Total,1300.00":            {Key: "controls"},
		"Subtotal,,1300.00":         {Key: "controls"},
		"2025-03-01,a":              {},
		"2025-03-01,Shop,1,250.00":  {},
		"1 March 25,Shop,1,250.00":  {},
		"2025-03-01,a,5k":           {},
	} {
		rejects := scanned(t, source(t, csvDated), input(header+row)).Totals[0].Rejects
		if got, _ := rejects[0].Hint(); got != want {
			t.Errorf("%s: got %+v from %q, want %+v", row, got, rejects[0].Reason, want)
		}
	}
	wantReadings(t, map[string]readingCase{
		"a long delimiter": {csvShop, "memo||amt\nA|B||5\n", []string{`2! delimiter: "||"`}},
		"NaN":              {jsonIDs, `{"id":1,"x":NaN}` + "\n" + `{"id":1,"x":[-Infinity]}`, []string{"1! NaN", "2! Infinity"}},
		"a sign column":    {csvShop, "memo,amt\na,CR\n", []string{"2! `sign_from` and `signs`"}},
	})
	wantRefusal(t, source(t, csvShop), "memo,amt\n\"27\\\"\",5\nb,6\n", "declare `escape: backslash`")
}

// Fault 76.
func TestNoHintDiscardsAnAmount(t *testing.T) {
	discards := regexp.MustCompile(`null_if|optional|ignore`)
	for _, amount := range []string{"500.00 CR", "CR500", "5 Dr", "5 kr", "5k", "5%", "50¢", "five", "#####", "#VALUE!", "٥", "1 2", "--5", "5.00*", "USD5EUR", "Infinity"} {
		for contract, data := range map[string]string{
			csvShop: "memo,amt\na," + amount,
			strings.Replace(csvShop, "csv", "jsonl", 1): `{"memo":"a","amt":"` + amount + `"}`,
		} {
			if got := scanned(t, source(t, contract), input(data)).Records[0]; !strings.Contains(got, "! amt") || discards.MatchString(got) {
				t.Errorf("%s: %s", amount, got)
			}
		}
	}
	wantReadings(t, map[string]readingCase{"a key of another name": {"format: jsonl\nfields: {id: text, amt: integer}",
		`{"id":"1","sum":{"net":"5"}}` + "\n" + `{"id":"2","note":"x"}`, []string{"1! under `also`", "2! optional"}}})
	wantReadings(t, map[string]readingCase{"another column": {csvShop, "memo,amt,deposit\na,,5.00\nb,,", []string{"2! give that column a field", "3! optional"}}})
	if _, err := scan.Count(source(t, csvShop), strings.NewReader("memo,Amount\na,5")); !strings.Contains(fmt.Sprint(err), "`also`") || discards.MatchString(err.Error()) {
		t.Errorf("a column of another name: %v", err)
	}
}

// Fault 75: the line that is offered leaves out its row and the next file's, and no record.
func TestIgnoreLinesWork(t *testing.T) {
	const records = "day,memo,amt\n2025-03-01,a,5\n"
	for row, next := range map[string]string{
		"Downloaded on 4 March": "Downloaded on 15 April", `"Page: 1, ""final""",,`: `"Page: 2",,`, "SC,2,300.00,0": "SC,7,1.00,0", "Savings": "Savings,,",
	} {
		s, line := source(t, csvDated), ""
		for record, err := range scan.Records(s, strings.NewReader(records+row)) {
			line = record.IgnoreLine(s)
			if err != nil || (line == "") != (record.Line == 2) {
				t.Fatalf("%s: line %d gave %q, %v", row, record.Line, line, err)
			}
		}
		wantRecords(t, scanned(t, source(t, csvDated+line), input(records+row+"\n"+next)).Records, "2: 2025-03-01|a|5.00")
	}
	s := source(t, csvShop)
	for record, err := range scan.Records(s, strings.NewReader("memo,amt\nFood")) {
		if err != nil {
			t.Fatal(err)
		}
		wantRecords(t, scanned(t, source(t, csvShop+record.IgnoreLine(s)), input("memo,amt\nFood\nFood,5")).Records, "3: Food|5.00")
	}
}

// Fault 76.
func TestSigns(t *testing.T) {
	contract := func(format, keys string) string {
		return "format: " + format + "\nfields:\n  amt: {type: \"decimal(9,2)\", " + keys + "}\n"
	}
	wantReadings(t, map[string]readingCase{
		"beside": {contract("csv", "signs: {CR: -1, DR: 1, D: 1}"), "amt;x\n500.00 CR;\ncr$5;\n1,250.00Dr;\n40;\n-7;\n5 USD;\n-5 CR;\n5 XR;\nCR;\n",
			[]string{"2: -500.00", "3: -5.00", "4: 1250.00", "5: 40.00", "6: -7.00", "7: 5.00", "8! both a minus and a mark", "9! signs", "10! sign_from"}},
		"a unit":  {contract("csv", "signs: {kr: 1, Rs.: 1, Dr: 1}"), "amt\n-5 kr\nRs.500\nDr.5\n", []string{"2: -5.00", "3: 500.00", "4! signs"}},
		"no mark": {contract("csv", `signs: {CR: 1, "": -1}`), "amt\n5 CR\n5\n-6\n", []string{"2: 5.00", "3: -5.00", "4: 6.00"}},
		"a column": {contract("csv", "signs: {Af: -1, Bij: 1}, sign_from: side"), "amt,Side\n5,Af\n6, bij\n7,x\n8,\n0,\n-9,Af\n",
			[]string{"2: -5.00", "3: 6.00", "4! `signs` lacks", "5! has no mark", "6: 0.00", "7! both a minus"}},
		"a column by number": {contract("csv", "signs: {CR: -1}, sign_from: 3"), "memo,amt,\nShop,40.00,\nPayment,75.00,CR", []string{"2: 40.00", "3: -75.00"}},
		"no header":          {contract("csv", "signs: {CR: -1}, sign_from: 2") + "header: false", "40,\n75,CR", []string{"1: 40.00", "2: -75.00"}},
		"a field": {contract("jsonl", "signs: {true: -1, false: 1}, sign_from: refund") + "  refund: {type: boolean, from: is.refund, optional: true}",
			`{"amt":5,"is":{"refund":true}}` + "\n" + `{"amt":6,"is":{"refund":false}}` + "\n" + `{"amt":7}`, []string{"1: -5.00|1", "2: 6.00|0", "3! has no mark"}},
		"in a list": {"format: jsonl\nfields:\n  l: {type: list, fields: {n: {type: integer, signs: {D: -1}, sign_from: s}}}\n  n: {type: integer, signs: {D: -1}, sign_from: s}",
			`{"l":[{"n":1,"s":"D"},{"n":2,"s":null}],"n":3,"s":"D"}`, []string{"1: [{-1} {2}]|-3"}},
	})
	wantRefusal(t, source(t, contract("csv", "signs: {CR: -1}, sign_from: side")), "amt,kind\n5,CR\n", "the header lacks side")
}

// Fault 70.
func TestQuotesThatSwallowRows(t *testing.T) {
	const titles = "format: csv\nfields: {id: integer, title: text, amt: integer}\n"
	const mugs, dittos = "id\ttitle\tamt\n1\t\"Mug\t10\n2\tPlate\t20\n3\tRuler 12\"\t30\n", "id,title,amt\n1,\",20\r\n2,\",30\r\n"
	for _, data := range []string{
		mugs, dittos,
		"id,title,amt\n1,\"Mug,10\n\nKitchen\n2,Plate,N/A\n3,Ruler 12\",30\n",
		"id,who,title,amt\n1,\"Smith, J\",\",20\n2,Doe,\",30\n",
	} {
		wantRefusal(t, source(t, titles), data, "`quote: none` if quotes are text in this file, or `multiline: true`")
	}
	wantReadings(t, map[string]readingCase{
		"no quotes":  {titles + "quote: none", mugs, []string{`2: 1|"Mug|10`, "3: 2|Plate|20", `4: 3|Ruler 12"|30`}},
		"multiline":  {titles + "multiline: true", dittos, []string{"2: 1|,20\r\n2,|30"}},
		"an address": {titles, "id,title,amt\n1,\"5 High St, Flat 2\nLeeds, UK\",30\n", []string{"2: 1|5 High St, Flat 2\nLeeds, UK|30"}},
	})
}

// Faults 74 and 80.
func TestBytesAroundTheText(t *testing.T) {
	const clean, zeros = "id,amt\n1,5", "\x00\x00\x00\x00\x00"
	want := []string{"2: 1|5.00"}
	long := "[" + strings.Repeat(" ", record.HeadBytes) + `{"id":1}]`
	cases := map[string]readingCase{
		"end of file":            {csvAmounts, clean + "\r\n\x1a", want},
		"end of file, in a row":  {csvAmounts, clean + "\x1a", want},
		"end of a long file":     {jsonIDs, long + "\x1a", []string{"1: 1"}},
		"not at the end":         {csvAmounts, clean + "\x1a\n2,6", []string{"2! number", "3: 2|6.00"}},
		"gzip padded with zeros": {csvAmounts, packed(t, gzip.NewWriter, clean[:4]) + packed(t, gzip.NewWriter, clean[4:]) + strings.Repeat(zeros, 10_000), want},
	}
	for kind := range byte(16) {
		cases[fmt.Sprint("skippable frame ", kind)] = readingCase{csvAmounts, string(rune(0x50+kind)) + "\x2a\x4d\x18\x02\x00\x00\x00ab" + packed(t, zstdWriter, clean), want}
	}
	wantReadings(t, cases)
	wantRefusal(t, source(t, csvAmounts), packed(t, gzip.NewWriter, clean)+zeros+packed(t, gzip.NewWriter, "\n2,6"), "damaged")
}

// Fault 71.
func TestRenames(t *testing.T) {
	const fields = "\nfields:\n  id: integer\n  out: {type: \"decimal(9,2)\", optional: true, from: Withdrawal%s}\n"
	csv, jsonl := "format: csv"+fmt.Sprintf(fields, ""), "format: jsonl"+fmt.Sprintf(fields, "")
	const january = "id,Withdrawal,note\n1,5,x"
	for name, c := range map[string]struct {
		contract string
		files    []string
		want     []string
	}{
		"renamed":            {csv, []string{january, "id,Debit,note\n2,6,x"}, []string{"Debit"}},
		"in the other order": {csv, []string{"id,Debit,note\n2,6,x", january}, []string{"Debit"}},
		"though ignored":     {csv + "unknown_fields: ignore", []string{january, "id,Debit,note\n2,6,x"}, []string{"Debit"}},
		"alike, in one file": {csv, []string{"id,Withdrawals (-),note\n2,6,x"}, []string{"Withdrawals (-)"}},
		"in a snapshot":      {csv + "snapshot: true", []string{"id,Debit\n2,6"}, []string{"Debit"}},
		"declared":           {"format: csv" + fmt.Sprintf(fields, ", also: [Debit]"), []string{january, "id,DEBIT,new\n2,6,x"}, nil},
		"only gone":          {csv, []string{january, "id,note\n2,x"}, nil},
		"only new":           {csv, []string{january, "id,Withdrawal,tax\n2,,1"}, nil},
		"never there":        {csv, []string{"id,note\n2,x"}, nil},
		"a key":              {jsonl, []string{`{"id":1,"Withdrawal":5}`, `{"id":2,"withdrawal_amount":6,"tax":1}`}, []string{"withdrawal_amount"}},
		"a key left out":     {jsonl, []string{`{"id":1,"Withdrawal":5}`, `{"id":2,"tax":1}`}, nil},
	} {
		s := source(t, c.contract)
		var batches []record.Totals
		for _, file := range c.files {
			batches = append(batches, scanned(t, s, input(file)).Totals...)
		}
		var got []string
		for _, r := range scan.Renames(s, batches) {
			got = append(got, r.Names...)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Error(name, diff)
		}
	}
	both := "format: csv" + fmt.Sprintf(fields, ", also: [Debit]")
	wantRefusal(t, source(t, both), "id,Debit,Withdrawal\n1,2,3", "twice")
	wantReadings(t, map[string]readingCase{"also in JSON": {strings.Replace(both, "csv", "jsonl", 1),
		`{"id":1,"debit":5}` + "\n" + `{"id":2,"Debit":5,"Withdrawal":6}`, []string{"1: 1|5.00", "2! twice"}}})
}

// Fault 72.
func TestColumnsWithNoName(t *testing.T) {
	const data = "memo,amt,,\nShop,40.00,,\nPayment,75.00,CR,\nRefund,1.00,CR,"
	for keys, want := range map[string]map[int]int64{
		"":                       {3: 3},
		"ignore: {3: Pending}":   {3: 3},
		"unknown_fields: ignore": nil,
		"  side: {type: text, from: 3, optional: true}": nil,
	} {
		if diff := cmp.Diff(want, scanned(t, source(t, csvShop+keys), input(data)).Totals[0].Nameless); diff != "" {
			t.Error(keys, diff)
		}
	}
	got := scanned(t, source(t, "format: csv\nheader: false\nfields: {amt: {type: integer, from: 2}}"), input("a,5,\nb,6,x\nc,1,250,y\n"))
	wantRecords(t, got.Records, "1: 5", "2: 6", "3! more cells")
	if diff := cmp.Diff(map[int]int64{1: 1, 3: 2}, got.Totals[0].Nameless); diff != "" {
		t.Error(diff)
	}
}
