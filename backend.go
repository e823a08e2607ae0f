package tieout

import (
	"cmp"
	"context"

	"github.com/tieout/tieout/internal/duck"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/folder"
	"github.com/tieout/tieout/internal/problem"
)

// This file is the one place that knows which engine a project runs on.

func (w *Warehouse) openStore(ctx context.Context) (engine.Store, error) {
	return folder.Open(ctx, w.config.Warehouse)
}

// local returns the warehouse's folder, for a command that works on DuckDB alone.
func (w *Warehouse) local(command string) (*folder.Folder, error) {
	if warehouse, ok := w.store.(*folder.Folder); ok {
		return warehouse, nil
	}
	return nil, problem.New("`" + command + "` works only with the DuckDB engine")
}

func (w *Warehouse) memory() int64 { return cmp.Or(w.config.Memory, duck.DefaultMemory()) }

func (t *turn) startEngine(ctx context.Context) error {
	e, err := duck.Open(ctx, t.store.(*folder.Folder), t.memory())
	if err == nil {
		t.engine = e
	}
	return err
}

func (w *Warehouse) printRelease(ctx context.Context, release int, query string, to Printer) error {
	return duck.PrintRelease(ctx, w.store.(*folder.Folder), release, w.memory(), query, to)
}
