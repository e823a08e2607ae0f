package tieout

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/jobs/replay/scratch"
	"github.com/tieout/tieout/internal/store/folder"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/reconcile"
)

// DiffProject builds the project in dir on this warehouse's live batches, in a scratch area that only
// this user can read, and compares the current release with the result. It holds the lock only while
// it copies, and changes nothing here.
func (w *Warehouse) DiffProject(ctx context.Context, dir string, o DiffOptions) (d Diff, err error) {
	aside, err := backend.Need[backend.Scratch](w.backend, "diff --project")
	if err != nil {
		return d, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return d, err
	}
	area, err := w.openScratch(ctx, aside, dir)
	if err != nil {
		return d, within(dir, err)
	}
	defer func() { err = errors.Join(err, area.Close()) }()
	trial := &turn{
		Warehouse: &Warehouse{dir: dir, options: w.options, config: w.config, backend: w.backend, store: area.Store},
		engine:    area.Engine, project: area.Project, sources: area.Project.Sources,
	}
	var current int
	if err := w.take(ctx, (*turn).needWarehouse, func(t *turn) (err error) {
		current, err = t.lend(ctx, aside.Folder(), area, trial)
		return err
	}); err != nil {
		return d, err
	}

	if err := trial.landNewSources(ctx); err != nil {
		return d, err
	}
	if _, err := trial.run(ctx, models.All); err != nil {
		return d, err
	}
	candidate := trial.candidate()
	candidate.Store = nil // it has only the bytes that the tables need
	verdict, err := reconcile.Reconcile(ctx, candidate, nil)
	if err != nil {
		return d, err
	}
	d, err = trial.diff(ctx, w, current, "the models in "+filepath.Base(dir), o)
	for _, f := range verdict.Report.Findings {
		d.Blocks = append(d.Blocks, f.Summary())
	}
	return d, err
}

// lend gives a trial the live batches, the current release, and what has been built, so that it builds only what differs.
func (t *turn) lend(ctx context.Context, warehouse *folder.Folder, area *scratch.Area, trial *turn) (current int, err error) {
	trial.ledger = t.ledger
	trial.ledger.Review(trial.sources)
	if trial.state, err = table.ReadState(ctx, t.store); err != nil {
		return 0, err
	}
	if current, err = t.store.Current(ctx); err != nil {
		return 0, err
	}
	var files []string
	if current != 0 {
		files = append(files, folder.ReleaseFile(current))
	}
	for _, source := range trial.sources {
		for _, b := range slices.Concat(t.ledger.Live(source), t.ledger.Copies(source)) {
			if !b.Gone() {
				files = append(files, land.RawFolder+"/"+b.Blob.File)
			}
		}
	}
	slices.Sort(files)
	return current, errors.Join(
		area.Link(warehouse, slices.Compact(files)...),
		area.CopyParts(warehouse, append(trial.state.Stored(), trial.state.Frozen.Stored()...)),
		trial.state.Frozen.Save(ctx, area.Store))
}

// landNewSources lands the files of sources that the ledger has never heard of, such as a lookup table that comes with the change.
func (t *turn) landNewSources(ctx context.Context) error {
	var deliveries []land.Delivery
	for _, source := range t.sources {
		if slices.ContainsFunc(t.ledger.Batches, func(b land.Batch) bool { return b.Source == source.Name }) {
			continue
		}
		inputs, err := t.checkedIn(source)
		if err != nil {
			return err
		}
		deliveries = append(deliveries, land.Delivery{Source: source, Inputs: inputs})
	}
	outcomes, err := land.Land(ctx, t.store, t.ledger, deliveries, screen.Landing, land.Options{Progress: t.options.Progress})
	if i := slices.IndexFunc(outcomes, func(o land.Outcome) bool { return o.Action == land.Refused }); i >= 0 {
		return Refusal(outcomes[i].Path + ": " + outcomes[i].Why)
	}
	return err
}

// checkedIn returns those of a source's files that are part of the checkout. A change
// under review must not bring this machine's other files, or .git's, into its diff.
func (t *turn) checkedIn(source *contracts.Source) ([]land.Input, error) {
	root, err := filepath.EvalSymlinks(t.dir)
	if err != nil {
		return nil, err
	}
	var inputs []land.Input
	for _, pattern := range source.Files {
		if !filepath.IsLocal(pattern) {
			continue
		}
		found, err := land.Disk{Project: t.dir, Warehouse: t.config.Warehouse}.Match(pattern)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, slices.DeleteFunc(found, func(in land.Input) bool {
			target, err := filepath.EvalSymlinks(filepath.Join(root, in.Path))
			inside, ok := strings.CutPrefix(target, root+"/")
			return err != nil || !ok || strings.Contains("/"+inside, "/.")
		})...)
	}
	return inputs, nil
}

// within says which project's files some mistakes are in.
func within(dir string, err error) error {
	problems, wrong := errors.AsType[Problems](err)
	if !wrong {
		return err
	}
	for i := range problems {
		problems[i].File = filepath.Join(dir, problems[i].File)
	}
	return problems
}
