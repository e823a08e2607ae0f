package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/progress"
)

// window is how many files are read before they are judged; it bounds memory and open files.
const window = 256

// Delivery is the files for one source.
type Delivery struct {
	Source *contracts.Source
	Inputs []Input
}

// Options adjust a landing.
type Options struct {
	// DryRun reads and judges the files, and stores nothing.
	DryRun   bool
	Progress progress.Reporter
}

// Outcome is what happened to one file.
type Outcome struct {
	Source string `json:"source"`
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Batch holds the file's bytes, unless it was refused.
	Batch    int    `json:"batch,omitempty"`
	Replaces int    `json:"replaces,omitempty"`
	SHA256   string `json:"sha256,omitempty"`
	Size     int64  `json:"size"`
	Records  int64  `json:"records"`
	// Erased counts the records that an earlier erasure kept out.
	Erased int64 `json:"erased,omitempty"`
	// Why explains a refusal.
	Why string `json:"why,omitempty"`
}

// landing is one run of [Land].
type landing struct {
	Options
	meter     progress.Meter
	store     engine.Store
	ledger    *Ledger
	now       time.Time
	blobs     map[string]Blob // by the SHA-256 of their content, of every source
	forgotten *contracts.Forgotten
	outcomes  []Outcome
	changed   bool
	lastPlace int
	// large is how many times the largest of the inputs to read goes into all of them.
	large int
	// paths are those of the delivery at hand.
	paths map[string]bool

	// In a shared store, tag keeps this landing's files apart from any other's. Its
	// readings are the intakes so far, and earlier those of the attempt before.
	tag               string
	readings, earlier []*intake
}

// Land copies the deliveries into raw, in the order of their paths. A refused file
// is an outcome and does not hold up the others. After an error nothing has
// landed, and the ledger must be read again.
func Land(ctx context.Context, store engine.Store, ledger *Ledger, deliveries []Delivery, o Options) ([]Outcome, error) {
	l := &landing{Options: o, store: store, ledger: ledger, now: time.Now().UTC().Truncate(time.Second), blobs: map[string]Blob{}}
	bytes, largest := ledger.unread(deliveries)
	l.meter, l.large = o.Progress.Start("land", bytes), int(bytes/max(largest, 1))
	defer l.meter.Done()
	land := l.attempt
	if _, shared := store.(engine.Shared); shared {
		land = l.landShared
	}
	if err := land(ctx, deliveries); err != nil {
		return nil, err
	}
	return l.outcomes, nil
}

func (l *landing) attempt(ctx context.Context, deliveries []Delivery) error {
	ledger := l.ledger
	l.forgotten, l.lastPlace, l.outcomes, l.changed = ledger.Forgotten(), ledger.lastPlace(), nil, false
	for _, b := range ledger.Batches {
		if !b.Gone() {
			l.blobs[b.Stored().SHA256] = b.Blob
		}
	}
	for _, d := range deliveries {
		inputs := slices.SortedStableFunc(slices.Values(d.Inputs), func(a, b Input) int { return cmp.Compare(a.Path, b.Path) })
		inputs = slices.CompactFunc(inputs, func(a, b Input) bool { return a.Path == b.Path && !a.Nameless })
		if ledger.Seen[d.Source.Name] == nil {
			ledger.Seen[d.Source.Name] = map[string]Sighting{}
		}
		l.paths = map[string]bool{}
		for _, in := range inputs {
			l.paths[in.Path] = true
		}
		h := ledger.history(d.Source)
		for some := range slices.Chunk(inputs, window) {
			if err := l.landAll(ctx, d.Source, h, some); err != nil {
				return err
			}
		}
	}
	if l.DryRun || !l.changed {
		return nil
	}
	return ledger.Save(ctx, l.store)
}

// unread returns the size of the inputs that landing has to read, and of the largest.
func (l *Ledger) unread(deliveries []Delivery) (bytes, largest int64) {
	for _, d := range deliveries {
		for _, in := range d.Inputs {
			if !l.Seen[d.Source.Name][in.Path].vouchesFor(in) {
				bytes, largest = bytes+in.Size, max(largest, in.Size)
			}
		}
	}
	return bytes, largest
}

