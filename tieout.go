// Package tieout turns event files into published tables, and proves that
// nothing was lost, doubled or rounded on the way.
//
//	files ──Land──▶ raw ──Run──▶ validated ──Run──▶ candidate ──Reconcile──▶ Publish ──▶ readers
//
// Each call reads the project afresh and holds the warehouse's lock no longer than it runs.
package tieout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/change/unittest"
	"github.com/tieout/tieout/internal/kit/config"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// Warehouse is a project and the warehouse that it builds.
type Warehouse struct {
	dir     string
	options Options
	config  *config.Config
	backend backend.Backend
	store   store.Store
}

// Options adjust how a warehouse is used.
type Options struct {
	// Wait makes a call wait for another writer, rather than fail with [ErrBusy].
	Wait bool
	// AsOf, if set, is the day or time that models are told when they read the clock, such as 2026-01-31 or 2026-01-31T17:00:00Z.
	AsOf string
	// Progress, if set, is told of long tasks.
	Progress Progress
	// Sources add to the files of the project's sources, by their names.
	Sources map[string]Source
	// Exporters join the exports in tieout.yaml, under names of your choice.
	Exporters map[string]Exporter
	// HookOutput, if set, receives what on_publish and on_refusal print.
	HookOutput io.Writer
}

// Open returns the warehouse of the project in dir. It writes nothing, and there is nothing to close.
func Open(ctx context.Context, dir string, o Options) (*Warehouse, error) {
	w := &Warehouse{options: o}
	var err error
	if w.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if info, err := os.Stat(w.dir); err != nil || !info.IsDir() {
		return nil, problem.New(fmt.Sprintf("there is no folder %s", dir))
	}
	if w.config, err = config.Read(w.dir); err != nil {
		return nil, err
	}
	w.backend, err = backend.Open(ctx, w.config)
	if err != nil {
		return nil, err
	}
	w.store = w.backend.Store()
	return w, nil
}

// Result is what a build did. OK is true when readers see every live batch.
type Result struct {
	reconcile.Report
	Landed []land.Outcome `json:"landed,omitempty"`
	Steps  []models.Step  `json:"steps,omitempty"`
	// Release is the one that readers see afterwards, or 0. Published is true if it is new.
	Release   int  `json:"release"`
	Published bool `json:"published"`
	// Exports is where each export stands afterwards.
	Exports []ExportStatus `json:"exports,omitempty"`
}

// Build lands, runs, reconciles and publishes, and then updates the exports and
// runs a hook. If the data is refused, the error is a [Refusal], the result says
// why, and the last release stands.
func (w *Warehouse) Build(ctx context.Context) (Result, error) {
	r, err := w.advance(ctx, Landing{})
	return w.announce(ctx, r, err)
}

// advance is the part of a build that holds the lock.
func (w *Warehouse) advance(ctx context.Context, l Landing) (r Result, err error) {
	err = w.build(ctx, func(t *turn) (err error) {
		if r.Landed, err = t.land(ctx, l); err != nil {
			return err
		}
		if r.Steps, err = t.run(ctx, models.All); err != nil {
			return t.stop(ctx, &r, err)
		}
		err = t.publish(ctx, &r, false)
		r.Warnings = append(r.Warnings, reconcile.Waiting(r.Landed)...)
		return err
	})
	return r, err
}

// Check returns the project, or all of its mistakes as [Problems]. It needs no data.
func (w *Warehouse) Check(ctx context.Context) (*models.Project, error) {
	t := &turn{Warehouse: w}
	err := t.load(ctx)
	if err == nil {
		err = publish.CheckVersions(ctx, w.store, t.project)
	}
	if err == nil {
		_, err = unittest.Load(os.DirFS(w.dir), t.project)
	}
	return t.project, errors.Join(err, t.close())
}

// Run builds the selected models that are out of date. Readers see nothing of it yet.
func (w *Warehouse) Run(ctx context.Context, s models.Selection) (steps []models.Step, err error) {
	err = w.build(ctx, func(t *turn) (err error) {
		steps, err = t.run(ctx, s)
		return err
	})
	return steps, err
}

// Reconcile returns the report on the candidate. A failed check is a finding in it, not an error.
func (w *Warehouse) Reconcile(ctx context.Context) (report reconcile.Report, err error) {
	err = w.build(ctx, func(t *turn) error {
		verdict, err := t.judge(ctx)
		if err == nil {
			report = verdict.Report
		}
		return err
	})
	return report, err
}

// Publish swaps readers to the candidate if it reconciles, and is otherwise a [Refusal].
func (w *Warehouse) Publish(ctx context.Context) (r Result, err error) {
	err = w.build(ctx, func(t *turn) error { return t.publish(ctx, &r, false) })
	return w.announce(ctx, r, err)
}

// Resume is Publish after a rollback: it also lifts the hold.
func (w *Warehouse) Resume(ctx context.Context) (r Result, err error) {
	err = w.build(ctx, func(t *turn) error { return t.publish(ctx, &r, true) })
	return w.announce(ctx, r, err)
}
