package models

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
	"github.com/tieout/tieout/internal/table"
)

const (
	// partRecords bounds a part, unless one batch is larger, and so what taking a batch out has to write again.
	partRecords = 2_500_000
	// Parts of under smallPart rows are joined when there are manyParts of them.
	smallPart = 100_000
	manyParts = 32
)

// buildTyped builds a model that reads a source.
func (j *job) buildTyped(ctx context.Context) error {
	t := j.table
	t.Source, t.Carried, t.Conditions = j.Source.Name, j.Carried, j.Conditions
	if j.step.Action != Rebuild {
		if err := j.keepParts(ctx); err != nil {
			return err
		}
	}
	earlier := len(t.Parts)
	batches, err := j.thaw(ctx)
	if err != nil {
		return err
	}
	for len(batches) > 0 {
		n, records := 1, batches[0].Records
		for ; n < len(batches) && records+batches[n].Records <= partRecords; n++ {
			records += batches[n].Records
		}
		part, err := j.typePart(ctx, batches[:n])
		if err != nil {
			return err
		}
		t.Parts, batches = append(t.Parts, part), batches[n:]
	}
	if j.takesDigests(j.Model) && !t.FollowsAll(earlier) {
		t.Mark.Epoch = j.id
	}
	if t.Mark.Epoch == j.id {
		earlier = 0
	}
	if err := j.findRepeats(ctx, earlier); err != nil {
		return err
	}
	return j.settleFates(ctx, earlier)
}

// keepParts takes over the earlier parts, writing again only those that have to change.
func (j *job) keepParts(ctx context.Context) error {
	var groups [][]table.Part
	var small []table.Part
	for _, part := range j.prior.Parts {
		if !slices.ContainsFunc(part.Batches, func(b table.Typed) bool { return !j.step.dropped[b.Key] }) {
			continue
		}
		groups = append(groups, []table.Part{part})
		if part.Rows.Rows < smallPart {
			small = append(small, part)
		}
	}
	if len(small) >= manyParts {
		groups = append(slices.DeleteFunc(groups, func(g []table.Part) bool { return g[0].Rows.Rows < smallPart }), small)
		j.table.Mark.Epoch = j.id
	}
	for _, group := range groups {
		part := group[0]
		if len(group) > 1 || j.step.Action == Rejudge || slices.ContainsFunc(part.Batches, func(b table.Typed) bool { return j.step.dropped[b.Key] }) {
			var err error
			if part, err = j.rewrite(ctx, group); err != nil {
				return err
			}
		}
		j.table.Parts = append(j.table.Parts, part)
	}
	return nil
}

// rewrite makes one part of the rows that are still live in some, and judges them again.
func (j *job) rewrite(ctx context.Context, parts []table.Part) (table.Part, error) {
	var next table.Part
	gone := []string{"0"}
	for _, part := range parts {
		next.Dropped = append(next.Dropped, part.Dropped...)
		for _, b := range part.Batches {
			if j.step.dropped[b.Key] {
				gone = append(gone, strconv.Itoa(b.Place))
			} else {
				next.Batches = append(next.Batches, b)
			}
		}
	}
	live := func(relation string) string {
		return fmt.Sprintf("select * from %s where %s not in (%s)", relation, record.PlaceOf, strings.Join(gone, ", "))
	}
	var err error
	if next.Rows, err = j.storeJudged(ctx, live(j.tables.Stored(j.table, parts))); err != nil {
		return next, err
	}
	if digests := table.DigestsOf(parts); digests != nil {
		if err := j.storeDigestsOf(ctx, &next, live(j.engine.Scan(digests, table.DigestColumns))); err != nil {
			return next, err
		}
	}
	return next, j.storeUntyped(ctx, &next, func(int64) (string, error) { return live(j.tables.UntypedIn(parts)), nil })
}

// typePart types batches, runs the model's query on them, and stores every row with its verdict.
func (j *job) typePart(ctx context.Context, batches []Batch) (part table.Part, err error) {
	scan, records := Scan(ctx, j.Source, batches, j.needsProvenance(), j.meter)
	defer func() { err = errors.Join(err, scan.Close()) }()
	if j.takesDigests(j.Model) {
		scan.KeepDigests()
	}
	feed := &drainable{Feed: scan}
	source, err := j.session.Feed(ctx, feed, records)
	if err != nil {
		return part, err
	}
	query, err := j.overSource(ctx, source)
	if err != nil {
		return part, err
	}
	if part.Rows, err = j.storeJudged(ctx, query); err != nil {
		return part, err
	}
	if err := feed.drain(); err != nil {
		return part, err
	}

	var typed int64
	for i, totals := range scan.Totals() {
		part.Batches = append(part.Batches, table.Typed{Totals: totals, Key: batches[i].key(), Place: batches[i].Place, File: batches[i].Path, Erased: batches[i].Erased})
		typed += totals.Typed
	}
	if j.takesDigests(j.Model) {
		if err := j.storeDigests(ctx, &part, scan, typed); err != nil {
			return part, err
		}
	}
	if typed != part.Rows.Rows {
		if part.Dropped, err = j.findDropped(ctx, batches, part); err != nil {
			return part, err
		}
	}
	return part, j.storeUntyped(ctx, &part, func(rejects int64) (string, error) {
		relation, err := j.session.Feed(ctx, scan.Rejects(), rejects)
		return "select * from " + relation, err
	})
}

