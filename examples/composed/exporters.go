package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/tieout/tieout"
)

// dashboard is the fast exporter. It prints the revenue, and is its own [tieout.Printer].
type dashboard struct{ shown chan<- struct{} }

func (d dashboard) Export(ctx context.Context, s *tieout.Snapshot) error {
	if err := s.Read(ctx, "revenue", d); err != nil {
		return err
	}
	close(d.shown)
	return nil
}

func (dashboard) Columns([]tieout.Column) error { return nil }

func (dashboard) Row(row tieout.Row) error {
	day, currency, amount := row[0].String, row[1].String, row[3].String
	_, err := fmt.Println("dashboard:", day, currency, amount)
	return err
}

// archive is the slow exporter: it is still at work when the dashboard is done, and it fails at first.
type archive struct {
	after   <-chan struct{}
	outages int
}

func (a *archive) Export(ctx context.Context, s *tieout.Snapshot) error {
	select {
	case <-a.after:
	case <-ctx.Done():
		return ctx.Err()
	}
	if a.outages > 0 {
		a.outages--
		return errors.New("the tape is jammed")
	}
	for _, table := range s.Tables {
		fmt.Printf("archive: %d rows of %s\n", table.Rows, table.Name)
	}
	return nil
}
