package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const unitTests = 100

func init() {
	cases = append(cases, benchCase{"diff/2-million", diffReleases}, benchCase{"test/100-tests", manyUnitTests})
}

// diffReleases publishes every payment, then again with a cent more on each in pounds.
// The diff of both releases is held against the time that it takes to build one.
func diffReleases(b *bench) error {
	const model = "models/published/payments.sql"
	if err := errors.Join(b.payments(lines, 10), b.write(model, `/*---
grain: [event_id]
reconcile: [{count: 1, sum: [amount]}]
---*/
select * exclude (_row), amount as charged from validated.payments`)); err != nil {
		return err
	}
	built, err := b.race(b.fullBuild())
	if err != nil {
		return err
	}
	if err := b.edit(model, "amount as charged", "if(currency = 'GBP', amount + 0.01, amount)::decimal(18,2) as charged"); err != nil {
		return err
	}
	if _, _, err := b.exec(b.tieout, "build"); err != nil {
		return err
	}
	diff := []string{b.tieout, "diff", "1", "2", "--json"}
	diffed, err := b.race(side{command: diff})
	if err != nil {
		return err
	}
	versus(b.name, diffed[0], built[0])

	var got struct {
		Tables []struct{ Added, Removed, Changed int64 }
	}
	var want []struct{ Pounds int64 }
	_, out, err1 := b.exec(diff...)
	_, count, err2 := b.exec(b.tieout, "query", "--json", "select count(*)::integer as pounds from payments where currency = 'GBP'")
	if err := errors.Join(err1, err2, json.Unmarshal(out, &got), json.Unmarshal(count, &want)); err != nil {
		return err
	}
	if t := got.Tables[len(got.Tables)-1]; t.Added != 0 || t.Removed != 0 || t.Changed != want[0].Pounds {
		return fmt.Errorf("diff reports %+v, and %d payments are in pounds", t, want[0].Pounds)
	}
	return nil
}

// manyUnitTests has half of its tests type and judge raw lines, and half aggregate given rows.
func manyUnitTests(b *bench) error {
	const line = `{"event_id":"%s","occurred_at":"2026-01-05T09:00:00Z","merchant_id":1,"customer_id":"c","amount":"%d.25","currency":"USD","status":"captured","method":{"type":"card"}}`
	var file strings.Builder
	for i := 1; i <= unitTests/2; i++ {
		fmt.Fprintf(&file, `
lines %[1]d:
  model: validated.payments
  given:
    raw.payments: |
      %[2]s
      %[3]s
  expect:
    rows: [{event_id: a, amount: %[1]d.25}]
    rejects: [{line: 2, reason: positive_amount}]
rows %[1]d:
  model: published.daily_revenue
  given:
    validated.payments:
      - {occurred_at: 2026-01-05T09:00:00Z, merchant_id: 1, currency: USD, status: captured, amount: %[1]d.25}
      - {occurred_at: 2026-01-05T10:00:00Z, merchant_id: 1, currency: USD, status: captured, amount: 0.50}
      - {occurred_at: 2026-01-05T11:00:00Z, merchant_id: 1, currency: USD, status: failed, amount: 9.00}
  expect:
    rows: [{day: 2026-01-05, payments: 2, amount: %[1]d.75}]
`, i, fmt.Sprintf(line, "a", i), fmt.Sprintf(line, "b", -i))
	}
	if err := errors.Join(b.payments(10, 1), b.write("tests/payments.yaml", file.String())); err != nil {
		return err
	}
	t, err := b.race(side{command: []string{b.tieout, "test"}})
	if err == nil {
		alone(b.name, t[0])
	}
	return err
}
