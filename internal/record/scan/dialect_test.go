package scan_test

import (
	"testing"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/yamlfile"
)

const csvShop = "format: csv\nfields:\n  memo: text\n  amt: decimal(9,2)\n"

type readingCase struct {
	contract, data string
	want           []string
}

func wantReadings(t *testing.T, cases map[string]readingCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			wantRecords(t, scanned(t, source(t, c.contract), input(c.data)).Records, c.want...)
		})
	}
}

// Fault 75.
func TestSelectorsReachRowsOfAnyWidth(t *testing.T) {
	const statement = "memo,amt\nChecking\nShop,5\nSC,1,5.00\nDownloaded on 4 March, \"noon\"!\n"
	wantReadings(t, map[string]readingCase{
		"nothing ignored":  {csvShop, statement, []string{"2! a heading or a footer", "3: Shop|5.00", "4! more cells", "5! closing quote"}},
		"by number":        {csvShop + "ignore: {1: [Checking, SC, Downloaded*]}", statement, []string{"3: Shop|5.00"}},
		"by name":          {csvShop + "ignore: {memo: [Checking, SC, Downloaded*]}", statement, []string{"3: Shop|5.00"}},
		"by position":      {csvShop + "ignore: [{1-3: [Che, 'SC,']}, {12-13: 'on'}]", statement, []string{"3: Shop|5.00"}},
		"past the header":  {csvShop + "ignore: {3: '5.00'}", "memo,amt\nSC,1,5.00\nShop,5\n", []string{"3: Shop|5.00"}},
		"wide characters":  {csvShop + "ignore: {3-3: x}", "memo,amt\néèx\nShop,5\n", []string{"3: Shop|5.00"}},
		"a name wins":      {csvShop + "ignore: {1: x}", "memo,amt,1\nx,5,y\ny,6,x\n", []string{"2: x|5.00"}},
		"unmatched flaw":   {csvShop + "match: {1: Shop}", "memo,amt\nShop,5\nSh,op,6\nShop,1,250\n", []string{"2: Shop|5.00", "3! more cells", "4! more cells"}},
		"empty cells":      {csvShop + "ignore: [{1: ''}, {1: Food, 2: ''}]", "memo,amt\nFood\nFood,5\n,5\nFood,\"6\"x\n", []string{"3: Food|5.00", "5! closing quote"}},
		"above the header": {csvShop + "ignore: {1: Balance}", "Balance,7\nmemo,amt\nShop,5\n", []string{"3: Shop|5.00"}},
		"with no header":   {csvShop + "header: false\nignore: {1: [H*, T]}", "H,a;b;c\nShop;5\nT;1;5\n", []string{"2: Shop|5.00"}},
	})
}

// Fault 73.
func TestTrailingDelimiters(t *testing.T) {
	const declared = csvShop + "trailing_delimiter: true"
	clean := []string{"2: a|1.00", "3: b|2.00", "4: c|3.00"}
	wantReadings(t, map[string]readingCase{
		"rows":            {csvShop, "memo,amt\na,1,\nb,2,\nc,3,\n", clean},
		"header":          {csvShop, "memo,amt,\na,1\nb,2\nc,3\n", clean},
		"both":            {csvShop, "memo,amt,\na,1,\nb,2,\nc,3,\n", clean},
		"no header":       {csvShop + "header: false", "\na;1;\nb;2;\nc;3;\n", clean},
		"beside a total":  {csvShop + "ignore: {1: Total}", "memo,amt\na,1,\nb,2,\nc,3,\nTotal,6\n", clean},
		"beside a footer": {csvShop, "memo,amt\na,1,\nb,2,\nc,3,\nBye\nd,1,250\n", append(clean, "5! footer", "6! more cells")},
		"too few rows":    {csvShop, "memo,amt\na,1,\nb,2,\n", []string{"2! trailing_delimiter: true", "3! trailing_delimiter: true"}},
		"not every row":   {csvShop, "memo,amt,\na,1\nb,2\nc,3\nd,4,\n", []string{"2! trailing_delimiter", "3! fewer", "4! fewer", "5: d|4.00"}},
		"unquoted comma":  {csvShop, "memo,amt,note\nShop,1,250.00,\n", []string{"2! quote a value"}},
		"declared":        {declared, "memo,amt\na,1,\nb,2\nc,3,x\n", []string{"2: a|1.00", "3: b|2.00", "4! more cells"}},
		"declared header": {declared, "memo,amt,\na,1,\nb,2\n3\n", []string{"2: a|1.00", "3: b|2.00", "4! fewer cells"}},
	})
}

