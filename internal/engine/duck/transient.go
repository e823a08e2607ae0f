package duck

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// transient keeps parts and the candidate as tables in a catalog of its own.
type transient struct {
	*Engine
	catalog string
}

// Transient returns an engine for one build from nothing, which shares e's DuckDB
// and macros and writes no file. Closing it drops what was built and leaves e open.
func (e *Engine) Transient(ctx context.Context) (engine.Engine, error) {
	t := &transient{e, e.newName("transient")}
	_, err := e.db.ExecContext(ctx, "attach ':memory:' as "+t.catalog)
	return t, plain(ctx, err)
}

func (t *transient) Close() error {
	_, err := t.db.ExecContext(context.Background(), "detach "+t.catalog)
	return err
}

func (t *transient) table(name string) string { return t.catalog + ".main." + engine.Ident(name) }

func (t *transient) Scan(parts []engine.Part, columns []engine.Column) string {
	if len(parts) == 0 {
		return t.Engine.Scan(nil, columns)
	}
	tables := make([]string, len(parts))
	for i, part := range parts {
		tables[i] = "from " + t.table(part.Name)
	}
	return "(" + strings.Join(tables, " union all ") + ")"
}

func (t *transient) Intact(context.Context, engine.Part) (bool, error) { return true, nil }

func (t *transient) Candidate(context.Context, engine.Part) (engine.Candidate, error) {
	return transientDraft{t}, nil
}

func (t *transient) Draft(_ context.Context, from *engine.Part) (engine.Draft, error) {
	if from != nil {
		return nil, errors.New("a transient engine builds only once")
	}
	return transientDraft{t}, nil
}

type transientDraft struct{ of *transient }

func (d transientDraft) Table(name string) string { return d.of.table("published." + name) }

func (d transientDraft) Put(ctx context.Context, session engine.Session, name, query string, _ []engine.Column) (int64, error) {
	return replaceTable(ctx, session, d.Table(name), query)
}

func (d transientDraft) Append(ctx context.Context, session engine.Session, name, query string, _ []engine.Column) (int64, error) {
	return session.(executor).Exec(ctx, "insert into "+d.Table(name)+" "+query)
}

func (d transientDraft) Seal(context.Context) (engine.Part, error) {
	return engine.Part{Name: d.of.catalog}, nil
}

func (d transientDraft) Close() error { return nil }

func (t *transient) Session(ctx context.Context) (engine.Session, error) {
	s, err := t.Engine.Session(ctx)
	if err != nil {
		return nil, err
	}
	return transientSession{s, s.(executor), t}, nil
}

type transientSession struct {
	engine.Session
	executor
	of *transient
}

func (s transientSession) Store(ctx context.Context, query string, columns []engine.Column) (part engine.Part, err error) {
	part.Name = s.of.newName("part")
	part.Rows, err = s.Exec(ctx, fmt.Sprintf("create table %s as select %s from %s", s.of.table(part.Name), engine.Casts(columns), engine.Bracket(query)))
	return part, err
}
