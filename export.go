package tieout

import (
	"context"
	"errors"
	"slices"

	"github.com/tieout/tieout/internal/config"
	"github.com/tieout/tieout/internal/export"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/publish"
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
	err = w.withSnapshot(ctx, release, func(s *Snapshot) error {
		for _, name := range e.Tables {
			if _, err := s.Table(name); err != nil {
				return err
			}
		}
		tables := export.Pick(s, e.Tables)
		if err := w.checkExport(e, export.Names(tables)); err != nil {
			return problem.New(err.Error())
		}
		others, err := export.To(w.dir, e).Write(ctx, s, tables, nil)
		if err != nil {
			return err
		}
		done = Exported{Release: s.Release, Tables: []Table{}, Lingering: without(others, export.Names(s.Tables))}
		for _, t := range tables {
			done.Tables = append(done.Tables, Table{t.Name, t.Rows})
		}
		return nil
	})
	return done, err
}

func (w *Warehouse) withSnapshot(ctx context.Context, release int, do func(*Snapshot) error) error {
	warehouse, err := w.local("export")
	if err != nil {
		return err
	}
	h, err := publish.ReadHistory(ctx, w.store)
	if err != nil {
		return err
	}
	if release, err = h.Readable(ctx, w.store, release); err != nil {
		return err
	}
	s, err := export.Take(ctx, warehouse, release, w.memory())
	if err != nil {
		return err
	}
	return errors.Join(do(s), export.Close(s))
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