// Faults 74 and 77.
func TestDialects(t *testing.T) {
	const notes = "format: csv\nfields: {id: integer, n: text, x: {type: text, optional: true}}\n"
	wantReadings(t, map[string]readingCase{
		"padding after a quote": {csvShop, "amt,memo\n\"-1,700.00\"\t,HKD\n5,\"a\nb\" \t\r\n", []string{"2: HKD|-1700.00", "3: a\nb|5.00"}},
		"formulas": {csvShop, "=\"memo\",amt\n=\"007\",=\"5.00\"\r\n=\"a,\",=\"1,250\"\r\n\"=\"\"08\"\"\",6\n=\"a\"&\"b\",7\n=\"\",8\n",
			[]string{"2: 007|5.00", "3: a,|1250.00", "4: 08|6.00", `5: ="a"&"b"|7.00`, "6! memo: is missing"}},
		"backslashes": {notes + "escape: backslash", `id,n,x` + "\n" + `1,"27\" wide",\N` + "\n" + `2,a\,b\\,"\\N"` + "\n" + `3,"x""y\tz",c\` + "\nd\n" + `4,\"\ ,\\N`,
			[]string{`2: 1|27" wide|NULL`, `3: 2|a,b\|\N`, "4: 3|x\"y\tz|c\nd", `6: 4|" |\N`}},
		"a longer delimiter": {notes + "delimiter: '||'", "id||n||x\n1||A|B||5.00\n||||\n2||\"a||\nb\"||\n", []string{"2: 1|A|B|5.00", "4: 2|a||\nb|NULL"}},
		"beyond ASCII":       {notes + "delimiter: ¦", "id¦n¦x\n1¦§¦b\n", []string{"2: 1|§|b"}},
		"no quotes":          {notes + "quote: none", "id\tn\tx\n1\t\"Deluxe\" mug\t\"\n2\t\"\"\t=\"a\"\n", []string{`2: 1|"Deluxe" mug|"`, `3: 2|""|="a"`}},
		"single quotes":      {notes + `quote: "'"`, "'id','n','x'\n1,'O''Neil, \"J\"',''\n", []string{`2: 1|O'Neil, "J"|NULL`}},
	})
}

func TestColumnsByNumber(t *testing.T) {
	wantReadings(t, map[string]readingCase{
		"with no name":   {csvShop + "  side: {type: text, from: 3, optional: true}", "memo,amt,\nShop,40,\nPay,75,CR\n", []string{"2: Shop|40.00|NULL", "3: Pay|75.00|CR"}},
		"of one name":    {"format: csv\nfields: {id: text, a: {type: text, from: 2}, b: {type: text, from: 3}}", "Page,2,3,of 9\nid,n,n\n1,x,y\n", []string{"3: 1|x|y"}},
		"by name too":    {csvShop + "  raw: {type: text, from: 2}", "memo,amt\nShop,$5\n", []string{"2: Shop|5.00|$5"}},
		"named for year": {"format: csv\nfields: {y: {type: integer, from: 2024}}", "id,2024\nx,5\n", []string{"2: 5"}},
		"no header":      {"format: csv\nheader: false\nfields: {b: {type: text, from: 2}, a: {type: text, from: 1}}", "x,y\n", []string{"1: y|x"}},
	})
}

func TestNewKeysChangeTheFingerprint(t *testing.T) {
	const amount = "format: csv\nfields:\n  a:\n    type: integer\n"
	seen := map[string]string{}
	for _, keys := range []string{
		"", "quote: none", "escape: backslash", "multiline: true", "trailing_delimiter: true", "delimiter: '|'", "delimiter: '||'",
		"    also: [b]", "    signs: {CR: 1}", "    signs: {CR: -1}", "    signs: {CR: -1}\n    sign_from: b",
	} {
		fingerprint := source(t, amount+keys).Fingerprint()
		if other, clash := seen[fingerprint]; clash {
			t.Errorf("%q and %q have one fingerprint", keys, other)
		}
		seen[fingerprint] = keys
	}
}

func TestComposedFilesAreReadInEveryDialect(t *testing.T) {
	const fields = "format: csv\nfields:\n  memo: text\n  amt: {type: integer, from: 1, signs: {CR: -1}, sign_from: side}\n"
	entry := func(name, text string) contracts.Entry {
		return contracts.Entry{Name: name, Value: yamlfile.Value{Text: text}}
	}
	for _, keys := range fuzzedDialects {
		s := source(t, fields+keys)
		file, err := s.Compose([][]contracts.Entry{{entry("side", "CR"), entry("memo", `a"b\'c`), entry("amt", "5")}})
		if err != nil {
			t.Fatal(keys, err)
		}
		wantRecords(t, scanned(t, s, input(string(file))).Records, `2: a"b\'c|-5`)
	}
	if _, err := source(t, fields+"quote: none").Compose([][]contracts.Entry{{entry("memo", "a,b")}}); err == nil {
		t.Error("a value with a delimiter was written without quotes")
	}
}
