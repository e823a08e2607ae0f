package models

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/progress"
	"github.com/tieout/tieout/internal/record"
)

// An erased record may have been the void, or the newest version, of someone else's key. Its
// [contracts.Version] stays with its batch and goes on competing, so that an erasure revives nothing.

//go:embed erased.sql
var erasedSQL string

var erasedTemplate = template.Must(template.New("erased").Parse(erasedSQL))

// Displaces reports whether one of the model's records can keep another from being published.
func (m *Model) Displaces() bool {
	picks := m.Contract.OnConflict.Policy != contracts.Refuse
	return m.Source != nil && m.hasKey() && (picks || len(m.Contract.Filters) > 0)
}

// ErasedVersions returns those of a batch's records that could displace another. The batch must open as the records that
// were taken out of it. Lookups are read from tables, and have no rows where those are not built.
func (p *Project) ErasedVersions(ctx context.Context, tables *Tables, m *Model, taken Batch, salt string) (_ []record.Version, err error) {
	session, err := tables.Engine.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	for _, name := range m.inputs() {
		input := p.Model(name)
		rows := "select * from " + engine.NoRows(input.Columns)
		if t := tables.Built[name]; t != nil && slices.Equal(t.Columns, input.Columns) {
			rows = tables.Rows(name, 0)
		}
		if err := session.Define(ctx, name, rows); err != nil {
			return nil, err
		}
	}
	scan, _ := Scan(ctx, m.Source, []Batch{taken}, true, progress.Silent{})
	defer func() { err = errors.Join(err, scan.Close()) }()
	feed, err := session.Feed(ctx, scan, taken.Erased.Records)
	if err != nil {
		return nil, err
	}
	if err := m.defineSource(ctx, tables.Engine, session, feed); err != nil {
		return nil, err
	}
	// What a record refers to may have been erased with it.
	conditions := slices.DeleteFunc(slices.Clone(m.Conditions), func(c Condition) bool { return c.Kind == Reference })
	versions, err := m.versions(ctx, session, m.judged(m.SQL, m.Columns, conditions), salt)
	return versions[taken.Place], err
}

// versions returns, by the place of their batch, those of a query's judged rows that could displace another.
func (m *Model) versions(ctx context.Context, session engine.Session, rows, salt string) (map[int][]record.Version, error) {
	competes := m.competes()
	if m.Contract.OnConflict.Policy == contracts.Refuse {
		competes += fmt.Sprintf(" and _verdict between 1 and %d", len(m.Contract.Filters))
	}
	whole := "''"
	if m.ComparesRecords() {
		ofDelivery := func(name string) bool { return name == RowColumn || slices.Contains(provenance, name) }
		whole = m.digestOf(salt, slices.DeleteFunc(engine.Names(m.Columns), ofDelivery))
	}
	values := []string{PlaceOf, PositionOf, m.digestOf(salt, m.Grain), whole}
	for _, name := range m.ranks() {
		values = append(values, engine.Ident(name))
	}
	result, err := session.Query(ctx, fmt.Sprintf("select %s from (%s) where %s order by _row", strings.Join(values, ", "), rows, competes))
	byPlace := map[int][]record.Version{}
	for _, row := range result.Rows {
		version := record.Version{Position: engine.Int(row[1]), Key: row[2].String, Row: row[3].String, Order: map[string]*string{}}
		for i, name := range m.ranks() {
			version.Order[name] = nil
			if value := row[4+i]; value.Valid {
				version.Order[name] = &value.String
			}
		}
		place := int(engine.Int(row[0]))
		byPlace[place] = append(byPlace[place], version)
	}
	return byPlace, err
}

// ranks returns the columns that order versions, but for the row's id, which follows from its position.
func (m *Model) ranks() []string {
	return slices.DeleteFunc(slices.Clone(m.latest), func(name string) bool { return name == RowColumn })
}

