package tieout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/fetch"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/words"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/land"
)

// Landing says what to land. Its zero value is the files that every source names.
type Landing struct {
	// Source limits it to one source.
	Source string
	// Files and Inputs stand in for that source's own files. Files are paths,
	// folders or globs, from the project's folder, or https and s3 URLs.
	Files  []string
	Inputs []land.Input
	// DryRun says what would happen, and stores nothing.
	DryRun bool

	// ready, if set, picks the files that may land now.
	ready func(source string, in land.Input) bool
}

// Source supplies files from a place that tieout does not know, such as an API or a queue.
type Source interface {
	// Inputs lists what is there now. What has landed before may be listed again.
	Inputs(context.Context) ([]land.Input, error)
}

// Land copies files into raw, one batch each. If it refuses some, they go on the record,
// the others still land, the outcomes say why, and the error is a [Refusal].
func (w *Warehouse) Land(ctx context.Context, l Landing) (outcomes []land.Outcome, err error) {
	do := func(t *turn) (err error) {
		outcomes, err = t.land(ctx, l)
		refused := slices.DeleteFunc(slices.Clone(outcomes), func(o land.Outcome) bool { return o.Action != land.Refused })
		if err == nil && len(refused) > 0 {
			err = Refusal(words.Count(len(refused), "file") + " refused")
		}
		return err
	}
	// A dry run takes no lock, and nor does a landing in a store that several machines land in.
	shared, isShared := w.store.(store.Shared)
	if !l.DryRun && !isShared {
		err = w.write(ctx, do)
		return outcomes, err
	}
	t := &turn{Warehouse: w}
	if err := t.loadSources(ctx); err != nil {
		return nil, err
	}
	if !l.DryRun {
		if err := shared.Create(ctx); err != nil {
			return nil, err
		}
	}
	if err = t.readLedger(ctx); err == nil {
		err = do(t)
	}
	return outcomes, err
}

func (t *turn) land(ctx context.Context, l Landing) ([]land.Outcome, error) {
	deliveries, err := t.deliveries(ctx, l)
	if err != nil {
		return nil, err
	}
	keeper := &lazyKeeper{turn: t}
	outcomes, err := land.Land(ctx, t.store, t.ledger, deliveries, screen.Landing, land.Options{DryRun: l.DryRun, Sources: t.sources, Progress: t.options.Progress, Remains: keeper.remains})
	return outcomes, cmp.Or(err, keeper.close())
}

func (t *turn) deliveries(ctx context.Context, l Landing) ([]land.Delivery, error) {
	for name := range t.options.Sources {
		if _, err := t.source(name); err != nil {
			return nil, err
		}
	}
	sources := t.sources
	if l.Source != "" || l.namesFiles() {
		source, err := t.source(l.Source)
		if err != nil {
			return nil, err
		}
		sources = []*contracts.Source{source}
	}
	var deliveries []land.Delivery
	for _, source := range sources {
		inputs, err := t.inputs(ctx, source, l)
		if err != nil {
			return nil, err
		}
		if l.ready != nil {
			inputs = slices.DeleteFunc(inputs, func(in land.Input) bool { return !l.ready(source.Name, in) })
		}
		deliveries = append(deliveries, land.Delivery{Source: source, Inputs: inputs, Find: t.disk().File})
	}
	return deliveries, nil
}

func (t *turn) disk() land.Disk { return land.Disk{Project: t.dir, Warehouse: t.config.Warehouse} }

func (l Landing) namesFiles() bool { return len(l.Files)+len(l.Inputs) > 0 }

func (t *turn) inputs(ctx context.Context, source *contracts.Source, l Landing) (inputs []land.Input, err error) {
	patterns, supplied := l.Files, l.Inputs
	if !l.namesFiles() {
		if patterns = t.patterns[source.Name]; patterns == nil {
			patterns = source.Files
		}
		if supplied, err = t.supplied(ctx, source); err != nil {
			return nil, err
		}
	}
	for _, in := range supplied {
		if in.Path == "" || in.Open == nil {
			return nil, problem.New(fmt.Sprintf("an input of source %s lacks its Path or its Open", source.Name))
		}
		inputs = append(inputs, in.Whole())
	}
	finder := fetch.Finder{Disk: t.disk()}
	for _, pattern := range patterns {
		var found []land.Input
		if l.namesFiles() && !fetch.IsURL(pattern) {
			// A shell has filled in its variables already.
			found, err = finder.Disk.Match(pattern)
		} else {
			found, err = finder.Match(ctx, pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("the files of %s: %w", source.Name, err)
		}
		if l.namesFiles() && len(found) == 0 {
			return nil, problem.New(fmt.Sprintf("there is no file at %s", pattern))
		}
		inputs = append(inputs, found...)
	}
	return inputs, nil
}

// supplied returns the inputs from the program's own [Source].
func (t *turn) supplied(ctx context.Context, source *contracts.Source) (inputs []land.Input, _ error) {
	for name, own := range t.options.Sources {
		if strings.EqualFold(name, source.Name) {
			listed, err := own.Inputs(ctx)
			if err != nil {
				return nil, fmt.Errorf("list the inputs of %s: %w", source.Name, err)
			}
			inputs = append(inputs, listed...)
		}
	}
	return inputs, nil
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
