package tieout

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/erase"
	"github.com/tieout/tieout/internal/gc"
	"github.com/tieout/tieout/internal/scratch"
	"github.com/tieout/tieout/models"
)

type (
	// Erasure asks for a subject's records to be erased.
	Erasure = erase.Request
	// Collected is what [Warehouse.Collect] did, or would do.
	Collected = gc.Result
)

// Erased is what an erasure did, or would do.
type Erased struct {
	erase.Result
	Exports []ExportStatus `json:"exports,omitempty"`
}

// Erase takes a subject's records out of all that the warehouse holds, publishes the
// current release again without them, and withdraws every earlier one. It completes
// even if that release is refused: then readers have none, and the error is a [Refusal].
// A request that matches nothing, or leaves a doubt, is a [Refusal] that changes nothing.
// The exports follow the new release, and are emptied if there is none.
func (w *Warehouse) Erase(ctx context.Context, e Erasure) (result Erased, err error) {
	if _, err := w.local("erase"); err != nil {
		return result, err
	}
	// A trial build that was killed may have left a copy of private data.
	scratch.Sweep(ctx, os.TempDir())
	err = w.write(ctx, func(t *turn) (err error) {
		result.Result, err = t.eraser().Erase(ctx, e)
		return err
	})
	if e.DryRun || result.Erasure == 0 {
		return result, err
	}
	if _, refused := errors.AsType[Refusal](err); refused {
		err = errors.Join(err, w.onRefusal(ctx, Result{Report: result.Report, Release: result.Release}, err))
	}
	// Whatever has failed, the release that the exports hold may be withdrawn by now.
	var undelivered error
	result.Exports, undelivered = w.UpdateExports(ctx)
	return result, errors.Join(err, undelivered)
}

func (t *turn) eraser() erase.Warehouse {
	return erase.Warehouse{Store: t.store, Ledger: t.ledger, Files: t.readProject, Sources: t.sources, Progress: t.options.Progress,
		Engine: func(ctx context.Context) (engine.Engine, error) {
			other := &turn{Warehouse: t.Warehouse}
			err := other.startEngine(ctx)
			return other.engine, err
		}}
}

// Collect applies retention, and drops old releases and leftovers. It first finishes an erasure that was cut short.
func (w *Warehouse) Collect(ctx context.Context, dryRun bool) (result Collected, err error) {
	load := func(t *turn, ctx context.Context) error {
		if err := t.load(ctx); err != nil {
			return err
		}
		for _, source := range t.sources {
			if _, err := w.local("retention"); err != nil && source.Retention > 0 {
				return err
			}
		}
		return t.needWarehouse(ctx)
	}
	err = w.take(ctx, load, func(t *turn) (err error) {
		if !dryRun {
			scratch.Sweep(ctx, os.TempDir())
			if err := t.eraser().Finish(ctx); err != nil {
				return err
			}
		}
		if t.state, err = models.ReadState(ctx, w.store); err == nil {
			result, err = gc.Collect(ctx, w.store, t.candidate(), gc.Options{DryRun: dryRun, Keep: w.config.KeepReleases, Now: time.Now()})
		}
		return err
	})
	return result, err
}
