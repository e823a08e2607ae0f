package duck

import (
	"context"
	"errors"
	"os"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/store/folder"
)

// WithReleases opens releases side by side in a DuckDB that can reach nothing
// private and writes nothing in the warehouse, so it needs no lock.
func WithReleases(ctx context.Context, warehouse *folder.Folder, budget memory.Budget, numbers []int, do func(engine.Session, []engine.Candidate) error) (err error) {
	spill, err := os.MkdirTemp("", "tieout-releases-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(spill)
	db, err := start(ctx, budget,
		"set preserve_insertion_order = false",
		"set temp_directory = "+engine.Literal(spill),
		"set allowed_directories = ["+engine.Literal(warehouse.Path("releases"))+"]")
	if err != nil {
		return err
	}
	defer db.Close()
	e := &Engine{db: db, room: newRoom(db, budget), folder: warehouse}
	opened := map[int]engine.Candidate{}
	releases := make([]engine.Candidate, len(numbers))
	for i, number := range numbers {
		// DuckDB attaches a file only once.
		if opened[number] == nil {
			if opened[number], err = e.Release(ctx, number); err != nil {
				return err
			}
		}
		releases[i] = opened[number]
	}
	session, err := e.Session(ctx)
	if err != nil {
		return err
	}
	return errors.Join(do(session, releases), session.Close())
}
