// Package tieout turns event files into published tables, and proves that
// nothing was lost, doubled or rounded on the way.
//
//	files ──Land──▶ raw ──Run──▶ validated ──Run──▶ candidate ──Reconcile──▶ Publish ──▶ readers
//
// Each call reads the project afresh and holds the warehouse's lock no longer than it runs.
package tieout

import (
	"context"

	"github.com/tieout/tieout/internal/jobs/site"
)

// Warehouse is a project and the warehouse that it builds.
type Warehouse struct{ site *site.Site }

// Open returns the warehouse of the project in dir. It writes nothing, and there is nothing to close.
func Open(ctx context.Context, dir string, o Options) (*Warehouse, error) {
	s, err := site.Open(ctx, dir, o)
	if err != nil {
		return nil, err
	}
	return &Warehouse{s}, nil
}

// LimitProcess holds the Go side of this process to the project's memory budget, as DuckDB
// always is. It lowers GOMAXPROCS and Go's memory limit, which belong to the whole program.
func (w *Warehouse) LimitProcess() {
	w.site.LimitProcess()
}
