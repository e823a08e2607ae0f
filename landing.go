package tieout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/land"
)

// Landing says what to land. Its zero value is the files that every source names.
type Landing struct {
	// Source limits it to one source.
	Source string
	// Files and Inputs stand in for that source's own files. Files are paths,
	// folders or globs, from the project's folder.
	Files  []string
	Inputs []land.Input
	// DryRun says what would happen, and stores nothing.
	DryRun bool
}

// Land copies files into raw, one batch each. If it refuses some, the others
// still land, the outcomes say why, and the error is a [Refusal].
func (w *Warehouse) Land(ctx context.Context, l Landing) (outcomes []land.Outcome, err error) {
	do := func(t *turn) (err error) {
		outcomes, err = t.land(ctx, l)
		return err
	}
	if !l.DryRun {
		err = w.write(ctx, do)
		return outcomes, err
	}
	t := &turn{Warehouse: w}
	if err := t.loadSources(ctx); err != nil {
		return nil, err
	}
	if t.ledger, err = land.ReadLedger(ctx, w.store); err == nil {
		err = do(t)
	}
	return outcomes, err
}

func (t *turn) land(ctx context.Context, l Landing) ([]land.Outcome, error) {
	deliveries, err := t.deliveries(l)
	if err != nil {
		return nil, err
	}
	outcomes, err := land.Land(ctx, t.store, t.ledger, deliveries, land.Options{DryRun: l.DryRun, Progress: t.options.Progress})
	refused := slices.DeleteFunc(slices.Clone(outcomes), func(o land.Outcome) bool { return o.Action != land.Refused })
	if err == nil && len(refused) > 0 {
		err = Refusal(words.Count(len(refused), "file") + " refused")
	}
	return outcomes, err
}

func (t *turn) deliveries(l Landing) ([]land.Delivery, error) {
	sources, named := t.sources, len(l.Files)+len(l.Inputs) > 0
	if l.Source != "" || named {
		source, err := t.source(l.Source)
		if err != nil {
			return nil, err
		}
		sources = []*contracts.Source{source}
	}
	disk := land.Disk{Project: t.dir, Warehouse: t.config.Warehouse}
	var deliveries []land.Delivery
	for _, source := range sources {
		delivery, patterns := land.Delivery{Source: source, Inputs: slices.Clone(l.Inputs)}, source.Files
		if named {
			patterns = l.Files
		}
		for _, pattern := range patterns {
			inputs, err := disk.Match(pattern)
			if err != nil {
				return nil, err
			}
			if named && len(inputs) == 0 {
				return nil, problem.New(fmt.Sprintf("there is no file at %s", pattern))
			}
			delivery.Inputs = append(delivery.Inputs, inputs...)
		}
		deliveries = append(deliveries, delivery)
	}
	return deliveries, nil
}

func (t *turn) source(name string) (*contracts.Source, error) {
	var names []string
	for _, source := range t.sources {
		if strings.EqualFold(source.Name, name) {
			return source, nil
		}
		names = append(names, source.Name)
	}
	return nil, problem.New(fmt.Sprintf("there is no source %q; %s", name, problem.Suggest(name, names)))
}
