package scan_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/record/scan"
)

// workload is a contract and a way to make its records.
type workload struct {
	name, contract, header string
	record                 func(r *rand.Rand) string
}

func workloads() []workload {
	const fields = "\nfields:\n  event_id: text\n  occurred_at: timestamptz\n  merchant_id: bigint\n  customer_id: text\n" +
		"  amount: decimal(18,2)\n  currency: text\n  status: text\n  method: {type: text, from: method.type}\n"
	const (
		event  = `{"event_id":"evt_%016x","occurred_at":"2026-01-01T16:%02d:12Z","merchant_id":%d,"customer_id":"cus_%07d","amount":"%s","currency":"USD","status":"%s","method":{"type":"card","last4":"4990"},"note":"order 749456"}`
		header = "event_id,occurred_at,merchant_id,customer_id,amount,currency,status,method.type,last4,note\n"
		row    = `evt_%016x,2026-01-01T16:%02d:12Z,%d,cus_%07d,%s,USD,%s,card,4990,order 749456`
	)
	payment := func(layout string, rejects int) func(*rand.Rand) string {
		return func(r *rand.Rand) string {
			amount := fmt.Sprintf("%d.%02d", r.IntN(5000), r.IntN(100))
			if r.IntN(100) < rejects {
				amount = "N/A"
			}
			return fmt.Sprintf(layout, r.Uint64(), r.IntN(60), r.IntN(2000), r.IntN(1e6), amount, []string{"captured", "failed"}[r.IntN(2)])
		}
	}
	wide := workload{name: "100 fields", contract: "format: jsonl\nfields:\n", record: func(r *rand.Rand) string {
		members := make([]string, 100)
		for i := range members {
			members[i] = fmt.Sprintf(`"field_%d":%d`, i, r.IntN(1e6))
		}
		return "{" + strings.Join(members, ",") + "}"
	}}
	for i := range 100 {
		wide.contract += fmt.Sprintf("  field_%d: %s\n", i, []string{"bigint", "text", "decimal(18,2)"}[i%3])
	}
	return []workload{
		{"payments", "format: jsonl" + fields, "", payment(event, 0)},
		{"unquoted amounts", "format: jsonl" + fields, "", payment(strings.Replace(event, `"%s"`, "%s", 1), 0)},
		{"30% rejects", "format: jsonl" + fields, "", payment(event, 30)},
		wide,
		{"nested", "format: jsonl\nfields: {v: {type: bigint, from: a.a.a.a.a.a.a.a}, l: {type: list, fields: {sku: text, n: integer}}}", "", func(r *rand.Rand) string {
			return strings.Repeat(`{"x":[1,{"y":null}],"a":`, 8) + fmt.Sprint(r.IntN(1e6)) + strings.Repeat("}", 7) + `,"l":[{"sku":"a","n":1},{"sku":"b","n":2}]}`
		}},
		{"csv", "format: csv" + fields, header, payment(row, 0)},
		{"csv quoted", "format: csv" + fields, header, payment(`"`+strings.ReplaceAll(row, ",", `","`)+`"`, 0)},
		{"csv 30% rejects", "format: csv" + fields, header, payment(row, 30)},
		{"csv as typed", "format: csv\nfields:\n  day: date\n  price: decimal(9,2)\n  rate: double", "day,price,rate\n", func(r *rand.Rand) string {
			return fmt.Sprintf(`%d/12/2025,"$1,%03d.50",%.4f`, 13+r.IntN(15), r.IntN(1000), r.Float64())
		}},
	}
}

func (w workload) data(records int) string {
	r := rand.New(rand.NewPCG(1, 1))
	var data strings.Builder
	data.WriteString(w.header)
	for range records {
		data.WriteString(w.record(r) + "\n")
	}
	return data.String()
}

func typeAll(t testing.TB, s *contracts.Source, inputs ...scan.Input) {
	for cursor := scan.New(s, inputs, false).Cursor(); ; {
		if _, err := cursor.Next(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRecordsCostNoAllocation(t *testing.T) {
	const records = 3000
	for _, w := range workloads() {
		s, few := source(t, w.contract), w.data(records)
		many := few + few[len(w.header):]
		allocations := func(data string) float64 { return testing.AllocsPerRun(1, func() { typeAll(t, s, input(data)) }) }
		if extra := allocations(many) - allocations(few); extra > records/50 {
			t.Errorf("%s: %d more records made %.0f more allocations", w.name, records, extra)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	const records = 50_000
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			s, data := source(b, w.contract), w.data(records)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				typeAll(b, s, input(data))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
		})
	}
}

func BenchmarkSurvey(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			s, data := source(b, w.contract), w.data(50_000)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := scan.Count(s, strings.NewReader(data)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkTinyFiles(b *testing.B) {
	w := workloads()[0]
	s, inputs := source(b, w.contract), slices.Repeat([]scan.Input{input(w.data(10))}, 5000)
	for b.Loop() {
		typeAll(b, s, inputs...)
	}
}
