package tieout

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/privacy/erase"
	"github.com/tieout/tieout/internal/jobs/privacy/gc"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/jobs/replay/scratch"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/publish"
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
	if _, err := backend.Need[backend.Forgetting](w.backend, "erase"); err != nil {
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
		err = errors.Join(err, w.onRefusal(ctx, result.Report.Findings, result.Release, err))
	}
	// Whatever has failed, the release that the exports hold may be withdrawn by now.
	var undelivered error
	result.Exports, undelivered = w.UpdateExports(ctx)
	return result, errors.Join(err, undelivered)
}

func (t *turn) eraser() erase.Warehouse {
	return erase.Warehouse{Engine: t.newEngine, Store: t.store, Ledger: t.ledger, Files: t.readProject, Sources: t.sources, Progress: t.options.Progress}
}

// lazyKeeper settles what is kept of the records that an erasure keeps out of a file. Few files have any, so it loads the models only then.
type lazyKeeper struct {
	*turn
	keeper *erase.Keeper
}

func (k *lazyKeeper) remains(ctx context.Context, b land.Batch, source *contracts.Source, taken []byte) (_ record.Erased, err error) {
	if k.keeper == nil {
		if k.keeper, err = k.eraser().Keeper(ctx); err != nil {
			return b.Erased, err
		}
	}
	if _, err := backend.Need[backend.Forgetting](k.backend, "ranking an erased subject's records"); err != nil && k.keeper.Ranks(b) {
		return b.Erased, err
	}
	return k.keeper.Remains(ctx, b, source, b.Erased, taken)
}

func (k *lazyKeeper) close() error {
	if k.keeper == nil {
		return nil
	}
	return k.keeper.Close()
}

// newEngine starts an engine that has loaded no project.
func (w *Warehouse) newEngine(ctx context.Context) (engine.Engine, error) {
	return w.backend.Start(ctx, w.memory())
}

// search finds out what landed, and what was released, before a name was forbidden or redacted.
// A batch that cannot be read stays unsearched, which the reconciler holds against it.
func (t *turn) search(ctx context.Context) error {
	h, err := publish.ReadHistory(ctx, t.store)
	if err != nil {
		return err
	}
	if _, err := screen.Search(ctx, t.ledger, t.store, t.sources, h.Newest); err != nil {
		return err
	}
	t.exposing, err = gc.Exposing(ctx, t.store, h, t.ledger, t.sources)
	return err
}

// screen is search, for a turn that may save what it finds.
func (t *turn) screen(ctx context.Context) error {
	if err := t.search(ctx); err != nil {
		return err
	}
	return t.ledger.SaveChanges(ctx, t.store)
}

// Collect applies retention, screens what landed before a name was forbidden or redacted, and drops old releases and
// leftovers. It first finishes an erasure that was cut short. If values are left that only [Warehouse.Withdraw]
// deletes, or that cannot be screened, it does all else and the error is a [Refusal].
func (w *Warehouse) Collect(ctx context.Context, dryRun bool) (Collected, error) {
	return w.collect(ctx, gc.Options{DryRun: dryRun})
}

// Withdraw is Collect that also deletes the releases that may hold forbidden or redacted values,
// the current one included, and such frozen rows as cannot be screened and no build needs.
func (w *Warehouse) Withdraw(ctx context.Context) (Collected, error) {
	return w.collect(ctx, gc.Options{Confirmed: true})
}

func (w *Warehouse) collect(ctx context.Context, o gc.Options) (result Collected, err error) {
	o.Keep, o.Now, o.NewEngine = w.config.KeepReleases, time.Now(), w.newEngine
	load := func(t *turn, ctx context.Context) error {
		if err := t.load(ctx); err != nil {
			return err
		}
		for _, source := range t.sources {
			if _, err := backend.Need[backend.Forgetting](w.backend, "retention"); err != nil && source.Retention > 0 {
				return err
			}
		}
		return t.needWarehouse(ctx)
	}
	erasing := false
	err = w.take(ctx, load, func(t *turn) (err error) {
		if !o.DryRun {
			scratch.Sweep(ctx, os.TempDir())
			erasing = t.ledger.Unfinished() != nil
			if err := t.eraser().Finish(ctx); err != nil {
				return err
			}
		}
		if t.state, err = table.ReadState(ctx, w.store); err == nil {
			result, err = gc.Collect(ctx, w.store, t.candidate(), o)
		}
		return err
	})
	if err == nil {
		err = result.Refusal()
	}
	if erasing || o.Confirmed && len(result.Exposing) > 0 {
		_, undelivered := w.UpdateExports(ctx)
		err = errors.Join(err, undelivered)
	}
	return result, err
}
