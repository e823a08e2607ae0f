package contracts_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/contracts"
)

func datedSource(t testing.TB, dated string) *contracts.Source {
	t.Helper()
	text := "format: csv\nfields: {a: text}\ntimezone: Asia/Tokyo\n"
	if dated != "" {
		text += "dated: '" + dated + "'"
	}
	source, problems := contracts.ParseSource("sources/s.yaml", []byte(text))
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return source
}

func TestDatesInPaths(t *testing.T) {
	arrived := time.Date(2026, 3, 31, 20, 0, 0, 0, time.UTC)
	for _, c := range [][3]string{
		{"", "data/2026-01-05.csv", "2026-01-05"},
		{"", "pay_20260105.csv", "2026-01-05"},
		{"", "pay_20260105T093000Z.csv", "2026-01-05 093000"},
		{"", "pay_20260105093000123.csv", "2026-01-05 093000"},
		{"", "2026-01-05_17-30.csv", "2026-01-05 1730"},
		{"", "rent-2026-03.csv", "2026-03-01"},
		{"", "year=2026/month=01/day=05/part.csv", "2026-01-05"},
		{"", "archive/2026-02-01/2026-01-05.csv", "2026-01-05"},
		{"", "2026-01-05_2.csv", "2026-01-05"},
		{"", "31-01-2026.csv", ""},
		{"", "31-01-2026-10-30.csv", ""},
		{"", "order_1202601059.csv", ""},
		{"", "2026-02-30.csv", ""},
		{"", "v2026.1.csv", ""},
		{"balances_%d-%m-%Y", "in/Balances_1-02-2026.csv", "2026-02-01"},
		{"%d%m%y", "export_310126.csv", "2026-01-31"},
		{"%d%m%y", "export_13101267.csv", ""},
		{"%b %Y", "Statement Sep 2026.csv", "2026-09-01"},
		{"%Y/%B/*_%d", "2026/march/day_7.csv", "2026-03-07"},
		{"%d-%m-%Y", "2026-01-05.csv", ""},
		{"arrival", "2026-01-05.csv", "2026-04-01"},
	} {
		var got string
		if date := datedSource(t, c[0]).DateOf(c[1], arrived); date.Known() {
			got = strings.TrimSpace(date.Day.Format(time.DateOnly) + " " + date.Clock)
		}
		if got != c[2] {
			t.Errorf("%s under %q: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func FuzzDated(f *testing.F) {
	f.Add("balances_%d-%m-%Y", "balances_31-01-2026.csv")
	f.Add("%Y/%b/*%H%M", "2026/jan/x0930")
	f.Fuzz(func(t *testing.T, pattern, path string) {
		source, problems := contracts.ParseSource("sources/s.yaml", []byte("format: csv\nfields: {a: text}\ndated: '"+pattern+"'"))
		if len(problems) > 0 {
			source = datedSource(t, "")
		}
		if date := source.DateOf(path, time.Now()); !date.Day.Equal(date.Day.Truncate(24 * time.Hour)) {
			t.Errorf("%v is no midnight", date.Day)
		}
	})
}
