package erase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/replay"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
)

// Rivals are the models in which an erased record may have displaced someone else's: those of the project
// as it is, and as readers' release had it. A project that has mistakes is left out.
type Rivals struct {
	ledger   *land.Ledger
	projects []rivalProject
}

type rivalProject struct {
	*models.Project
	tables *models.Tables
}

// Rivals loads the models. Close them afterwards.
func (w Warehouse) Rivals(ctx context.Context) (_ *Rivals, err error) {
	projects, err := w.projects(ctx)
	if err != nil {
		return nil, err
	}
	r := &Rivals{ledger: w.Ledger}
	for _, files := range projects {
		if err := r.load(ctx, w, files); err != nil && !isVerdict(err) {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// projects returns the project as it is and, if that differs, as the last release had it.
func (w Warehouse) projects(ctx context.Context) ([]models.Files, error) {
	files, err := w.Files()
	if err != nil {
		return nil, err
	}
	projects := []models.Files{files}
	h, err := publish.ReadHistory(ctx, w.Store)
	if err != nil || h.Standard() == 0 {
		return projects, err
	}
	receipt, err := publish.ReadReceipt(ctx, w.Store, h.Standard())
	if err != nil || receipt.Project == files.Digest() {
		return projects, err
	}
	released, err := replay.Files(ctx, w.Store, receipt)
	if isRefusal(err) {
		return projects, nil
	}
	return append(projects, released), err
}

func (r *Rivals) load(ctx context.Context, w Warehouse, files models.Files) error {
	state, err := models.ReadState(ctx, w.Store)
	if err != nil {
		return err
	}
	e, err := w.Engine(ctx)
	if err != nil {
		return err
	}
	project, loadErr := models.Load(ctx, files, e)
	altered, err := state.Altered(ctx, e)
	if err := errors.Join(loadErr, err); err != nil {
		return errors.Join(err, e.Close())
	}
	maps.DeleteFunc(state.Tables, func(name string, _ *models.Table) bool { return altered[name] })
	r.projects = append(r.projects, rivalProject{project, &models.Tables{Engine: e, Built: state.Tables}})
	return nil
}

// Close ends their engines.
func (r *Rivals) Close() (err error) {
	for _, p := range r.projects {
		err = errors.Join(err, p.tables.Engine.Close())
	}
	return err
}

// all yields each model once, with the first project that has it.
func (r *Rivals) all(yield func(rivalProject, *models.Model) bool) {
	seen := map[string]bool{}
	for _, p := range r.projects {
		for _, m := range p.Models {
			id := fmt.Sprint(m.Name, m.Fingerprint, m.Grain)
			if m.Displaces() && !seen[id] && !yield(p, m) {
				return
			}
			seen[id] = true
		}
	}
}

func (r *Rivals) models() (all []*models.Model) {
	for _, m := range r.all {
		all = append(all, m)
	}
	return all
}

func (r *Rivals) read(b land.Batch) bool {
	return slices.ContainsFunc(r.models(), func(m *models.Model) bool { return m.Source.Name == b.Source })
}

// Versions returns, by model, the versions among the records that were taken out of a batch. See [contracts.Screen.Taken].
func (r *Rivals) Versions(ctx context.Context, b land.Batch, taken []byte) (map[string][]contracts.Version, error) {
	batch := models.Batch{Batch: b, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(taken)), nil }}
	byModel := map[string][]contracts.Version{}
	for p, m := range r.all {
		if m.Source.Name != b.Source {
			continue
		}
		versions, err := p.ErasedVersions(ctx, p.tables, m, batch, r.ledger.Salt)
		// A batch that does not fit this contract is in no table of this model.
		if err != nil && !isRefusal(err) {
			return nil, fmt.Errorf("find the keys of the erased records of %s in %s: %w", b.Path, m.Name, err)
		}
		if len(versions) > 0 {
			byModel[m.Name] = append(byModel[m.Name], versions...)
		}
	}
	r.ledger.Forgotten().Withhold(byModel)
	return byModel, nil
}
