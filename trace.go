package tieout

import (
	"context"
	"errors"
	"strings"

	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/evidence/trace"
	"github.com/tieout/tieout/internal/jobs/replay"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

type (
	// Trace is the way from some rows back to their records.
	Trace = trace.Trace
	// TraceStep is the rows of one model that lie on that way.
	TraceStep = trace.Step
	// TraceQuestion names some rows of a model.
	TraceQuestion = trace.Question
)

// TraceIn says where the rows are. Its zero value is the current release for
// a table that it has, and otherwise the candidate, which is what was built last.
type TraceIn struct {
	Release   int
	Candidate bool
}

// Trace leads from rows of a model to the lines that they came from. A release
// that the warehouse has moved on from is first rebuilt from raw, out of the way.
func (w *Warehouse) Trace(ctx context.Context, q TraceQuestion, in TraceIn) (result Trace, err error) {
	aside, err := backend.Need[backend.Scratch](w.backend, "trace")
	if err != nil {
		return result, err
	}
	receipt, err := w.traced(ctx, q.Model, in)
	if err != nil {
		return result, err
	}
	follow := func(c reconcile.Candidate) (err error) {
		result, err = w.follow(ctx, c, receipt, q)
		return err
	}
	if receipt == nil {
		err = w.build(ctx, func(t *turn) error { return follow(t.candidate()) })
		return result, err
	}
	err = w.take(ctx, (*turn).needWarehouse, func(t *turn) (err error) {
		c, err := t.loadReleased(ctx, receipt)
		if err != nil {
			return err
		}
		if c.State, err = table.ReadState(ctx, w.store); err != nil {
			return err
		}
		err = follow(c)
		if _, movedOn := errors.AsType[Refusal](err); movedOn {
			err = t.replays(aside).Run(ctx, receipt, follow)
		}
		if refusal, refused := errors.AsType[Refusal](err); refused {
			return refusal + "; the tables that were built last can still be traced, with --candidate"
		}
		return err
	})
	result.Release = receipt.Release
	return result, err
}

// traced returns the receipt of the release to trace, or nil for the candidate.
func (w *Warehouse) traced(ctx context.Context, model string, in TraceIn) (*publish.Receipt, error) {
	if in.Candidate && in.Release != 0 {
		return nil, problem.New("trace a release or the candidate, not both")
	}
	h, err := publish.ReadHistory(ctx, w.store)
	switch {
	case err != nil:
		return nil, err
	case in.Release != 0:
		return w.receipt(ctx, h, in.Release)
	case in.Candidate || h.Current == 0:
		return nil, nil
	}
	receipt, err := w.receipt(ctx, h, h.Current)
	if err != nil {
		return nil, err
	}
	for _, m := range receipt.Models {
		if table.IsPublished(m.Name) && (strings.EqualFold(model, m.Name) || strings.EqualFold(model, table.Short(m.Name))) {
			return receipt, nil
		}
	}
	return nil, nil
}

// follow reads published rows from the release itself, if there is one that still has them.
func (w *Warehouse) follow(ctx context.Context, c reconcile.Candidate, receipt *publish.Receipt, q TraceQuestion) (_ Trace, err error) {
	m, err := c.Project.Find(q.Model)
	if err == nil {
		err = c.NeedCurrent(ctx, trace.Inputs(c.Project, m))
	}
	if err == nil {
		err = c.SetClock(ctx, c.Engine)
	}
	held := false
	if err == nil && receipt != nil {
		held, err = w.store.Holds(ctx, receipt.Release)
	}
	if err != nil {
		return Trace{}, err
	}
	tables := &table.Tables{Engine: c.Engine, Built: c.State.Tables}
	if held {
		tables.Candidate, err = c.Engine.Release(ctx, receipt.Release)
	} else {
		tables, err = c.State.Open(ctx, c.Engine)
	}
	if err != nil {
		return Trace{}, err
	}
	defer func() { err = errors.Join(err, tables.Close()) }()
	return trace.Follow(ctx, c.Build, tables, q)
}

func (t *turn) replays(aside backend.Scratch) replay.Warehouse {
	return replay.Warehouse{Store: aside.Folder(), Scratch: aside, Ledger: t.ledger, Memory: t.memory(), Progress: t.options.Progress}
}
