package tieout

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/kit/words"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// turn is one call's hold on the warehouse.
type turn struct {
	*Warehouse
	sources []*contracts.Source
	// patterns holds the files of each source that has URLs, by its name, with their credentials.
	patterns map[string][]string
	ledger   *land.Ledger
	// exposing are the releases that may hold forbidden or redacted values, once the turn has screened.
	exposing []int
	// engine, project and state are nil until the call needs them.
	engine  engine.Engine
	project *models.Project
	state   *table.State
	// now is zero until the call reads the clock, which it does once.
	now    time.Time
	unlock func() error
}

// build gives a turn with the checked project and all that has been built.
func (w *Warehouse) build(ctx context.Context, do func(*turn) error) error {
	return w.take(ctx, (*turn).load, func(t *turn) (err error) {
		if err := t.eraser().Finish(ctx); err != nil {
			return err
		}
		if err := t.screen(ctx); err != nil {
			return err
		}
		if t.state, err = table.ReadState(ctx, w.store); err != nil {
			return err
		}
		return do(t)
	})
}

// write gives a turn with the sources and the ledger, whatever state the models are in.
func (w *Warehouse) write(ctx context.Context, do func(*turn) error) error {
	return w.take(ctx, (*turn).loadSources, do)
}

// take reads the project before it locks, so that a wrong one creates no warehouse.
func (w *Warehouse) take(ctx context.Context, load func(*turn, context.Context) error, do func(*turn) error) (err error) {
	t := &turn{Warehouse: w}
	defer func() {
		if closeErr := t.close(); err == nil {
			err = closeErr
		}
	}()
	if err := load(t, ctx); err != nil {
		return err
	}
	if t.unlock, err = w.store.Lock(ctx, w.options.Wait); err != nil {
		return err
	}
	if err := t.readLedger(ctx); err != nil {
		return err
	}
	return do(t)
}

// readLedger reads the ledger as the sources' contracts now have it.
func (t *turn) readLedger(ctx context.Context) (err error) {
	if t.ledger, err = land.ReadLedger(ctx, t.store); err == nil {
		t.ledger.Review(t.sources)
	}
	return err
}

func (t *turn) loadSources(context.Context) error {
	files, err := t.readProject()
	if err == nil {
		t.sources, err = files.Sources()
	}
	return err
}

func (t *turn) load(ctx context.Context) error {
	files, err := t.readProject()
	if err != nil {
		return err
	}
	if err := t.startEngine(ctx); err != nil {
		return err
	}
	if t.project, err = models.Load(ctx, files, t.engine); err != nil {
		return err
	}
	t.sources = t.project.Sources
	return cmp.Or(t.project.CheckDays(), t.readAsOf(), t.checkExports())
}

func (t *turn) close() (err error) {
	if t.engine != nil {
		err = t.engine.Close()
	}
	if t.unlock != nil {
		err = errors.Join(err, t.unlock())
	}
	return err
}

// nextBuild returns what there is to build now.
func (t *turn) nextBuild() models.Build {
	return models.Build{
		Project: t.project, State: t.state, AsOf: t.clock(),
		Batches: models.LiveBatches(t.sources, t.ledger, t.store), Copies: models.ChosenBatches(t.sources, t.ledger, t.store, t.ledger.Copies),
	}
}

// candidate returns what has been built, as of the time when it was unless the caller has named another.
func (t *turn) candidate() reconcile.Candidate {
	build := t.nextBuild()
	if t.options.AsOf == "" {
		build = build.AsBuilt()
	}
	objections := screen.Objections(t.sources, build.Batches, t.ledger, t.exposing)
	return reconcile.Candidate{Build: build, Ledger: t.ledger, Engine: t.engine, Objections: objections, Store: t.store}
}

func (t *turn) run(ctx context.Context, s models.Selection) ([]models.Step, error) {
	// Rows take their ids from the places that the review has settled.
	if err := t.ledger.SaveChanges(ctx, t.store); err != nil {
		return nil, err
	}
	next, steps, err := t.nextBuild().Run(ctx, t.engine, s, t.options.Progress)
	if next == nil && err == nil {
		// A run that was killed after it had saved may have left the parts that it gave up.
		err = t.state.Sweep(ctx, t.store, t.engine)
	}
	if next == nil {
		return steps, err
	}
	t.state = next
	// What was finished is worth keeping even after a failure.
	return steps, cmp.Or(err, next.Save(context.WithoutCancel(ctx), t.store, t.engine))
}

func (t *turn) judge(ctx context.Context) (*reconcile.Verdict, error) {
	meter := t.options.Progress.Start("reconcile", 0)
	defer meter.Done()
	return publish.Judge(ctx, t.store, t.candidate())
}

func (t *turn) publish(ctx context.Context, r *Result, resume bool) error {
	verdict, err := t.judge(ctx)
	if err != nil {
		return err
	}
	if r.Report = verdict.Report; !r.OK {
		return t.refuse(ctx, r, "", Refusal("the release is refused: "+words.Count(len(r.Findings), "finding")))
	}
	r.Release, r.Published, err = publish.Publish(ctx, t.store, t.candidate(), verdict, publish.Options{Resume: resume, Keep: t.config.KeepReleases})
	return t.refuse(ctx, r, reconcile.Held, err)
}

// refuse completes a result if err is a refusal, which becomes its finding unless it has some.
func (t *turn) refuse(ctx context.Context, r *Result, check reconcile.Check, err error) error {
	if _, refused := errors.AsType[Refusal](err); !refused {
		return err
	}
	if r.OK = false; len(r.Findings) == 0 {
		r.Findings = []reconcile.Finding{{Check: check, Message: err.Error()}}
	}
	if r.Models == nil {
		r.Report = reconcile.NewReport(r.Findings...)
	}
	var readErr error
	r.Release, readErr = t.store.Current(ctx)
	return cmp.Or(readErr, err)
}

// stop ends a build that got no further than running, so that `status` can say why.
func (t *turn) stop(ctx context.Context, r *Result, err error) error {
	if err = t.refuse(ctx, r, reconcile.Unreadable, err); len(r.Findings) == 0 {
		return err
	}
	noted := publish.NoteRefusal(ctx, t.store, r.Report)
	verdict, accountErr := t.candidate().WithDeliveries(ctx, &reconcile.Verdict{Report: r.Report})
	r.Report = verdict.Report
	return cmp.Or(noted, accountErr, err)
}

func (w *Warehouse) memory() memory.Budget { return memory.For(w.config.Memory) }

// LimitProcess holds the Go side of this process to the project's memory budget, as DuckDB
// always is. It lowers GOMAXPROCS and Go's memory limit, which belong to the whole program.
func (w *Warehouse) LimitProcess() { w.memory().LimitProcess() }

func (t *turn) startEngine(ctx context.Context) (err error) {
	t.engine, err = t.newEngine(ctx)
	return err
}
