package duck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/duckdb/duckdb-go/v2/mapping"
	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/duck/repeat"
	"github.com/tieout/tieout/internal/kit/digest"
)

// mostSought is how many keys are looked up in the index. For more, reading the parts costs no more than their own rows did.
const mostSought = 4 << 20

// keysPath names the hashes of a part's keys. Another key, or another DuckDB with its own hash function, finds no file.
func (e *Engine) keysPath(part engine.Part, key []string) string {
	return e.folder.Path(part.Name) + "." + digest.Of(append([]string{mapping.LibraryVersion()}, key...)...)[:8]
}

// StoreKeyed implements [engine.KeyIndex].
func (s *session) StoreKeyed(ctx context.Context, query string, columns []engine.Column, key []string) (engine.Part, error) {
	// A key must hash the same before it is stored and after.
	if slices.ContainsFunc(columns, func(c engine.Column) bool { return c.IsNested() && slices.Contains(key, c.Name) }) {
		return s.Store(ctx, query, columns)
	}
	scratch := s.engine.folder.ScratchPath()
	hashes, err := repeat.Create(scratch)
	if err != nil {
		return engine.Part{}, err
	}
	// In a select list the function sees exactly the rows that are stored; a filter could be moved.
	last := engine.Ident(columns[len(columns)-1].Name)
	part, err := s.Store(ctx, fmt.Sprintf("select * replace (case when %s = 0 then %s end as %[2]s) from %s",
		s.sift(hashes.Add, key), last, engine.Bracket(query)), columns)
	if err := errors.Join(err, hashes.Close()); err != nil {
		return part, err
	}
	return part, os.Rename(scratch, s.engine.keysPath(part, key))
}

// RepeatsIn implements [engine.KeyIndex].
func (s *session) RepeatsIn(ctx context.Context, parts []engine.Part, relation string, key []string) (string, error) {
	repeated, err := repeat.Find(s.engine.room.budget.Bytes/sieveShare, func(sieve *repeat.Sieve) (err error) {
		for _, part := range parts {
			err = errors.Join(err, repeat.Read(s.engine.keysPath(part, key), part.Rows, sieve.Add))
		}
		return err
	})
	if err != nil {
		return s.Repeats(ctx, relation, key)
	}
	return s.withHashes(ctx, relation, key, repeated)
}

// Holding implements [engine.KeyIndex].
func (s *session) Holding(ctx context.Context, parts []engine.Part, relation string, key []string) ([]engine.Part, error) {
	var sought repeat.Set
	n, err := s.hashKeys(ctx, sought.Add, fmt.Sprintf("(select * from %s limit %d)", relation, mostSought), key)
	if err != nil || n == mostSought {
		return parts, err
	}
	holds := make([]bool, len(parts))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, part := range parts {
		g.Go(func() error {
			err := repeat.Read(s.engine.keysPath(part, key), part.Rows, func(hashes []uint64) { holds[i] = holds[i] || sought.HasAny(hashes) })
			holds[i] = holds[i] || err != nil
			return context.Cause(ctx)
		})
	}
	err = g.Wait()
	var holding []engine.Part
	for i, part := range parts {
		if holds[i] {
			holding = append(holding, part)
		}
	}
	return holding, err
}
