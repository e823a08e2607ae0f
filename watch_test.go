package tieout_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/land"
)

type sourceFunc func() []land.Input

func (f sourceFunc) Inputs(context.Context) ([]land.Input, error) { return f(), nil }

func inputOf(size int64, r io.Reader) land.Input {
	return land.Input{Path: "own", Size: size, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

func TestOwnSourceThatIsCutLandsNothing(t *testing.T) {
	dir := t.TempDir()
	open(t, dir, salesProject())
	for _, in := range []land.Input{
		inputOf(1000, strings.NewReader(sale(1))),
		inputOf(0, io.MultiReader(strings.NewReader(sale(1)), iotest.ErrReader(io.ErrUnexpectedEOF))),
	} {
		w := withOptions(t, dir, tieout.Options{Sources: map[string]tieout.Source{"sales": sourceFunc(func() []land.Input { return []land.Input{in} })}})
		if r, err := w.Build(t.Context()); err == nil || !strings.Contains(err.Error(), "cut short") || len(r.Landed) > 0 {
			t.Errorf("got %v, %v", r.Landed, err)
		}
	}
}

func TestWatchCarriesOnPastAGrowingFileAndARefusal(t *testing.T) {
	dir := t.TempDir()
	open(t, dir, salesProject())
	var size int64
	growing := sourceFunc(func() []land.Input {
		size++
		return []land.Input{inputOf(size, iotest.ErrReader(errors.New("read while it was growing")))}
	})
	w := withOptions(t, dir, tieout.Options{Sources: map[string]tieout.Source{"sales": growing}})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	builds, ended := make(chan error, 100), make(chan error)
	go func() {
		ended <- w.Watch(ctx, tieout.Watching{Every: 5 * time.Millisecond, Settle: 30 * time.Millisecond, Report: func(_ tieout.Result, err error) { builds <- err }})
	}()
	must(t, os.Mkdir(filepath.Join(dir, "data"), 0o755))
	deliver := func(name, text string) error {
		must(t, os.WriteFile(filepath.Join(dir, "arriving"), []byte(text), 0o644))
		must(t, os.Rename(filepath.Join(dir, "arriving"), filepath.Join(dir, name)))
		return <-builds
	}

	must(t, deliver("data/1", sale(1)))
	if _, refused := errors.AsType[tieout.Refusal](deliver("data/2", sale(2)+"{}\n")); !refused {
		t.Error("a bad record was not refused")
	}
	must(t, deliver("models/validated/sales.sql", "/*---\ngrain: [id]\nmax_rejects: 1\n---*/\nselect * from raw.sales"))
	must(t, deliver("data/3", sale(3)))
	stop()
	must(t, <-ended)
	if diff := cmp.Diff([]string{"3.75"}, rowsOf(t, w, "from total")); diff != "" || len(builds) > 0 {
		t.Errorf("%d builds too many; %s", len(builds), diff)
	}
}
