package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

func init() { cases = append(cases, benchCase{"deliveries/controls-and-overlap", controlsAndOverlap}) }

// controlsAndOverlap builds ten statements with and without each proof, to show what it adds.
func controlsAndOverlap(b *bench) error {
	if err := errors.Join(b.statements("apart", 0), b.statements("overlapping", lines/1000)); err != nil {
		return err
	}
	const source = "format: csv\n" +
		"fields: {booked_at: timestamp, account: text, counterparty: text, reference: text, amount: 'decimal(18,2)', balance: 'decimal(18,2)'}\n"
	var sides []side
	for i, keys := range []string{
		"files: ../apart\noverlap: each\nignore: {1: END}",
		"files: ../apart\noverlap: each\ncontrols:\n  trailer: {line: {1: END}, count: 2, sum: {amount: 3}}\n  running: {running: balance, sum: [amount], by: [account]}",
		"files: ../apart\noverlap: each\ncontrols:\n  trailer: {line: {1: END}, count: 2, sum: {amount: 3}}",
		"files: ../overlapping\noverlap: each\nignore: {1: END}",
		"files: ../overlapping\noverlap: once\nignore: {1: END}",
	} {
		project := fmt.Sprint("project-", i)
		for name, text := range map[string]string{
			"sources/bank.yaml":         source + keys,
			"models/validated/bank.sql": "/*---\ngrain: [_row]\n---*/\nselect * from raw.bank",
			"models/published/daily.sql": "/*---\ngrain: [day, account]\nreconcile: [{by: [account], count: entries, sum: [amount]}]\n---*/\n" +
				"select booked_at::date as day, account, count(*) as entries, sum(amount) as amount from validated.bank group by all",
		} {
			if err := b.write(project+"/"+name, text); err != nil {
				return err
			}
		}
		sides = append(sides, side{b.removing(project + "/warehouse"), []string{b.tieout, "build", "-C", project}})
	}
	t, err := b.race(sides...)
	if err == nil {
		versus("deliveries/trailer", t[2], t[0])
		versus("deliveries/and-running-balance", t[1], t[0])
		versus("deliveries/overlap-once", t[4], t[3])
	}
	return err
}

// statements writes ten files with running balances and trailers. Each starts with so many records of the one before.
func (b *bench) statements(folder string, shared int) error {
	const files, accounts = 10, 20
	random, start := rand.New(rand.NewPCG(3, 0)), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	money := func(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
	var balances [accounts]int
	var tail []byte
	for file := range files {
		text, total := bytes.NewBufferString("booked_at,account,counterparty,reference,amount,balance\n"), 0
		text.Write(tail)
		tailStart := 0
		for line := range lines / files {
			if line == lines/files-shared {
				tailStart = text.Len()
			}
			n, account, cents := file*lines/files+line, random.IntN(accounts), 1+random.IntN(99_999)
			balances[account] += cents
			total += cents
			fmt.Fprintf(text, "%s,ACC-%02d,Customer %d,INV-%08d,%s,%s\n",
				start.Add(time.Duration(n)*time.Second).Format(time.DateTime), account, random.IntN(50_000), n, money(cents), money(balances[account]))
		}
		if shared > 0 {
			tail = bytes.Clone(text.Bytes()[tailStart:])
		}
		fmt.Fprintf(text, "END,%d,%s\n", lines/files, money(total))
		if err := b.write(fmt.Sprintf("%s/statement-%d.csv", folder, file), text.String()); err != nil {
			return err
		}
	}
	return nil
}
