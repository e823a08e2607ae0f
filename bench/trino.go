package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
)

func init() { cases = append(cases, benchCase{"trino", (*bench).onTrino}) }

// onTrino times the payments workload on the cluster that `make time-trino` starts, and holds its rows against DuckDB's.
func (b *bench) onTrino() error {
	address := os.Getenv("TIEOUT_TEST_TRINO")
	if address == "" {
		fmt.Println("trino: left out; `make time-trino` starts its cluster")
		return nil
	}
	const grouping, lastFile = "group by 1, 2, 3", "events-0009.jsonl"
	if err := errors.Join(b.payments(2_000_000, 10),
		b.edit("models/published/daily_revenue.sql", "occurred_at::date", "cast(occurred_at as date)", "group by all", grouping),
		b.edit("models/published/method_totals.sql", "group by all", grouping)); err != nil {
		return err
	}
	want, err := b.publishedRows()
	if err != nil {
		return err
	}
	empty := func() error {
		return b.write("tieout.yaml", fmt.Sprintf("engine: trino\ntrino: {url: %q, location: s3://%s/%s, schema: %[3]s}\n",
			address, os.Getenv("TIEOUT_TEST_BUCKET"), "b"+strings.ToLower(rand.Text())))
	}
	allButLast := func() error {
		if err := errors.Join(empty(), os.Rename(b.path("data/"+lastFile), b.path(lastFile))); err != nil {
			return err
		}
		_, _, err := b.exec(b.tieout, "build")
		return errors.Join(err, os.Rename(b.path(lastFile), b.path("data/"+lastFile)))
	}
	steps := []struct {
		label string
		side
	}{
		{"build a tenth file", side{allButLast, []string{b.tieout, "build"}}},
		{"build nothing new", side{nil, []string{b.tieout, "build"}}},
		{"land", side{empty, []string{b.tieout, "land"}}},
		{"run validated", side{nil, []string{b.tieout, "run", "--layer", "validated"}}},
		{"run published", side{nil, []string{b.tieout, "run"}}},
		{"reconcile", side{nil, []string{b.tieout, "reconcile"}}},
		{"publish", side{nil, []string{b.tieout, "publish"}}},
		{"check", side{nil, []string{b.tieout, "check"}}},
		{"query", side{nil, []string{b.tieout, "query", "select sum(amount) from daily_revenue"}}},
	}
	var sides []side
	for _, step := range steps {
		sides = append(sides, step.side)
	}
	timings, err := b.race(sides...)
	if err != nil {
		return err
	}
	for i, step := range steps {
		alone("trino: "+step.label, timings[i])
	}
	got, err := b.publishedRows()
	if err == nil && !bytes.Equal(got, want) {
		err = errors.New("the two engines published different rows")
	}
	return errors.Join(err, b.agreeWithGenerator())
}

// publishedRows builds, and returns both tables as text.
func (b *bench) publishedRows() ([]byte, error) {
	_, _, err := b.exec(b.tieout, "build")
	_, daily, err1 := b.exec(b.tieout, "query", "--format=csv", "select * from daily_revenue order by 1, 2, 3")
	_, methods, err2 := b.exec(b.tieout, "query", "--format=csv", "select * from method_totals order by 1, 2, 3")
	return append(daily, methods...), errors.Join(err, err1, err2)
}
