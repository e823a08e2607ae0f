package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/record"
)

const (
	// verdictColumn is 0, or the number from 1 of the first condition that holds for the row.
	verdictColumn = "_verdict"
	fateColumn    = "_fate"
)

// Fate is what became of a row that lost to another with the same grain.
type Fate int

// The fates.
const (
	Duplicate  Fate = iota + 1 // equal to a row that landed too
	Superseded                 // another version won under on_conflict
	Conflict                   // differs, and on_conflict does not say which wins
)

var (
	rowColumn      = engine.Column{Name: RowColumn, Type: "BIGINT"}
	fateColumns    = []engine.Column{rowColumn, {Name: fateColumn, Type: "TINYINT"}}
	untypedColumns = []engine.Column{rowColumn, {Name: LineColumn, Type: "BIGINT"}, {Name: "_reason", Type: "VARCHAR"}}
)

// SQL for the two halves of a row's id.
var (
	PositionOf = fmt.Sprintf("(_row %% %d)", record.RowsPerBatch)
	PlaceOf    = fmt.Sprintf("(_row // %d)", record.RowsPerBatch)
)

// Tables turns built tables into SQL. Where a method takes a number of parts to
// skip, it gives only the rows that were added after them.
type Tables struct {
	Engine engine.Engine
	Built  map[string]*Table
	// Candidate holds the published ones.
	Candidate engine.Candidate
}

// Open returns the state's tables for reading. Close them afterwards.
func (s *State) Open(ctx context.Context, e engine.Engine) (*Tables, error) {
	tables := &Tables{Engine: e, Built: s.Tables}
	if s.Candidate == nil {
		return tables, nil
	}
	var err error
	if tables.Candidate, err = e.Candidate(ctx, *s.Candidate); err != nil {
		return nil, err
	}
	return tables, nil
}

// Close lets go of the candidate.
func (ts *Tables) Close() error {
	if ts.Candidate == nil {
		return nil
	}
	return ts.Candidate.Close()
}

// Session starts a session in which these tables, and no others, can be read.
func (ts *Tables) Session(ctx context.Context, tables ...string) (engine.Session, error) {
	session, err := ts.Engine.Session(ctx)
	if err != nil {
		return nil, err
	}
	for _, table := range union(tables) {
		if err := session.Define(ctx, table, ts.Rows(table, 0)); err != nil {
			return nil, errors.Join(fmt.Errorf("open %s: %w", table, err), session.Close())
		}
	}
	return session, nil
}

// Rows returns the query for a table as other models see it.
func (ts *Tables) Rows(table string, skip int) string {
	if IsPublished(table) {
		return "select * from " + ts.Candidate.Table(Short(table))
	}
	t := ts.Built[table]
	return "select " + engine.Idents(engine.Names(t.Columns)) + " from " + ts.accepted(t, ts.scan(t, t.Parts[skip:]))
}

// Earlier returns the query for those keys of a relation that stand among the rows that Rows skips.
func (ts *Tables) Earlier(ctx context.Context, session engine.Session, m *Model, parts int, keys string) (string, error) {
	t, key := ts.Built[m.Name], m.Grain
	columns := engine.Idents(key)
	if t.Source != "" {
		columns = engine.Idents(union(key, []string{RowColumn, verdictColumn}))
	}
	holding, err := engine.Keys(session).Holding(ctx, rowsOf(t.Parts[:parts]), keys, key)
	if err != nil {
		return "", err
	}
	// Few rows have such a key, so finding them first spares the rest a look at their fate.
	met, _, err := session.Stage(ctx, m.SharingGrain("(select "+columns+" from "+ts.Engine.Scan(holding, t.storedColumns())+")", keys))
	return "select " + engine.Idents(key) + " from " + ts.accepted(t, met), err
}

// SourceRows returns the query for the source's carried fields: of every row, or of those that were accepted.
func (ts *Tables) SourceRows(table string, skip int, acceptedOnly bool) string {
	t := ts.Built[table]
	fields := []string{RowColumn}
	for _, field := range t.Carried {
		fields = append(fields, engine.Ident(carriedPrefix+field.Name)+" as "+engine.Ident(field.Name))
	}
	rows := ts.scan(t, t.Parts[skip:])
	if acceptedOnly {
		rows = ts.accepted(t, rows)
	}
	return "select " + strings.Join(fields, ", ") + " from " + rows
}

// Outcomes returns a relation with every row that a source's model gave, its
// _verdict, and its _fate or 0. A row with a verdict is counted under that.
func (ts *Tables) Outcomes(table string, skip int) string {
	t := ts.Built[table]
	if !t.hasFates() {
		return fmt.Sprintf("(select *, 0 as _fate from %s)", ts.scan(t, t.Parts[skip:]))
	}
	return fmt.Sprintf(`(
		select r.*, coalesce(f._fate, 0) as _fate
		from %s as r left join %s as f on f._row = r._row)`, ts.scan(t, t.Parts[skip:]), ts.fates(t))
}

// Untyped returns a relation of the records that did not fit the source's contract: _row, _line and _reason.
func (ts *Tables) Untyped(table string, skip int) string {
	return ts.untyped(ts.Built[table].Parts[skip:])
}

func (ts *Tables) untyped(parts []Part) string {
	var stored []engine.Part
	for _, part := range parts {
		stored = append(stored, present(part.Untyped)...)
	}
	return ts.Engine.Scan(stored, untypedColumns)
}

// accepted adds to a relation of stored rows the WHERE that keeps those that stand.
func (ts *Tables) accepted(t *Table, rows string) string {
	if t.Source != "" {
		rows += " where _verdict = 0"
	}
	if t.hasFates() {
		rows += " and _row not in (select _row from " + ts.fates(t) + ")"
	}
	return rows
}

func (t *Table) hasFates() bool { return t.Fates != nil || t.dropsRepeats() }

// fates returns the rows that lost to another: by their key, or by being the same record in a later file.
func (ts *Tables) fates(t *Table) string {
	byKey := ts.Engine.Scan(present(t.Fates), fateColumns)
	if !t.dropsRepeats() {
		return byKey
	}
	return fmt.Sprintf("(select _row, _fate from %s union all select _row, %d from %s)", byKey, Duplicate, ts.repeats(t))
}

func (ts *Tables) scan(t *Table, parts []Part) string {
	return ts.Engine.Scan(rowsOf(parts), t.storedColumns())
}

func rowsOf(parts []Part) []engine.Part {
	stored := make([]engine.Part, len(parts))
	for i, part := range parts {
		stored[i] = part.Rows
	}
	return stored
}

// storedColumns returns the columns of a table's parts. For a source's model the last is the verdict.
func (t *Table) storedColumns() []engine.Column {
	columns := slices.Clone(t.Columns)
	if t.Source == "" {
		return columns
	}
	for _, field := range t.Carried {
		columns = append(columns, engine.Column{Name: carriedPrefix + field.Name, Type: field.Type})
	}
	return append(columns, engine.Column{Name: verdictColumn, Type: "SMALLINT"})
}