func (m *Model) needsProvenance() bool { return m.namesProvenance() || len(m.Carried) > 0 }

// overSource returns the model's query on typed records, with the carried fields beside each row.
func (j *job) overSource(ctx context.Context, source string) (string, error) {
	query := j.SQL
	if len(j.Carried) > 0 {
		// A feed can be read once, and this reads the records twice.
		var err error
		if source, _, err = j.session.Stage(ctx, "select * from "+source); err != nil {
			return "", err
		}
		fields := make([]string, len(j.Carried))
		for i, field := range j.Carried {
			fields[i] = "r." + engine.Ident(field.Name) + " as " + engine.Ident(table.CarriedPrefix+field.Name)
		}
		query = fmt.Sprintf("select m.*, %s from %s as m left join %s as r on r._row = m._row", strings.Join(fields, ", "), engine.Bracket(j.SQL), source)
	}
	return query, j.DefineSource(ctx, j.engine, j.session, source)
}

// DefineSource lets the model's query read a relation of typed records.
func (m *Model) DefineSource(ctx context.Context, e engine.Engine, session engine.Session, records string) error {
	visible := engine.Names(engine.Columns(e, m.Source.Columns()))
	if !m.namesProvenance() {
		visible = visible[:len(visible)-len(record.Provenance)]
	}
	return session.Define(ctx, RawTable(m.Source), "select "+engine.Idents(visible)+" from "+records)
}

// storeJudged stores a query's rows, each with its verdict.
func (j *job) storeJudged(ctx context.Context, query string) (engine.Part, error) {
	columns := j.table.StoredColumns()
	return engine.Keys(j.session).StoreKeyed(ctx, j.judged(query, columns[:len(columns)-1], j.Conditions), columns, j.Grain)
}

func (m *Model) judged(query string, columns []engine.Column, conditions []table.Condition) string {
	return table.Judged(m.Alias(engine.Bracket(query)), columns, conditions)
}

// storeUntyped stores the part's rejected records, if its batches have any.
func (j *job) storeUntyped(ctx context.Context, part *table.Part, query func(rejects int64) (string, error)) error {
	var rejects int64
	for _, b := range part.Batches {
		rejects += b.Records - b.Typed
	}
	if rejects == 0 {
		return nil
	}
	text, err := query(rejects)
	if err != nil {
		return err
	}
	stored, err := j.session.Store(ctx, text, table.UntypedColumns)
	part.Untyped = &stored
	return err
}

// findDropped types the batches again to name some records that the query lost.
func (j *job) findDropped(ctx context.Context, batches []Batch, part table.Part) (rows []int64, err error) {
	scan, records := Scan(ctx, j.Source, batches, false, j.meter)
	defer func() { err = errors.Join(err, scan.Close()) }()
	source, err := j.session.Feed(ctx, scan, records)
	if err != nil {
		return nil, err
	}
	result, err := j.session.Query(ctx, fmt.Sprintf(`
		select _row from %s
		where _row not in (select _row from %s where _row is not null)
		order by _row limit 5`, source, j.tables.Stored(j.table, []table.Part{part})))
	for _, row := range result.Rows {
		rows = append(rows, engine.Int(row[0]))
	}
	return rows, err
}

// drainable is a feed that can be read to its end after the engine has stopped
// early, as it does when a join can give no rows. The control totals must count every record.
type drainable struct {
	column.Feed
	mu      sync.Mutex
	cursors []column.Cursor
}

func (d *drainable) Cursor() column.Cursor {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cursors = append(d.cursors, d.Feed.Cursor())
	return d.cursors[len(d.cursors)-1]
}

func (d *drainable) drain() error {
	if len(d.cursors) == 0 {
		d.Cursor()
	}
	for _, cursor := range d.cursors {
		var err error
		for err == nil {
			_, err = cursor.Next()
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}