func (s Sighting) vouchesFor(in Input) bool { return s.Stamp != "" && s.Stamp == in.Stamp }

// landAll reads inputs side by side, and then judges and stores them in order.
func (l *landing) landAll(ctx context.Context, source *contracts.Source, h *history, inputs []Input) error {
	intakes := make([]*intake, len(inputs))
	g, readCtx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		in := &intake{Input: input}
		intakes[i] = in
		defer in.discard()
		seen := l.sighting(source.Name, input)
		if seen.Batch != 0 {
			in.known = l.ledger.Batch(seen.Batch)
		}
		if !in.Nameless && !seen.vouchesFor(input) {
			in.kin = h.kin(in.Path)
		}
		if l.recall(in) {
			continue
		}
		if seen.vouchesFor(input) {
			in.sha256 = in.known.SHA256
			continue
		}
		g.Go(func() error {
			in.err = l.read(readCtx, source, in)
			if _, refused := errors.AsType[problem.Refusal](in.err); in.err != nil && !refused {
				return fmt.Errorf("land %s: %w", in.Path, in.err)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}

	first := len(l.ledger.Batches)
	var fresh []*intake
	for _, in := range intakes {
		if l.enter(source, h, in) {
			if !l.holds(ctx, in) {
				l.blobs[in.content()] = Blob{}
				fresh = append(fresh, in)
			}
		}
	}
	if l.DryRun {
		return nil
	}
	if err := l.keep(ctx, fresh); err != nil {
		return fmt.Errorf("store the files of %s: %w", source.Name, err)
	}
	for i := first; i < len(l.ledger.Batches); i++ {
		l.ledger.Batches[i].Blob = l.blobs[l.ledger.Batches[i].Stored().SHA256]
	}
	return nil
}

// enter notes an input's outcome, and reports whether it became a batch.
func (l *landing) enter(source *contracts.Source, h *history, in *intake) bool {
	seen := l.ledger.Seen[source.Name]
	before := l.sighting(source.Name, in.Input)
	if before.Batch != 0 {
		// It may have become a batch of its own since it was read.
		in.known = l.ledger.Batch(before.Batch)
	}
	action, b, err := Refused, Batch{}, in.err
	if err == nil {
		action, b, err = h.judge(source, in, func(path string) bool { return l.paths[path] })
	}
	outcome := Outcome{Source: source.Name, Path: in.Path, Action: action}
	if err != nil {
		if before == (Sighting{}) && !in.Nameless {
			// Once it is mended, it must not displace the files that came after it.
			seen[in.Path], l.changed = Sighting{Place: l.placeFor(before)}, true
		}
		outcome.Why = err.Error()
		l.outcomes = append(l.outcomes, outcome)
		return false
	}

	now, isNew := Sighting{Stamp: in.Stamp}, action != Unchanged && action != Skipped
	switch {
	case action == Unchanged:
		now.Place = before.Place
	case action == Skipped && !in.Nameless:
		now.Place = l.placeFor(before)
	case action == Landed:
		b.Place = l.placeFor(before)
	}
	if isNew {
		if source.Snapshot && b.Place < l.lastPlace {
			l.keepTwins(h, source.Name, b.Place)
		}
		b = l.append(h, Batch{
			Source: source.Name, Path: in.Path, SHA256: in.sha256, Size: in.size, Text: in.text, Stem: in.stem,
			Records: in.records, Unended: in.unended,
			Place: b.Place, Replaces: b.Number, Grown: action == Grown,
			Altered: in.altered, Redacted: source.Redact, Erased: in.erased,
		})
		l.ledger.KeyCheck = cmp.Or(l.ledger.KeyCheck, in.keyCheck)
		outcome.Replaces, outcome.Erased = b.Replaces, b.Erased.Records
	}
	if now.Batch = b.Number; !in.Nameless && seen[in.Path] != now {
		seen[in.Path], l.changed = now, true
	}
	outcome.Batch, outcome.SHA256, outcome.Size, outcome.Records = b.Number, b.SHA256, b.Size, b.Records
	l.outcomes = append(l.outcomes, outcome)
	return isNew
}
