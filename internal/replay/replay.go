// Package replay builds a release again from raw, with the models that it was
// built with, in a warehouse that is thrown away.
package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/folder"
	"github.com/tieout/tieout/internal/problem"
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
func (w Warehouse) Candidate(receipt *publish.Receipt, project *models.Project, e engine.Engine) reconcile.Candidate {
	then := receipt.Ledger(w.Ledger)
	build := models.Build{Project: project, Batches: models.LiveBatches(project.Sources, then, w.Store), State: &models.State{Tables: map[string]*models.Table{}}}
	return reconcile.Candidate{Build: build, Ledger: then, Engine: e}
}

// needRaw refuses a release whose batches no longer have the bytes that it was built from.
func (w Warehouse) needRaw(receipt *publish.Receipt) error {
	for _, released := range receipt.Batches {
		var why string
		switch n := released.Number; {
		case n > len(w.Ledger.Batches):
			why = "is not in the ledger"
		case w.Ledger.Batch(n).Gone():
			why = "has lost its bytes to retention"
		case w.Ledger.Batch(n).Altered.SHA256 != released.Altered:
			why = "has been erased from or redacted since"
		default:
			continue
		}
		return problem.Refusal(fmt.Sprintf("release %d cannot be rebuilt from raw: batch %d %s", receipt.Release, released.Number, why))
	}
	return nil
}

// Run rebuilds a release. The candidate that it hands on lasts for that call, and its
// engine can open the release itself, unless only the receipt is left.
func (w Warehouse) Run(ctx context.Context, receipt *publish.Receipt, do func(reconcile.Candidate) error) (err error) {
	if err := w.needRaw(receipt); err != nil {
		return err
	}
	files, err := Files(ctx, w.Store, receipt)
	if err != nil {
		return err
	}
	area, err := scratch.Open(ctx, w.Store.Path(folder.Scratch), files, w.Memory)
	if err != nil {
		return fmt.Errorf("load the models of release %d: %w", receipt.Release, err)
	}
	defer func() { err = errors.Join(err, area.Close()) }()
	c := w.Candidate(receipt, area.Project, area.Engine)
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
