// Generate writes the payments workload: one JSONL file a day, with redelivered,
// late and broken events, and want.json with the totals a correct pipeline reports.
//
//	go run ./bench/generate -out DIR [-lines 2000000] [-files 10] [-seed 1]
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

type totals struct {
	Lines      int              `json:"lines"`
	Accepted   int              `json:"accepted"`
	Duplicates int              `json:"duplicates"`
	Rejected   int              `json:"rejected"`
	Cents      map[string]int64 `json:"accepted_cents"`
}

var (
	currencies = []string{"USD", "EUR", "GBP"}
	statuses   = []string{"captured", "captured", "captured", "refunded", "failed"}
	methods    = []string{"card", "bank", "wallet"}
	firstDay   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

func main() {
	out := flag.String("out", "", "folder to write")
	lines := flag.Int("lines", 2_000_000, "lines in all files together")
	files := flag.Int("files", 10, "number of daily files")
	seed := flag.Uint64("seed", 1, "random seed")
	flag.Parse()
	check(os.MkdirAll(*out, 0o755))

	r := rand.New(rand.NewPCG(*seed, 0))
	want := totals{Cents: map[string]int64{}}
	var sent []string // a sample of earlier good lines, to redeliver
	for day := range *files {
		f, err := os.Create(filepath.Join(*out, fmt.Sprintf("events-%04d.jsonl", day)))
		check(err)
		w := bufio.NewWriterSize(f, 1<<20)
		for range *lines / *files {
			cents, currency := r.Int64N(500_000)+1, currencies[r.IntN(len(currencies))]
			amount := fmt.Sprintf("%d.%02d", cents/100, cents%100)
			var line string
			switch p := r.IntN(10_000); {
			case p < 50 && len(sent) > 0:
				line = sent[r.IntN(len(sent))]
				want.Duplicates++
			case p >= 9_990:
				line = broken(r, day, amount, currency)
				want.Rejected++
			default:
				line = event(r, day, amount, currency)
				want.Accepted++
				want.Cents[currency] += cents
				if r.IntN(100) == 0 {
					sent = append(sent, line)
				}
			}
			want.Lines++
			fmt.Fprintln(w, line)
		}
		check(w.Flush())
		check(f.Close())
	}
	text, err := json.MarshalIndent(want, "", "  ")
	check(err)
	check(os.WriteFile(filepath.Join(*out, "want.json"), append(text, '\n'), 0o644))
}

// event returns one good line; one in fifty arrives up to three days late.
func event(r *rand.Rand, day int, amount, currency string) string {
	if r.IntN(50) == 0 {
		day = max(0, day-1-r.IntN(3))
	}
	at := firstDay.AddDate(0, 0, day).Add(time.Duration(r.IntN(86_400)) * time.Second)
	return fmt.Sprintf(`{"event_id":"evt_%016x","occurred_at":%q,"merchant_id":%d,"customer_id":"cus_%07d",`+
		`"amount":%q,"currency":%q,"status":%q,"method":{"type":%q,"last4":"%04d"},"note":"order %d"}`,
		r.Uint64(), at.Format(time.RFC3339), r.IntN(2_000), r.IntN(1_000_000), amount, currency,
		statuses[r.IntN(len(statuses))], methods[r.IntN(len(methods))], r.IntN(10_000), r.IntN(10_000_000))
}

func broken(r *rand.Rand, day int, amount, currency string) string {
	switch r.IntN(4) {
	case 0:
		return event(r, day, "N/A", currency)
	case 1:
		return event(r, day, "-"+amount, currency)
	case 2:
		return event(r, day, amount, "???")
	default:
		return event(r, day, amount, currency)[:90]
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
