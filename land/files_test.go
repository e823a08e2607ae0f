package land

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/progress"
	"github.com/tieout/tieout/internal/store/folder"
)

// meddler is a meter that changes the file when the first of it has been read.
type meddler struct {
	once   sync.Once
	change func()
}

func (m *meddler) Add(int64) { m.once.Do(m.change) }
func (m *meddler) Done()     {}

func TestAFileThatChangesWhileItIsRead(t *testing.T) {
	const line, lines = `{"id":1}` + "\n", 400_000
	for name, c := range map[string]struct {
		change func(*os.File) error
		lands  bool
	}{
		"appended to": {func(f *os.File) error { _, err := f.WriteAt([]byte(line), lines*int64(len(line))); return err }, true},
		"rewritten":   {func(f *os.File) error { _, err := f.WriteAt([]byte(" "), 0); return err }, false},
		"truncated":   {func(f *os.File) error { return f.Truncate(0) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, dir := t.Context(), t.TempDir()
			source, problems := contracts.ParseSource("sources/s.yaml", []byte("format: jsonl\nfields: {id: integer}"))
			store, err1 := folder.Open(ctx, filepath.Join(dir, "warehouse"))
			unlock, err2 := store.Lock(ctx, false)
			ledger, err3 := ReadLedger(ctx, store)
			file, err4 := os.Create(filepath.Join(dir, "a.jsonl"))
			_, err5 := file.WriteString(strings.Repeat(line, lines))
			inputs, err6 := Disk{Project: dir, Warehouse: store.Path("")}.Match("a.jsonl")
			if err := errors.Join(problems.Err(), err1, err2, err3, err4, err5, err6); err != nil {
				t.Fatal(err)
			}

			var changeErr error
			meter := &meddler{change: func() { changeErr = c.change(file) }}
			_, landErr := Land(ctx, store, ledger, []Delivery{{Source: source, Inputs: inputs}}, unscreened, Options{Progress: func(string, int64) progress.Meter { return meter }})
			stored, err := ReadLedger(ctx, store)
			if err := errors.Join(err, changeErr, file.Close(), unlock()); err != nil {
				t.Fatal(err)
			}
			switch {
			case c.lands && (landErr != nil || len(stored.Batches) != 1 || stored.Batches[0].Records != lines):
				t.Errorf("got %v and %+v, want the file as it was when opened", landErr, stored.Batches)
			case !c.lands && (landErr == nil || !strings.Contains(landErr.Error(), "while it was being read") || len(stored.Batches) > 0):
				t.Errorf("got %v and %+v, want an error and no batch", landErr, stored.Batches)
			}
		})
	}
}

func unscreened(*Ledger, *contracts.Source) (Sieve, error) { return nil, nil }
