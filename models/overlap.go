package models

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/scan"
)

var (
	digestKey     = []string{"_high", "_low"}
	digestColumns = []engine.Column{rowColumn, {Name: "_high", Type: "BIGINT"}, {Name: "_low", Type: "BIGINT"}}
	repeatColumns = []engine.Column{rowColumn, {Name: "_first", Type: "BIGINT"}}
)

// ComparesRecords reports whether m has to find the records that an earlier file had too. Where its rows
// and their order depend on nothing but the records' values, such records are duplicates by their key anyway.
func (m *Model) ComparesRecords() bool {
	return m.feelsOverlap() && m.Source.Overlap != contracts.Each
}

func (m *Model) feelsOverlap() bool {
	if m.Source == nil || m.Source.Snapshot {
		return false
	}
	byOrder := m.Contract.OnConflict.Policy == contracts.Last || slices.Contains(m.latest, RowColumn)
	return !m.hasKey() || byOrder || m.namesProvenance()
}

// takesDigests reports whether m needs the digests of its records. One file alone repeats
// no other, and can be read again when the next comes, unless retention has taken it by then.
func (b Build) takesDigests(m *Model) bool {
	return m.ComparesRecords() && (len(b.Batches[m.Source.Name]) > 1 || m.Source.Retention > 0)
}

// retypeUndigested adds to a step the batches that were typed when their digests were not needed.
func (b Build) retypeUndigested(m *Model, prior *Table, step *Step) {
	if !b.takesDigests(m) {
		return
	}
	lacking := map[string]bool{}
	for _, typed := range prior.Batches() {
		lacking[typed.Key] = !typed.Digested
	}
	for _, batch := range b.Batches[m.Source.Name] {
		if key := batch.key(); lacking[key] && !batch.Gone() {
			step.added, step.dropped[key] = append(step.added, batch), true
		}
	}
}

// Uncompared returns the batches whose records cannot be compared with those of the others.
func (t *Table) Uncompared() (numbers []int) {
	batches := t.Batches()
	for _, typed := range batches {
		if !typed.Digested && typed.Typed > 0 && len(batches) > 1 {
			numbers = append(numbers, typed.Batch)
		}
	}
	return numbers
}

// storeDigests stores the digests that a drained scan has taken of a part's records.
func (j *job) storeDigests(ctx context.Context, part *Part, scan *scan.Scan, records int64) error {
	feed, err := j.session.Feed(ctx, scan.Digests(), records)
	if err != nil {
		return err
	}
	for i := range part.Batches {
		part.Batches[i].Digested = true
	}
	return j.storeDigestsOf(ctx, part, "select * from "+feed)
}

func (j *job) storeDigestsOf(ctx context.Context, part *Part, query string) error {
	stored, err := engine.Keys(j.session).StoreKeyed(ctx, query, digestColumns, digestKey)
	part.Digests = &stored
	return err
}

func digestsOf(parts []Part) (stored []engine.Part) {
	for _, part := range parts {
		stored = append(stored, present(part.Digests)...)
	}
	return stored
}

// followsAll reports whether all batches after the first earlier parts come later in landing order, and so change nothing that was repeated.
func (t *Table) followsAll(earlier int) bool {
	before, after := (&Table{Parts: t.Parts[:earlier]}).Batches(), (&Table{Parts: t.Parts[earlier:]}).Batches()
	return len(before) == 0 || len(after) == 0 || before[len(before)-1].Place < after[0].Place
}

// repeatsQuery pairs the nth of some equal records in a file with the nth in the first file that has so many.
const repeatsQuery = `
	select _row, _first from (
		select _row, min(_row) over (partition by _high, _low, _nth) as _first from (
			select _row, _high, _low, row_number() over (partition by _high, _low, {place} order by _row) as _nth from {contested}
		) as numbered
	) as paired
	where _row <> _first and {place} not in ({distinct}) and {place} >= {from}`

// findRepeats lists the records that an earlier file had. Those of the first earlier parts are listed already.
func (j *job) findRepeats(ctx context.Context, earlier int) error {
	t := j.table
	if !j.takesDigests(j.Model) {
		return nil
	}
	t.Once = j.Source.Overlap == contracts.Once
	if earlier > 0 {
		t.Repeats = j.prior.Repeats
	}
	added := (&Table{Parts: t.Parts[earlier:]}).Batches()
	if len(digestsOf(t.Parts[earlier:])) == 0 {
		return nil
	}
	contested, _, err := j.contested(ctx, digestsOf(t.Parts[:earlier]), digestsOf(t.Parts[earlier:]), keyed{
		rows:    func(parts []engine.Part) string { return "(select * from " + j.engine.Scan(parts, digestColumns) + ")" },
		key:     digestKey,
		sharing: func(relation, other string) string { return engine.Among(relation, other, digestKey) },
	})
	if contested == "" || err != nil {
		return err
	}
	distinct := []string{"0"}
	for _, b := range j.Batches[j.Source.Name] {
		if b.Distinct() {
			distinct = append(distinct, strconv.Itoa(b.Place))
		}
	}
	found, repeats, err := j.session.Stage(ctx, strings.NewReplacer(
		"{place}", PlaceOf, "{contested}", contested, "{distinct}", strings.Join(distinct, ", "), "{from}", strconv.Itoa(added[0].Place),
	).Replace(repeatsQuery))
	if repeats == 0 || err != nil {
		return err
	}
	stored, err := j.session.Store(ctx, fmt.Sprintf("select * from %s union all select * from %s", found, j.tables.repeats(t)), repeatColumns)
	t.Repeats = &stored
	return err
}

func (ts *Tables) repeats(t *Table) string { return ts.Engine.Scan(present(t.Repeats), repeatColumns) }

// dropsRepeats reports whether some of the table's records do not count because an earlier file had them.
func (t *Table) dropsRepeats() bool { return t.Once && t.Repeats != nil }

// Supersessions returns the query for one pair of a superseded row and the row that won, for each two batches that have such a pair.
func (ts *Tables) Supersessions(m *Model) string {
	return strings.NewReplacer(
		"{outcomes}", ts.Outcomes(m.Name, 0), "{key}", engine.Idents(m.Grain), "{place}", PlaceOf, "{superseded}", fmt.Sprint(int(Superseded)),
		"{competes}", m.competes(), "{rows}", strconv.Itoa(record.RowsPerBatch),
	).Replace(`
		select min(_row), min(_winner) from (
			select _row, _fate, max(case when _fate = 0 then _row end) over (partition by {key}) as _winner from {outcomes} where {competes}
		) as rivals
		where _fate = {superseded} and _winner is not null
		group by {place}, _winner // {rows} order by 1, 2`)
}
