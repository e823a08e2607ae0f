package tieout_test

import (
	"context"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout"
)

// pruning is an exporter that has the release in its hands replaced and pruned before it reads.
type pruning struct {
	prune func() error
	rows  lines
}

func (p *pruning) Export(ctx context.Context, s *tieout.Snapshot) error {
	if s.Release == 1 {
		if err := p.prune(); err != nil {
			return err
		}
	}
	return s.Read(ctx, "total", &p.rows)
}

// Fault 106.
func TestAnExportKeepsItsRelease(t *testing.T) {
	dir, files := t.TempDir(), salesProject()
	files["tieout.yaml"], files["data/1"] = "keep_releases: 1", sale(1)
	build(t, open(t, dir, files))
	writer := open(t, dir, map[string]string{"data/2": sale(2)})
	exporter := &pruning{prune: func() error {
		_, err := writer.Build(t.Context())
		return err
	}}
	w, err := tieout.Open(t.Context(), dir, tieout.Options{Exporters: map[string]tieout.Exporter{"slow": exporter}})
	must(t, err)
	_, err = w.UpdateExports(t.Context())
	must(t, err)
	if got := fmt.Sprint(exporter.rows); got != "[1.25 2.50]" {
		t.Errorf("the exporter read %s", got)
	}
}

// Fault 106: no reader fails because a build prunes the release that it was about to open.
func TestReadersOutliveAPrune(t *testing.T) {
	dir, files := t.TempDir(), salesProject()
	files["tieout.yaml"], files["data/0"] = "keep_releases: 1", sale(0)
	w := open(t, dir, files)
	build(t, w)
	follower := open(t, dir, map[string]string{"tieout.yaml": "keep_releases: 1\nexports: [{format: csv, to: followed}]"})

	building, stop := context.WithCancel(t.Context())
	defer stop()
	var readers errgroup.Group
	for _, read := range []func(context.Context) error{
		func(ctx context.Context) error { return w.Query(ctx, tieout.Query{SQL: "from total"}, new(lines)) },
		func(ctx context.Context) error {
			_, err := w.Export(ctx, tieout.Export{Format: "csv", To: "out"}, 0)
			return err
		},
		func(ctx context.Context) error {
			_, err := w.DiffReleases(ctx, 0, 0, tieout.DiffOptions{})
			return err
		},
		func(ctx context.Context) error {
			_, err := follower.UpdateExports(ctx)
			return err
		},
	} {
		readers.Go(func() (err error) {
			for err == nil && building.Err() == nil {
				err = read(t.Context())
			}
			return err
		})
	}
	for id := 1; id <= 12; id++ {
		open(t, dir, map[string]string{fmt.Sprint("data/", id): sale(id)})
		build(t, w)
	}
	stop()
	must(t, readers.Wait())
}
