package erase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/replay"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// run finds what an erasure has to take out, which changes nothing, and then acts on that.
func (w Warehouse) run(ctx context.Context, e *land.Erasure, forgotten *contracts.Forgotten, act func(*job, context.Context) error) (_ Result, err error) {
	j := &job{Warehouse: w, erasure: e, forgotten: forgotten, Result: Result{
		Report:  reconcile.NewReport(),
		Erasure: e.Number, Batches: []Batch{}, Withdrawn: e.Withdraws,
	}}
	j.OK = true
	if j.history, err = publish.ReadHistory(ctx, w.Store); err != nil {
		return Result{}, err
	}
	if e.Replaces > 0 {
		if j.receipt, j.files, err = j.readRelease(ctx, e.Replaces); err != nil {
			return Result{}, err
		}
	}
	if j.engine, err = w.Engine(ctx); err != nil {
		return Result{}, err
	}
	defer func() { err = cmp.Or(err, j.engine.Close()) }()
	if err := j.search(ctx); err != nil {
		return Result{}, err
	}
	fallbacks, err := j.findFallbacks(ctx)
	if err != nil {
		return Result{}, err
	}
	err = act(j, ctx)
	j.Notes = append(j.Notes, fallbacks...)
	j.notePending()
	return j.Result, err
}

// notePending names the exclusions that the new release does not follow, as it has the old one's batches.
func (j *job) notePending() {
	if j.receipt == nil || j.Repeated || j.Release == 0 {
		return
	}
	for _, b := range j.receipt.Batches {
		if j.Ledger.Batch(b.Number).Excluded {
			j.Notes = append(j.Notes, fmt.Sprintf("batch %d (%s) is excluded, and still counts in the new release; the exclusion waits for `tieout build`", b.Number, b.Path))
		}
	}
}

func (j *job) readRelease(ctx context.Context, number int) (*publish.Receipt, models.Files, error) {
	receipt, err := publish.ReadReceipt(ctx, j.Store, number)
	if err != nil {
		return nil, nil, err
	}
	// A release that cannot be built again must not stop the erasure.
	files, err := replay.Files(ctx, j.Store, receipt)
	if isRefusal(err) {
		err = nil
	}
	return receipt, files, err
}

// complete takes the steps of a recorded erasure.
func (j *job) complete(ctx context.Context) error {
	if err := j.rewriteRaw(ctx); err != nil {
		return err
	}
	if len(j.frozen) > 0 {
		if err := j.frozen.Save(ctx, j.Store); err != nil {
			return err
		}
	}
	var failure error
	if j.history.Current <= j.erasure.Withdraws {
		// Nothing that was built or proved with the subject's rows is kept.
		if err := errors.Join((&models.State{Tables: map[string]*models.Table{}}).Save(ctx, j.Store, j.engine), publish.ForgetVerdict(ctx, j.Store)); err != nil {
			return err
		}
		if failure = j.replace(ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if err := j.history.Withdraw(ctx, j.Store, publish.UpTo(j.erasure.Withdraws)); err != nil {
		return err
	}
	if err := j.dropProjects(ctx); err != nil {
		return err
	}
	j.Release, j.erasure.Done = j.history.Current, true
	if err := j.Ledger.Save(ctx, j.Store); err != nil {
		return err
	}
	if failure != nil {
		return fmt.Errorf("%s: %w", noRelease, failure)
	}
	return nil
}

// replace publishes the release's batches and models again, if the gate lets it.
func (j *job) replace(ctx context.Context) error {
	if j.receipt == nil {
		return nil
	}
	c, err := j.rebuild(ctx, nil)
	if err == nil {
		err = c.State.Save(ctx, j.Store, j.engine)
	}
	var verdict *reconcile.Verdict
	if err == nil {
		verdict, err = publish.Judge(ctx, j.Store, c)
	}
	if err := j.conclude(verdict, err); err != nil {
		return err
	}
	return j.history.Replace(ctx, j.Store, c, verdict)
}

// rehearse builds and judges the new release from batches that are sifted as they are read, and keeps none of it.
func (j *job) rehearse(ctx context.Context) (err error) {
	state, err := models.ReadState(ctx, j.Store)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, state.Sweep(context.WithoutCancel(ctx), j.Store, j.engine)) }()
	if j.receipt == nil {
		return nil
	}
	c, err := j.rebuild(ctx, j.hits)
	var verdict *reconcile.Verdict
	if err == nil {
		verdict, err = reconcile.Reconcile(ctx, c, nil)
	}
	if err = j.conclude(verdict, err); err == nil {
		j.Release = j.history.Newest + 1
	}
	if isRefusal(err) {
		return nil
	}
	return err
}

// conclude notes the verdict, or why there is none, and returns an error unless the release may be published.
func (j *job) conclude(verdict *reconcile.Verdict, err error) error {
	if _, wrong := errors.AsType[problem.List](err); wrong || isRefusal(err) {
		j.Findings = []reconcile.Finding{{Check: reconcile.Unreadable, Message: err.Error()}}
	} else if err != nil {
		return err
	} else if j.Report = verdict.Report; j.OK {
		return nil
	}
	j.OK = false
	return problem.Refusal("the new release is refused: " + words.Count(len(j.Findings), "finding"))
}

// rebuild builds the release from nothing, with the project, the batches and the decisions that it had.
func (j *job) rebuild(ctx context.Context, unwritten []hit) (c reconcile.Candidate, err error) {
	if c, err = replay.Candidate(ctx, j.Store, j.Ledger, j.receipt, j.engine); err != nil {
		return c, err
	}
	c.State.Frozen = j.frozen
	for _, h := range unwritten {
		batches := c.Batches[h.batch.Source]
		if i := slices.IndexFunc(batches, func(b models.Batch) bool { return b.Number == h.batch.Number }); i >= 0 {
			batches[i].Erased, batches[i].Open = h.batch.Erased.Plus(h.Erased), j.sifting(h)
		}
	}
	c.State, _, err = c.Run(ctx, j.engine, models.All, j.Progress)
	return c, err
}

func (j *job) sifting(h hit) func(context.Context) (io.ReadCloser, error) {
	return func(ctx context.Context) (io.ReadCloser, error) {
		r, w := io.Pipe()
		go func() {
			_, err := land.Sift(ctx, j.Store, h.batch, h.source, h.screen, w)
			w.CloseWithError(err)
		}()
		return r, nil
	}
}

// dropProjects deletes the stored projects that name the value, unless readers' release was built with one.
func (j *job) dropProjects(ctx context.Context) error {
	names, err := j.Store.List(ctx, publish.ProjectsFolder)
	if err != nil {
		return err
	}
	for _, name := range names {
		name := publish.ProjectsFolder + "/" + name
		if j.history.Current > 0 && name == j.receipt.ProjectFile() {
			continue
		}
		text, err := j.Store.Read(ctx, name)
		if err != nil {
			return err
		}
		if j.forgotten.In(text) {
			if err := j.Store.Remove(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[problem.Refusal](err)
	return refused
}
