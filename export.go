package tieout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tieout/tieout/internal/engine/backend"
	"github.com/tieout/tieout/internal/jobs/deliver/export"
	"github.com/tieout/tieout/internal/kit/config"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/kit/problem"
)

type (
	// Export is a copy of a release's tables, in files or in Postgres.
	Export = config.Export
	// ExportFormat is parquet, csv, json, jsonl or postgres.
	ExportFormat = config.Format
	// Snapshot is a release that is being exported: its Release, its Tables, and Read for their rows.
	Snapshot = export.Snapshot
	// SnapshotTable is one of its tables.
	SnapshotTable = export.Table
)

// Exporter sends releases to a place that tieout does not know.
type Exporter interface {
	// Export replaces what is there with the snapshot, which is valid until it returns.
	// It is called until it has succeeded, so it may get a release twice, and after a rollback an older one.
	// When readers' release is withdrawn and there is no other, it gets release 0, whose tables have no rows.
	Export(context.Context, *Snapshot) error
}

// Exported is what an export wrote.
type Exported struct {
	Release int     `json:"release"`
	Tables  []Table `json:"tables"`
	// Lingering names the tables there that the release does not have.
	Lingering []string `json:"lingering,omitempty"`
}

// Export copies a release, or for 0 the current one, once. It takes no lock and removes nothing.
func (w *Warehouse) Export(ctx context.Context, e Export, release int) (done Exported, err error) {
	if err := w.config.CheckExport(w.dir, e); err != nil {
		return done, problem.New(err.Error())
	}
	from, err := w.origin(e, 1)
	if err != nil {
		return done, err
	}
	if err := w.checkUnfollowed(ctx, e, release); err != nil {
		return done, err
	}
	s, err := w.snapshot(ctx, from, release)
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, export.Close(s)) }()
	for _, name := range e.Tables {
		if _, err := s.Table(name); err != nil {
			return done, err
		}
	}
	tables := export.Pick(s, e.Tables)
	if err := w.checkExport(e, export.Names(tables)); err != nil {
		return done, problem.New(err.Error())
	}
	others, err := export.To(w.dir, e).Write(ctx, s, tables, nil)
	if err != nil {
		return done, err
	}
	done = Exported{Release: s.Release, Tables: []Table{}, Lingering: without(others, export.Names(s.Tables))}
	for _, t := range tables {
		done.Tables = append(done.Tables, Table{t.Name, t.Rows})
	}
	return done, nil
}

// snapshot opens a release, or for 0 the current one.
func (w *Warehouse) snapshot(ctx context.Context, from export.Origin, release int) (s *Snapshot, err error) {
	err = w.openRelease(ctx, release, func(number int) (err error) {
		s, err = from.Take(ctx, number)
		return err
	})
	return s, err
}

// origin is for one of so many exports that run side by side.
func (w *Warehouse) origin(e Export, among int) (export.Origin, error) {
	releases, err := backend.Need[backend.Releases](w.backend, "export")
	from := export.Origin{Warehouse: w.store, Releases: releases, Memory: memory.Among(among, w.config.Memory)}
	if e.To != "" && e.Format != config.Postgres {
		from.Folder = e.Folder(w.dir)
	}
	return from, err
}

// checkUnfollowed refuses to put an earlier release where `status` would go on saying that the current one is.
func (w *Warehouse) checkUnfollowed(ctx context.Context, e Export, release int) error {
	place := export.To(w.dir, e).Place()
	followed := slices.ContainsFunc(w.config.Exports, func(other Export) bool {
		return other.Format == e.Format && export.To(w.dir, other).Place() == place
	})
	if !followed || release == 0 {
		return nil
	}
	current, err := w.store.Current(ctx)
	if err == nil && release != current {
		return problem.New(fmt.Sprintf("%s follows the current release, by `exports` in %s; export release %d to another place", e, config.File, release))
	}
	return err
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
