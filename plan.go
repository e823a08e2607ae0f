package tieout

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
)

// Plan is what a build would do now. OK is false when a file, a version or one of Refusals would stop it.
type Plan struct {
	OK bool `json:"ok"`
	// Waiting are the files that would land or be refused. The steps allow for them.
	Waiting []land.Outcome `json:"waiting"`
	Steps   []models.Step  `json:"steps"`
	// Dropped are built tables that no longer have a model.
	Dropped []string `json:"dropped"`
	// Changes are against Release, the one that readers see, or 0.
	Release int              `json:"release"`
	Changes []publish.Change `json:"changes"`
	// Problems are the changes that need a higher version.
	Problems Problems `json:"problems,omitempty"`
	// Refusals say why `redact` or `retention` would have the build refused.
	Refusals []string `json:"refusals,omitempty"`
	// Graph is the models as a Mermaid flowchart.
	Graph string `json:"graph"`
}

// Plan says what a build would do to the selected models, and why. It takes no lock and writes nothing.
func (w *Warehouse) Plan(ctx context.Context, s models.Selection) (p Plan, err error) {
	t := &turn{Warehouse: w}
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.load(ctx); err != nil {
		return p, err
	}
	if t.ledger, err = land.ReadLedger(ctx, w.store); err != nil {
		return p, err
	}
	if err := t.search(ctx); err != nil {
		return p, err
	}
	// A dry run leaves its batches in the ledger at hand, which is never saved.
	outcomes, err := t.land(ctx, Landing{DryRun: true})
	_, refused := errors.AsType[Refusal](err)
	if err != nil && !refused {
		return p, err
	}
	p.Waiting = slices.DeleteFunc(append([]land.Outcome{}, outcomes...), func(o land.Outcome) bool {
		return o.Action == land.Unchanged || o.Action == land.Skipped
	})
	if err := t.planSteps(ctx, &p, s); err != nil {
		return p, err
	}

	var released []publish.Model
	if p.Release, released, err = w.released(ctx); err != nil {
		return p, err
	}
	p.Changes = []publish.Change{}
	for _, pair := range publish.Pairs(released, publish.Proposed(t.project)) {
		p.Changes = append(p.Changes, pair.Changes()...)
	}
	p.Problems = publish.Unversioned(p.Release, released, t.project)
	p.OK = !refused && len(p.Problems)+len(p.Refusals) == 0
	return p, nil
}

func (t *turn) planSteps(ctx context.Context, p *Plan, s models.Selection) (err error) {
	if t.state, err = table.ReadState(ctx, t.store); err != nil {
		return err
	}
	altered, err := t.state.Altered(ctx, t.engine)
	if err != nil {
		return err
	}
	c := t.candidate()
	p.Steps, err = t.nextBuild().Plan(s, altered)
	if refusal, refused := errors.AsType[Refusal](err); refused {
		p.Refusals = append(p.Refusals, refusal.Error())
	} else if err != nil {
		return err
	}
	for _, f := range c.Objections {
		mend := f.Mend[0]
		if strings.HasPrefix(mend, "tieout") {
			mend = "run " + mend
		}
		p.Refusals = append(p.Refusals, f.Message+"; "+mend)
	}
	var busy []string
	for _, step := range p.Steps {
		if step.Action != models.Skip {
			busy = append(busy, step.Model)
		}
	}
	p.Graph = t.project.Mermaid(busy)
	p.Dropped = slices.DeleteFunc(slices.AppendSeq([]string{}, maps.Keys(t.state.Tables)), func(name string) bool { return t.project.Model(name) != nil })
	slices.Sort(p.Dropped)
	return nil
}

// released returns the release that a new one is held against, or 0, and its tables.
func (w *Warehouse) released(ctx context.Context) (int, []publish.Model, error) {
	h, err := publish.ReadHistory(ctx, w.store)
	if err != nil {
		return 0, nil, err
	}
	tables, err := publish.Released(ctx, w.store, h.Standard())
	return h.Standard(), tables, err
}
