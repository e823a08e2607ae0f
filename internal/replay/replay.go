// Package replay builds a release again from raw, with the models that it was
// built with, in a warehouse that is thrown away.
package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/folder"
	"github.com/tieout/tieout/internal/progress"
	"github.com/tieout/tieout/internal/scratch"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// Warehouse is where releases are replayed from. Its lock must be held.
type Warehouse struct {
	Store    *folder.Folder
	Ledger   *land.Ledger
	Memory   int64
	Progress progress.Reporter
}

// Files returns the project as it was when a release was built.
func Files(ctx context.Context, store engine.Store, receipt *publish.Receipt) (models.Files, error) {
	var files models.Files
	found, err := engine.Load(ctx, store, receipt.ProjectFile(), &files)
	if err == nil && (!found || files.Digest() != receipt.Project) {
		err = fmt.Errorf("the warehouse's %s, which holds the models of release %d, is missing or changed; restore it from a backup",
			receipt.ProjectFile(), receipt.Release)
	}
	return files, err
}

// Candidate returns what a release was built from, with nothing built.
func (w Warehouse) Candidate(receipt *publish.Receipt, project *models.Project, e engine.Engine) (reconcile.Candidate, error) {
	released, newest := map[int]bool{}, 0
	for _, b := range receipt.Batches {
		released[b.Number], newest = true, max(newest, b.Number)
	}
	for _, d := range receipt.Decisions {
		newest = max(newest, d.Batch)
	}
	if newest > len(w.Ledger.Batches) {
		return reconcile.Candidate{}, fmt.Errorf("the ledger lacks batch %d of release %d; restore the private folder from a backup", newest, receipt.Release)
	}
	then := &land.Ledger{Batches: slices.Clone(w.Ledger.Batches[:newest]), Decisions: receipt.Decisions}
	for i := range then.Batches {
		then.Batches[i].Excluded = !released[i+1]
	}
	build := models.Build{Project: project, Batches: models.LiveBatches(project.Sources, then, w.Store), State: &models.State{Tables: map[string]*models.Table{}}}
	return reconcile.Candidate{Build: build, Ledger: then, Engine: e}, nil
}

// Run rebuilds a release. The candidate that it hands on lasts for that call, and its
// engine can open the release itself, unless only the receipt is left.
func (w Warehouse) Run(ctx context.Context, receipt *publish.Receipt, do func(reconcile.Candidate) error) (err error) {
	files, err := Files(ctx, w.Store, receipt)
	if err != nil {
		return err
	}
	area, err := scratch.Open(ctx, w.Store.Path(folder.Scratch), files, w.Memory)
	if err != nil {
		return fmt.Errorf("load the models of release %d: %w", receipt.Release, err)
	}
	defer func() { err = errors.Join(err, area.Close()) }()
	c, err := w.Candidate(receipt, area.Project, area.Engine)
	if err != nil {
		return err
	}
	if c.State, _, err = c.Run(ctx, area.Engine, models.All, w.Progress); err != nil {
		return fmt.Errorf("replay release %d: %w", receipt.Release, err)
	}
	if err := w.lend(ctx, receipt.Release, area.Store); err != nil {
		return err
	}
	return do(c)
}

// lend copies a release to where another warehouse's engine can read it.
func (w Warehouse) lend(ctx context.Context, release int, to *folder.Folder) error {
	if held, err := w.Store.Holds(ctx, release); !held {
		return err
	}
	name := folder.ReleaseFile(release)
	if err := os.MkdirAll(filepath.Dir(to.Path(name)), 0o700); err != nil {
		return err
	}
	return folder.Copy(w.Store.Path(name), to.Path(name), 0o400)
}
