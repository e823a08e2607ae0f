package land

import (
	"context"
	"errors"
	"io"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/store"
)

// Screening is what is known of the paths under forbid and redact in a batch, whenever they were declared.
type Screening struct {
	// Searched are the paths that it was searched for. Found are those whose keys stand in it, and Exposed those whose values still do.
	Searched []string `json:"searched,omitempty"`
	Found    []string `json:"found,omitempty"`
	Exposed  []string `json:"exposed,omitempty"`
	// Cleared has, for each path whose values were taken out after landing, the newest release by then.
	Cleared map[string]int `json:"cleared,omitempty"`
	// Undated is set for a batch that format 1 redacted, which kept no record of when. It is the newest release that may be from before.
	Undated int `json:"undated,omitempty"`
}

func pathsWhere(paths []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wanted(path) })
}

func joinPaths(a, b []string) []string {
	return slices.Concat(a, pathsWhere(b, func(path string) bool { return !contracts.HasPath(a, path) }))
}

// Unsearched returns those of some paths of which nothing is known in the batch.
func (b Batch) Unsearched(paths []string) []string {
	return pathsWhere(paths, func(path string) bool {
		// Format 1 kept no record of searches, and the rows of a redacted field are all that can be left of such a batch.
		hashed := b.Gone() && contracts.HasPath(b.Redacted, path)
		return b.Kind != Unreadable && !hashed && !contracts.HasPath(b.Screening.Searched, path)
	})
}

// Exposed returns those of some paths whose values are known to stand in the batch's bytes.
func (b Batch) Exposed(paths []string) []string {
	return pathsWhere(paths, func(path string) bool { return !b.Gone() && contracts.HasPath(b.Screening.Exposed, path) })
}

// HeldIn returns those of some paths whose values the batch may have had when a release was built from it.
func (b Batch) HeldIn(release int, paths []string) []string {
	held := slices.Concat(b.Unsearched(paths), b.Screening.Exposed)
	for path, newest := range b.Screening.Cleared {
		if release <= newest {
			held = append(held, path)
		}
	}
	return pathsWhere(paths, func(path string) bool { return contracts.HasPath(held, path) })
}

// Search reads the batches that landed before a path was forbidden or redacted, and notes what they hold of it. Nothing is saved.
// A batch that cannot be read stays unsearched, and the result says why, by its number. newest is the newest release.
func (l *Ledger) Search(ctx context.Context, store store.Store, sources []*contracts.Source, newest int) (map[int]error, error) {
	for i := range l.Batches {
		b := &l.Batches[i]
		if len(b.Redacted) > 0 && b.Screening.Searched == nil && b.Screening.Undated == 0 && newest > 0 {
			b.Screening.Undated, l.changed = newest, true
		}
	}
	failures, searched := make([]error, len(l.Batches)), make([]bool, len(l.Batches))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, source := range sources {
		paths := source.Guarded()
		for i := 0; i < len(l.Batches) && len(paths) > 0; i++ {
			b := &l.Batches[i]
			if b.Source != source.Name || b.Gone() || len(b.Unsearched(paths)) == 0 {
				continue
			}
			searched[i] = true
			g.Go(func() error {
				failures[i] = search(ctx, store, &b.Screening, *b, source)
				return context.Cause(ctx)
			})
		}
	}
	err := g.Wait()
	unreadable := map[int]error{}
	for i, failure := range failures {
		if failure != nil {
			unreadable[i+1] = failure
		} else if searched[i] {
			l.changed = true
		}
	}
	return unreadable, err
}

func search(ctx context.Context, store store.Store, s *Screening, b Batch, source *contracts.Source) error {
	return byContract(source, func(source *contracts.Source) error {
		sifted, err := Sift(ctx, store, b, source, b.lateScreen(source), io.Discard)
		if err == nil {
			s.Searched, s.Found, s.Exposed = joinPaths(s.Searched, source.Guarded()), joinPaths(s.Found, sifted.Found), joinPaths(s.Exposed, sifted.Exposed)
		}
		return err
	})
}

func (b Batch) lateScreen(source *contracts.Source) screen.Screen {
	return screen.Screen{Forbid: source.Forbid, Redact: source.Redact, Stored: true, Hashed: b.Redacted}
}

// byContract reads a batch by its source's contract, or by a lenient one if it is from before some column was added.
func byContract(source *contracts.Source, read func(*contracts.Source) error) error {
	err := read(source)
	if _, unfit := errors.AsType[problem.Refusal](err); unfit {
		return read(source.Lenient())
	}
	return err
}

// Clear stores a batch again without the values that are [Batch.Exposed], as [Rewrite] does. newest is the newest release.
func (l *Ledger) Clear(ctx context.Context, store store.Store, b Batch, source *contracts.Source, newest int) (next Batch, err error) {
	screen := b.lateScreen(source)
	if len(screen.Redact) > 0 {
		if screen.Key, err = l.UseKey(); err != nil {
			return b, err
		}
	}
	err = byContract(source, func(source *contracts.Source) (err error) {
		next, err = Rewrite(ctx, store, b, source, screen)
		return err
	})
	return next.Screened(source, b.Exposed(source.Guarded()), newest), err
}

// Screened returns the batch with the note that the values of some paths have been taken out, after a release.
func (b Batch) Screened(source *contracts.Source, paths []string, newest int) Batch {
	s := &b.Screening
	s.Searched = joinPaths(s.Searched, paths)
	s.Exposed = pathsWhere(s.Exposed, func(path string) bool { return !contracts.HasPath(paths, path) })
	cleared := map[string]int{}
	maps.Copy(cleared, s.Cleared)
	for _, path := range paths {
		cleared[path] = newest
	}
	s.Cleared = cleared
	b.Redacted = joinPaths(b.Redacted, pathsWhere(paths, func(path string) bool { return contracts.HasPath(source.Redact, path) }))
	return b
}
