package duck

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/store/folder"
)

func TestHoldingNamesJustThePartsWithTheKey(t *testing.T) {
	ctx := t.Context()
	store, err1 := folder.Open(ctx, t.TempDir())
	unlock, err2 := store.Lock(ctx, false)
	e, err3 := Open(ctx, store, memory.For(0))
	session, err4 := e.Session(ctx)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(session.Close(), e.Close(), unlock()) })

	// A key must hash the same before it is stored and after.
	key, index := []string{"k", "gap"}, engine.Keys(session)
	columns := []engine.Column{{Name: "k", Type: "VARCHAR"}, {Name: "gap", Type: "INTERVAL"}, {Name: "n", Type: "HUGEINT"}}
	parts := make([]engine.Part, 3)
	for i := range parts {
		var err error
		parts[i], err = index.StoreKeyed(ctx, fmt.Sprintf(
			"select 'Key %d.' || range as k, to_hours(-range) as gap, range::hugeint as n from range(50000)", i), columns, key)
		if err != nil {
			t.Fatal(err)
		}
	}
	got, err := index.Holding(ctx, parts, "(select * from "+e.Scan(parts[1:2], columns)+" where n = 49999)", key)
	if diff := cmp.Diff(parts[1:2], got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
