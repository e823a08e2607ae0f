package scan_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/record/jsontext"
)

// Each case is a text and its value, or "! " and part of the reason. It must come out the same from JSON and CSV.
func TestValues(t *testing.T) {
	type cases = map[string]string
	for contract, values := range map[string]cases{
		"decimal(18,2)": {
			"1234567890123456.78": "1234567890123456.78", "12345678901234567": "! larger precision", "-9999999999999999.99": "-9999999999999999.99",
			"4.56789e3": "4567.89", "5e-4": "! round", "1e999999999": "! too large", "1e99999999999999999999": "! too large", "0e999999999": "0.00",
			"10.005": "! v: has more than 2 decimal places; declare round or a larger scale", "10.500": "10.50", "-0": "0.00",
			"1,250.00": "1250.00", "$19.99": "19.99", "-£5.00": "-5.00", "£-5": "-5.00", "(5.00)": "-5.00", "($1,000)": "-1000.00", "5.00-": "-5.00",
			"−5": "-5.00", " +5 ": "5.00", "5\u00a0€": "5.00", "R$ 5": "5.00", ".5": "0.50", "5.": "5.00", "1'250.5": "1250.50", "12,34,567": "1234567.00",
			"12,50": "! decimal_mark", "1.250,00": "! decimal_mark", "0,250": "! decimal_mark", "1,2345": "! decimal_mark", "1234,567": "! decimal_mark",
			"(-5)": "! number", "--5": "! number", "(5": "! number", "5)": "! number", "$$5": "! number", "5 CR": "! number", "5%": "! number", "50¢": "! number",
			"1 2": "! number", "1e": "! number", "e5": "! number", ".": "! number", "-": "! number", "NaN": "! null_if", " ": "! missing", "٥": "! number",
			// Faults 74 and 78.
			"'-20.00": "-20.00", "700 EUR": "700.00", "USD-5": "-5.00", "($5 USD)": "-5.00", "5VES": "5.00", "€5 USD": "! number", "5 GBp": "! number",
			"INR.500": "! number", "5 QQQ": "! number", "5 EURO": "! number", "1.23457E+11": "! every digit", "1.25E+03": "1250.00", "1.5e12": "1500000000000.00",
		},
		"decimal(38,0)": {strings.Repeat("9", 38): strings.Repeat("9", 38), "-1e37": "-1" + strings.Repeat("0", 37), "1e38": "! too large", "-7": "-7"},
		"bigint": {"9007199254740995": "9007199254740995", "-9223372036854775808": "-9223372036854775808", "9223372036854775808": "! decimal(38,0)",
			"4.20001E+15": "! spreadsheet", "4.20001e15": "! spreadsheet", "4.2E+08": "! spreadsheet", "4.200010000000007E+15": "4200010000000007"},
		"integer": {
			"2.6": "! whole", "1_000": "! number", "0x10": "! number", "2147483648": "! bigint", "-2147483648": "-2147483648", "2.0": "2", "1e3": "1000", "007": "7",
		},
		`{type: "decimal(3,2)", round: half_up}`:   {"0.125": "0.13", "-0.125": "-0.13", "0.005": "0.01", "0.0005": "0.00", "9.995": "! too large"},
		`{type: "decimal(3,2)", round: half_even}`: {"0.125": "0.12", "0.135": "0.14", "0.12501": "0.13", "0.005": "0.00"},
		"decimal(9,2)\ndecimal_mark: \",\"":        {"12,50": "12.50", "1.250": "1250.00", "1 250,5 €": "1250.50", "12.50": "! decimal_mark", "700,00 EUR": "700.00"},
		"double":                                   {"0.1": "0.1", "1,000.5": "1000.5", "1e999": "! range", "1e-999": "! range", "inf": "! number"},
		"boolean":                                  {"Yes": "1", "no": "0", "TRUE": "1", "0": "0", "2": "! true, false"},
		"text":                                     {"  a  ": "  a  ", `a"b`: `a"b`, "null": "null", "é\n😀": "é\n😀"},
		"{type: date, optional: true, null_if: [Unknown]}": {" Unknown ": "NULL", " ": "NULL", "unknown": "! null_if"},
		"date": {
			"2025-02-30": "! not exist", "00-00-0000": "! not exist", "infinity": "! format", "2024-02-29": "2024-02-29", "1900-02-29": "! not exist",
			"04/05/2025": "! declare format", "04.05.2025": "! declare format", "05/05/2025": "2025-05-05", "25.12.2025": "2025-12-25", "12/25/2025": "2025-12-25",
			"9 Mar 2011": "2011-03-09", "September 9, 2011": "2011-09-09", "09-MAR-2011": "2011-03-09", "2025/3/1": "2025-03-01", "20250301": "2025-03-01",
			"2025111": "! format", "25/12/01": "! format", "2025-03-01 00:00:00": "2025-03-01", "2025-03-01 10:00": "! timestamp", "2025-0x-01": "! format",
		},
		`{type: date, format: ["%d/%m/%Y", "%m/%d/%Y"]}`:   {"04/05/2025": "! disagree", "13/05/2025": "2025-05-13", "05/13/2025": "2025-05-13", "2025-05-13": "! format"},
		`{type: timestamp, format: "%-d %B %y, %I:%M %p"}`: {"1 March 69, 12:05 am": "1969-03-01 00:05:00", "1 Mar 68, 12:05 PM": "2068-03-01 12:05:00", "1 Mar 68, 13:05 PM": "! format"},
		"timestamp": {
			"2025-03-01T00:30:00+05:00": "! timestamptz", "2025-03-01T00:30:00Z": "! timestamptz", "2025-03-01 00:30:00.25": "2025-03-01 00:30:00.25",
			"2025-03-01 00:30:00.123456000": "2025-03-01 00:30:00.123456", "2025-03-01 00:30:00.1234567": "! round", "2016-12-31 23:59:60": "! leap second",
			"2025-12-31 24:00:00": "2026-01-01 00:00:00", "2025-12-31 24:00:01": "! not exist", "2025-03-01 10:15:60": "! not exist",
			"12/25/2025 1:05 PM": "2025-12-25 13:05:00", "2025-03-01": "2025-03-01 00:00:00", "2025-03-01 00:30:00.": "! format",
		},
		"{type: timestamp, round: half_up}": {"2025-03-01 23:59:59.9999995": "2025-03-02 00:00:00"},
		"timestamptz": {
			"2025-03-01T00:30:00+05:00": "2025-02-28 19:30:00", "2025-03-01 00:30:00": "! timezone", "2025-03-01 00:30:00 -0130": "2025-03-01 02:00:00",
			"Sat, 01 Mar 2025 00:30:00 GMT": "2025-03-01 00:30:00", "2025-03-01T00:30:00+25:00": "! format", "2025-03-01 00:30:00 EST": "! declare the timezone", "1700000000": "! format",
		},
		"timestamptz\ntimezone: Europe/Berlin": {
			"2025-10-26 02:30:00": "! came twice", "2025-03-30 02:30:00": "! never came", "2025-10-26 03:00:00": "2025-10-26 02:00:00",
			"2025-07-01 12:00:00": "2025-07-01 10:00:00", "2025-10-26T02:30:00+01:00": "2025-10-26 01:30:00",
		},
		// Faults 78 and 79.
		`{type: timestamptz, format: "%m/%d/%Y %I:%M %p %Z"}` + "\ntimezone: America/Los_Angeles": {
			"01/31/2025 11:30 PM PST": "2025-02-01 07:30:00", "11/02/2025 1:30 AM PDT": "2025-11-02 08:30:00", "11/02/2025 1:30 AM PST": "2025-11-02 09:30:00",
			"07/01/2025 1:30 AM PST": "! not the source's timezone", "01/31/2025 11:30 PM EST": "! not the source's timezone", "01/31/2025 11:30 PM UTC": "2025-01-31 23:30:00",
		},
		"{type: timestamptz, round: half_up}": {
			"2016-12-31T23:59:60Z": "2017-01-01 00:00:00", "2017-01-01T05:29:60.5+05:30": "2017-01-01 00:00:00", "2016-12-31T22:59:60Z": "! not exist",
			"2025-02-28T24:00:00+01:00": "2025-02-28 23:00:00",
		},
		"{type: timestamptz, format: unix_ms}": {"1700000000": "! unix_s", "0": "1970-01-01 00:00:00", "1700000000000000": "! unix_us"},
		"{type: timestamptz, format: unix_us}": {"1700000000": "! unix_s", "1700000000000": "! unix_ms"},
		"{type: timestamptz, format: unix_s}": {
			"1700000000.5": "2023-11-14 22:13:20.5", "-1": "1969-12-31 23:59:59", "1.7e9": "2023-11-14 22:13:20", "1700000000000": "! not exist", "1.0000001": "! round", "$5": "! format",
		},
		"{type: timestamptz, format: [unix_s, unix_ms]}": {"1700000000000": "2023-11-14 22:13:20", "1700000000": "! disagree"},
		"{type: list, of: integer}":                      {"[1, \"2\"]": "[1 2]", "[]": "[]", "[1,null]": "! an element that is null", "[1,": "! JSON", "1": "! not a list"},
	} {
		jsonl, csv := source(t, "format: jsonl\nfields:\n  id: text\n  v: "+contract), source(t, "format: csv\nfields:\n  id: text\n  v: "+contract)
		for text, want := range values {
			if !strings.HasPrefix(want, "! ") {
				want = ": x|" + want
			}
			t.Run(contract+"/"+text, func(t *testing.T) {
				wantRecords(t, scanned(t, jsonl, input("\n"+`{"id":"x","v":`+strconv.Quote(text)+"}")).Records, "2"+want)
				wantRecords(t, scanned(t, csv, input("id,v\nx,\""+strings.ReplaceAll(text, `"`, `""`)+`"`)).Records, "2"+want)
				if jsontext.SkipNumber([]byte(text), 0) == len(text) && jsonl.DecimalMark == 0 {
					wantRecords(t, scanned(t, jsonl, input("\n"+`{"id":"x","v":`+text+"}")).Records, "2"+want)
				}
			})
		}
	}
}
