package trino

import (
	"context"
	"crypto/rand"
	"errors"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/trino/dialect"
	"github.com/tieout/tieout/internal/record/column"
	"github.com/tieout/tieout/internal/store"
)

// Engine is an [engine.Engine] on Trino.
type Engine struct {
	store   *Store
	dialect *dialect.Dialect
	// partTables has a *partTable for each table's folder.
	partTables sync.Map
	// now is the instant that SQL is told, or nil.
	now atomic.Pointer[time.Time]
}

func (s *Store) newEngine() *Engine { return &Engine{store: s, dialect: dialect.New(s.server)} }

// Dialect implements [engine.Engine].
func (e *Engine) Dialect() engine.Dialect { return e.dialect }

// TypeOf implements [engine.Engine].
func (*Engine) TypeOf(t column.Type) string { return dialect.TypeOf(t) }

// Close implements [engine.Engine].
func (*Engine) Close() error { return nil }

// Intact implements [engine.Engine].
func (e *Engine) Intact(ctx context.Context, part engine.Part) (bool, error) {
	if table, id := place(part); id != "" {
		return e.partTable(table).intact(ctx, part)
	}
	return e.store.intact(ctx, part)
}

// Sweep implements [engine.Engine]. The tables of releases stay.
func (e *Engine) Sweep(ctx context.Context, keep []engine.Part) error {
	kept, partTables := make(map[string]bool, len(keep)), map[string]bool{}
	for _, part := range keep {
		kept[part.Name] = true
		if table, id := place(part); id != "" {
			partTables[table] = true
		}
	}
	defer e.partTables.Clear()
	for table := range partTables {
		if err := e.partTable(table).sweep(ctx, kept); err != nil {
			return err
		}
	}
	candidates, err := e.store.List(ctx, candidateFolder)
	for _, name := range candidates {
		if file := path.Join(candidateFolder, name); !kept[file] {
			err = errors.Join(err, e.store.Remove(ctx, file))
		}
	}
	if err != nil {
		return err
	}
	return e.store.collect(ctx, func(table string) bool { return partTables[table] })
}

// candidate is a manifest that may still be added to.
type candidate struct {
	store  *Store
	mu     sync.Mutex
	tables manifest
}

// Candidate implements [engine.Engine].
func (e *Engine) Candidate(ctx context.Context, sealed engine.Part) (engine.Candidate, error) {
	return e.Draft(ctx, &sealed)
}

// Release implements [engine.Engine].
func (e *Engine) Release(ctx context.Context, number int) (engine.Candidate, error) {
	return e.Candidate(ctx, engine.Part{Name: heldFile(number)})
}

// Draft implements [engine.Engine]. A copy shares the tables until they are replaced.
func (e *Engine) Draft(ctx context.Context, from *engine.Part) (_ engine.Draft, err error) {
	c := &candidate{store: e.store, tables: manifest{}}
	if from != nil {
		c.tables, err = e.store.manifest(ctx, from.Name)
	}
	return c, err
}

func (c *candidate) Table(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if table, ok := c.tables[name]; ok {
		return c.store.table(table.Part)
	}
	return c.store.table(engine.Part{Name: name})
}

func (c *candidate) Put(ctx context.Context, in engine.Session, name, query string, columns []engine.Column) (int64, error) {
	part, err := c.store.keep(ctx, in.(*session).bind(query), columns)
	if err != nil {
		return 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tables[name] = published{part, columns}
	return part.Rows, nil
}

// Append writes a new table, since a release may share the one that is there.
func (c *candidate) Append(ctx context.Context, in engine.Session, name, query string, columns []engine.Column) (int64, error) {
	both := "select * from " + c.Table(name) + " union all " + query
	c.mu.Lock()
	before := c.tables[name].Part.Rows
	c.mu.Unlock()
	rows, err := c.Put(ctx, in, name, both, columns)
	return rows - before, err
}

func (c *candidate) Seal(ctx context.Context) (engine.Part, error) {
	part := engine.Part{Name: path.Join(candidateFolder, strings.ToLower(rand.Text())+".json"), SHA256: c.tables.digest()}
	return part, store.Save(ctx, c.store, part.Name, c.tables)
}

func (*candidate) Close() error { return nil }

// PrintRelease runs a user's query, which can read that release's tables and no others.
func (s *Store) PrintRelease(ctx context.Context, release int, query string, to engine.Printer) error {
	if err := dialect.ProveDecimals(ctx, s.server); err != nil {
		return err
	}
	tables, err := s.manifest(ctx, heldFile(release))
	if err != nil {
		return err
	}
	reader := &session{engine: s.newEngine(), store: s, tables: dialect.Tables{}}
	for name, table := range tables {
		rows := "select " + engine.Idents(engine.Names(table.Columns)) + " from " + s.table(table.Part)
		reader.tables["published."+name], reader.tables["main."+name] = rows, rows
	}
	return reader.Print(ctx, query, to)
}
