package duck

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/record/column"
)

const feedFunction = "tieout_feed"

// feeds serves Go's rows to DuckDB through one table function. Its argument is a
// random token, so no SQL can read a feed that it was not given.
type feeds struct{ byToken sync.Map }

// feed is a [duckdb.ParallelChunkTableSource].
type feed struct {
	token   string
	rows    column.Feed
	defs    []column.Def
	infos   []duckdb.ColumnInfo
	size    int64
	read    *atomic.Bool
	failure atomic.Pointer[error]
}

func (fs *feeds) register(conn *sql.Conn) error {
	text, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err != nil {
		return err
	}
	return duckdb.RegisterTableUDF(conn, feedFunction, duckdb.ParallelChunkTableFunction{
		Config: duckdb.TableFunctionConfig{Arguments: []duckdb.TypeInfo{text}},
		BindArguments: func(_ map[string]any, args ...any) (duckdb.ParallelChunkTableSource, error) {
			if f, ok := fs.byToken.Load(args[0]); ok {
				return f.(*feed), nil
			}
			return nil, errors.New("no such feed")
		},
	})
}

func (fs *feeds) remove(f *feed) { fs.byToken.Delete(f.token) }

func (s *session) Feed(_ context.Context, rows column.Feed, size int64) (string, error) {
	f := &feed{token: rand.Text(), rows: rows, defs: rows.Columns(), size: size, read: &s.metGo}
	for _, def := range f.defs {
		info, err := typeInfo(def.Type)
		if err != nil {
			return "", fmt.Errorf("field %s: %w", def.Name, err)
		}
		f.infos = append(f.infos, duckdb.ColumnInfo{Name: def.Name, T: info})
	}
	s.engine.feeds.byToken.Store(f.token, f)
	s.feeds = append(s.feeds, f)
	// The casts only turn text into JSON, which the driver has no type for.
	return fmt.Sprintf("(select %s from %s(%s))",
		engine.Casts(engine.Columns(s.engine, f.defs)), feedFunction, engine.Literal(f.token)), nil
}

func (f *feed) ColumnInfos() []duckdb.ColumnInfo { return f.infos }

func (f *feed) Cardinality() *duckdb.CardinalityInfo {
	return &duckdb.CardinalityInfo{Cardinality: uint(f.size)}
}

func (f *feed) Init() duckdb.ParallelTableSourceInfo {
	return duckdb.ParallelTableSourceInfo{MaxThreads: runtime.GOMAXPROCS(0)}
}

func (f *feed) NewLocalState() any {
	f.read.Store(true)
	return f.rows.Cursor()
}

func (f *feed) FillChunk(state any, out duckdb.DataChunk) error {
	chunk, err := state.(column.Cursor).Next()
	if errors.Is(err, io.EOF) {
		return out.SetSize(0)
	}
	if err != nil {
		f.failure.CompareAndSwap(nil, &err)
		return err
	}
	for i, def := range f.defs {
		// The query does not use the columns that have no vector.
		if vector, err := out.GetVector(i); err == nil {
			fill(handle(vector), def.Type, &chunk.Vectors[i], chunk.Rows)
		}
	}
	return out.SetSize(chunk.Rows)
}
