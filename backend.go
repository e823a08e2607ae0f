package tieout

import (
	"context"

	"github.com/tieout/tieout/internal/engine/duck"
	"github.com/tieout/tieout/internal/engine/trino"
	"github.com/tieout/tieout/internal/kit/config"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/internal/store/folder"
)

// This file is the one place that knows which engine a project runs on.

func (w *Warehouse) openStore(ctx context.Context) (store.Store, error) {
	if w.config.EngineName != "trino" {
		return folder.Open(ctx, w.config.Warehouse)
	}
	if w.config.Trino.URL == nil {
		return nil, Problems{{Position: problem.Position{File: config.File}, Message: "`engine: trino` needs the key `trino`, with `url`, `location` and `schema`"}}
	}
	return trino.Open(ctx, w.config.Trino)
}

// local returns the warehouse's folder, for a command that works on DuckDB alone.
func (w *Warehouse) local(command string) (*folder.Folder, error) {
	if warehouse, ok := w.store.(*folder.Folder); ok {
		return warehouse, nil
	}
	return nil, problem.New("`" + command + "` works only with the DuckDB engine")
}

func (w *Warehouse) memory() memory.Budget { return memory.For(w.config.Memory) }

// LimitProcess holds the Go side of this process to the project's memory budget, as DuckDB
// always is. It lowers GOMAXPROCS and Go's memory limit, which belong to the whole program.
func (w *Warehouse) LimitProcess() { w.memory().LimitProcess() }

func (t *turn) startEngine(ctx context.Context) error {
	if cluster, ok := t.store.(*trino.Store); ok {
		e, err := cluster.Connect(ctx)
		if err == nil {
			t.engine = e
		}
		return err
	}
	e, err := duck.Open(ctx, t.store.(*folder.Folder), t.memory())
	if err == nil {
		t.engine = e
	}
	return err
}

func (w *Warehouse) printRelease(ctx context.Context, release int, query string, to Printer) error {
	if cluster, ok := w.store.(*trino.Store); ok {
		return cluster.PrintRelease(ctx, release, query, to)
	}
	return duck.PrintRelease(ctx, w.store.(*folder.Folder), release, w.memory(), w.config.Zone.String(), query, to)
}
