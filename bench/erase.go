package main

import (
	"encoding/json"
	"fmt"
	"os"
)

func init() {
	cases = append(cases,
		benchCase{"erase/ten-files", func(b *bench) error { return eraseOne(b, 10) }},
		benchCase{"erase/one-file", func(b *bench) error { return eraseOne(b, 1) }})
}

// eraseOne holds the erasure of one customer against a full build, of which it may take twice the time.
func eraseOne(b *bench, files int) error {
	if err := b.payments(lines, files); err != nil {
		return err
	}
	if err := b.edit("sources/payments.yaml", "customer_id: text", "customer_id: {type: text, subject: customer}"); err != nil {
		return err
	}
	first, err := os.Open(b.path("data/events-0000.jsonl"))
	if err != nil {
		return err
	}
	defer first.Close()
	var event struct {
		Customer string `json:"customer_id"`
	}
	if err := json.NewDecoder(first).Decode(&event); err != nil {
		return err
	}
	t, err := b.race(b.fullBuild(), side{command: []string{b.tieout, "erase", "customer=" + event.Customer, "--reason", "benchmark", "--yes"}})
	if err != nil {
		return err
	}
	versus(b.name, t[1], t[0])

	_, out, err := b.exec(b.tieout, "reconcile", "--json")
	if err != nil {
		return err
	}
	var report struct {
		OK     bool
		Models []struct{ Records, Erased int64 }
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return err
	}
	if got := report.Models[0]; !report.OK || got.Records != lines || got.Erased == 0 {
		return fmt.Errorf("after the erasure tieout reports %+v", report)
	}
	return nil
}
