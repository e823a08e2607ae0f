// Package backend pairs each engine with its store. It is the one place that knows which engines there are.
package backend

import (
	"context"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/duck"
	"github.com/tieout/tieout/internal/engine/trino"
	"github.com/tieout/tieout/internal/kit/config"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/internal/store/folder"
)

// Backend is where a warehouse is kept, and what runs its SQL.
type Backend interface {
	Store() store.Store
	// Start returns an engine that has loaded no project.
	Start(ctx context.Context, budget memory.Budget) (engine.Engine, error)
	// PrintRelease runs a user's query, which can read that release's tables and nothing else.
	PrintRelease(ctx context.Context, release int, budget memory.Budget, query string, to engine.Printer) error
}

// Scratch is a backend that can also build in a folder which is thrown away. Its own warehouse is a folder, to lend files from.
type Scratch interface {
	Folder() *folder.Folder
	StartIn(ctx context.Context, area *folder.Folder, budget memory.Budget) (engine.Engine, error)
}

// Releases is a backend that opens releases with no lock, and reaches nothing private.
type Releases interface {
	// OpenRelease may also write in the folder out, unless that is empty. Release 0 has no tables.
	OpenRelease(ctx context.Context, release int, budget memory.Budget, out string) (engine.Reader, error)
	// WithReleases opens several in one session.
	WithReleases(ctx context.Context, budget memory.Budget, numbers []int, do func(engine.Session, []engine.Candidate) error) error
}

// Forgetting is a backend that runs the SQL of erasure and retention, and in which deleted rows are gone for good.
type Forgetting interface{ forgets() }

// Need returns a capability, or tells the user that a command cannot do without it.
func Need[Capability any](b Backend, command string) (Capability, error) {
	capability, has := b.(Capability)
	if !has {
		return capability, problem.New("`" + command + "` works only with the DuckDB engine")
	}
	return capability, nil
}

// Open returns the backend that a project's settings name. It writes nothing.
func Open(ctx context.Context, c *config.Config) (Backend, error) {
	if c.EngineName != "trino" {
		warehouse, err := folder.Open(ctx, c.Warehouse)
		return embedded{warehouse, c.Zone.String()}, err
	}
	if c.Trino.URL == nil {
		return nil, problem.List{{Position: problem.Position{File: config.File}, Message: "`engine: trino` needs the key `trino`, with `url`, `location` and `schema`"}}
	}
	lake, err := trino.Open(ctx, c.Trino)
	return cluster{lake}, err
}

// Version names the engine that is built into this program.
func Version() string { return duck.Version() }

// embedded is DuckDB on a folder.
type embedded struct {
	warehouse *folder.Folder
	zone      string
}

func (b embedded) Store() store.Store { return b.warehouse }

func (b embedded) Folder() *folder.Folder { return b.warehouse }

func (embedded) forgets() {}

func (b embedded) Start(ctx context.Context, budget memory.Budget) (engine.Engine, error) {
	return b.StartIn(ctx, b.warehouse, budget)
}

func (embedded) StartIn(ctx context.Context, area *folder.Folder, budget memory.Budget) (engine.Engine, error) {
	e, err := duck.Open(ctx, area, budget)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (b embedded) PrintRelease(ctx context.Context, release int, budget memory.Budget, query string, to engine.Printer) error {
	return duck.PrintRelease(ctx, b.warehouse, release, budget, b.zone, query, to)
}

func (b embedded) OpenRelease(ctx context.Context, release int, budget memory.Budget, out string) (engine.Reader, error) {
	reader, err := duck.OpenRelease(ctx, b.warehouse, release, budget, out)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

func (b embedded) WithReleases(ctx context.Context, budget memory.Budget, numbers []int, do func(engine.Session, []engine.Candidate) error) error {
	return duck.WithReleases(ctx, b.warehouse, budget, numbers, do)
}

// cluster is Trino on a bucket.
type cluster struct{ lake *trino.Store }

func (b cluster) Store() store.Store { return b.lake }

func (b cluster) Start(ctx context.Context, _ memory.Budget) (engine.Engine, error) {
	e, err := b.lake.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (b cluster) PrintRelease(ctx context.Context, release int, _ memory.Budget, query string, to engine.Printer) error {
	return b.lake.PrintRelease(ctx, release, query, to)
}