// digestOf is the SQL for a salted digest of the names and values of some columns.
func (m *Model) digestOf(salt string, columns []string) string {
	texts := []string{engine.Literal(salt)}
	for _, name := range union(columns) {
		value := "cast(" + engine.Ident(name) + " as varchar)"
		if column, _ := engine.Find(m.Columns, name); column.Type == "TIMESTAMP WITH TIME ZONE" {
			// Its text would depend on the project's time zone.
			value = "cast(epoch_us(" + engine.Ident(name) + ") as varchar)"
		}
		texts = append(texts, engine.Literal(" "+strings.ToLower(name)+" "), "length("+value+")", "':'", value)
	}
	return fmt.Sprintf("left(sha256(concat(%s)), %d)", strings.Join(texts, ", "), markDigits)
}

// erasedVersion is a version as the engine is given it.
type erasedVersion struct {
	Row int64  `json:"_row"`
	Key string `json:"_key"`
	// Ranks follows [Model.ranks]. It is nil if the model did not rank by those columns when the record was erased.
	Ranks []*string `json:"_ranks"`
}

// erasedIn returns the versions that were erased from the batches of some parts.
// Under `overlap: once`, one that stands n times in a file counts only beyond the times that it stood in an earlier one.
func (j *job) erasedIn(parts []Part) (erased []erasedVersion) {
	earlier := map[string]int{}
	for _, b := range (&Table{Parts: parts}).Batches() {
		times := map[string]int{}
		for _, v := range j.versionsIn(b) {
			times[v.Row]++
			if j.Source.Overlap == contracts.Once && v.Row != "" && times[v.Row] <= earlier[v.Row] {
				continue
			}
			erased = append(erased, erasedVersion{int64(b.Place)*record.RowsPerBatch + v.Position, v.Key, v.Ranks(j.ranks())})
		}
		for row, n := range times {
			earlier[row] = max(earlier[row], n)
		}
	}
	return erased
}

// versionsIn returns the model's versions in a batch. A model that has left the project may be this one under its old name.
func (j *job) versionsIn(b Typed) (versions []record.Version) {
	for _, name := range slices.Sorted(maps.Keys(b.Erased.Versions)) {
		if name == j.Name || j.Project.Model(name) == nil {
			versions = append(versions, b.Erased.Versions[name]...)
		}
	}
	return versions
}

// withErased adds to a query for fates those of the competing rows that lose to an erased version.
func (j *job) withErased(fates, competing string, erased []erasedVersion) (string, error) {
	text, err := json.Marshal(erased)
	if err != nil {
		return "", err
	}
	q := struct {
		Erased, Rows, Key, Beaten, Fates string
		Latest                           []string
		Fate, Duplicate                  Fate
	}{Rows: competing, Key: j.digestOf(j.Batches[j.Source.Name][0].salt, j.Grain), Fates: fates, Fate: Superseded, Duplicate: Duplicate}
	values := []string{"_row", "_key", "_ranks is null as _unranked"}
	for i, name := range j.ranks() {
		column, _ := engine.Find(j.Columns, name)
		values = append(values, fmt.Sprintf("try_cast(_ranks[%d] as %s) as %s", i+1, column.Type, engine.Ident(name)))
		q.Latest = append(q.Latest, engine.Ident(name))
	}
	q.Erased = fmt.Sprintf(`select %s from (select unnest(from_json(%s, '[{"_row": "bigint", "_key": "varchar", "_ranks": "varchar[]"}]'), max_depth := 2))`,
		strings.Join(values, ", "), engine.Literal(string(text)))

	switch j.Contract.OnConflict.Policy {
	case contracts.Refuse:
		q.Beaten, q.Fate = "_verdict = 0 and bool_or(_erased) over versions", Conflict
	case contracts.First:
		q.Beaten = "_row > min(_row) filter (_erased) over versions"
	case contracts.Last:
		q.Beaten = "_row < max(_row) filter (_erased) over versions"
	case contracts.Latest:
		q.Beaten = fmt.Sprintf("first_value(_erased) over (versions order by %s, _row) or _row < max(_row) filter (_unranked) over versions", j.newestFirst())
	}
	var query strings.Builder
	err = erasedTemplate.Execute(&query, q)
	return query.String(), err
}
