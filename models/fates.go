package models

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
)

//go:embed fates.sql
var fatesSQL string

var fatesTemplate = template.Must(template.New("fates").Parse(fatesSQL))

// NewestWins reports whether a later version of a key displaces an earlier one.
func (m *Model) NewestWins() bool {
	policy := m.Contract.OnConflict.Policy
	return policy == contracts.Last || policy == contracts.Latest
}

// hasKey reports whether two records can share the grain.
func (m *Model) hasKey() bool { return !slices.Contains(m.Grain, RowColumn) }

// settleFates decides among rows that share a grain. The first earlier parts
// are settled among themselves, so only keys that the later ones hold are looked at again.
func (j *job) settleFates(ctx context.Context, earlier int) error {
	if !j.hasKey() {
		return nil
	}
	t := j.table
	if earlier > 0 && len(j.erasedIn(t.Parts[earlier:])) > 0 {
		// Which earlier rows those meet cannot be told without a look at them all.
		earlier, t.Mark.Epoch = 0, j.id
	}
	if earlier > 0 {
		t.Fates = j.prior.Fates
	}
	later, erased := rowsOf(t.Parts[earlier:]), j.erasedIn(t.Parts)
	contested, met, err := j.contested(ctx, rowsOf(t.Parts[:earlier]), later, keyed{j.competing, j.Grain, j.SharingGrain})
	if contested == "" && len(erased) == 0 || err != nil {
		return err
	}
	query, err := j.fatesQuery(cmp.Or(contested, j.competing(nil)))
	if err == nil && len(erased) > 0 {
		pool := fmt.Sprintf("(select * from %s union all select * from %s)", cmp.Or(met, j.competing(nil)), j.competing(later))
		query, err = j.withErased(query, pool, erased)
	}
	if err != nil {
		return err
	}
	if earlier > 0 {
		if query, err = j.withEarlierFates(ctx, query, met); err != nil {
			return err
		}
	}
	fates, err := j.session.Store(ctx, query, fateColumns)
	t.Fates = &fates
	return err
}

// keyed says how to look for rows with the same key in some parts.
type keyed struct {
	rows func([]engine.Part) string
	key  []string
	// sharing returns the query for those rows of a relation whose key another has.
	sharing func(relation, other string) string
}

// contested returns the rows that may share a key with a later row, and those of the earlier rows that do.
func (j *job) contested(ctx context.Context, earlier, later []engine.Part, k keyed) (contested, met string, err error) {
	index, pool := engine.Keys(j.session), k.rows(later)
	if len(earlier) == 0 {
		contested, err = index.RepeatsIn(ctx, later, pool, k.key)
		return contested, "", err
	}
	if earlier, err = index.Holding(ctx, earlier, pool, k.key); err != nil {
		return "", "", err
	}
	if met, _, err = j.session.Stage(ctx, k.sharing(k.rows(earlier), pool)); err != nil {
		return "", "", err
	}
	contested, err = j.session.Repeats(ctx, fmt.Sprintf("(select * from %s union all select * from %s)", met, pool), k.key)
	return contested, met, err
}

// withEarlierFates adds the fates that still stand, and starts a new epoch if one of the rows that were met has a new fate.
func (j *job) withEarlierFates(ctx context.Context, query, met string) (string, error) {
	now, _, err := j.session.Stage(ctx, query)
	if err != nil {
		return "", err
	}
	before := j.engine.Scan(present(j.prior.Fates), fateColumns)
	moved, err := j.session.Query(ctx, fmt.Sprintf(`
		select 1 from %s as m
		left join %s as was on was._row = m._row
		left join %s as now on now._row = m._row
		where was._fate is distinct from now._fate limit 1`, met, before, now))
	if len(moved.Rows) > 0 {
		j.table.Mark.Epoch = j.id
	}
	return fmt.Sprintf(`
		select * from %s where _row not in (select _row from %s)
		union all select * from %s`, before, met, now), err
}

// competing returns the rows that have a say in which one stands for their key.
func (j *job) competing(parts []engine.Part) string {
	competes := j.competes()
	if j.table.dropsRepeats() {
		competes += " and _row not in (select _row from " + j.tables.repeats(j.table) + ")"
	}
	return fmt.Sprintf("(select _row, _verdict, %s from %s where %s)", j.content(), j.engine.Scan(parts, j.table.storedColumns()), competes)
}

// competes is the condition for such a row. Unless the first is to stand, filtered and rejected
// rows compete too, so that a void or a bad version never leaves an older one published.
func (m *Model) competes() string {
	if m.Contract.OnConflict.Policy == contracts.First {
		return "_verdict = 0"
	}
	conditions := []string{"true"}
	for _, name := range m.Grain {
		if !slices.Contains(m.Nullable, name) {
			conditions = append(conditions, engine.Ident(name)+" is not null")
		}
	}
	return strings.Join(conditions, " and ")
}

// newestFirst is the order of versions under `latest`.
func (m *Model) newestFirst() string {
	newest := make([]string, len(m.latest))
	for i, name := range m.latest {
		newest[i] = engine.Ident(name) + " desc nulls last"
	}
	return strings.Join(newest, ", ")
}

// content lists the columns in which duplicates are equal: all but those that say where a row came from.
func (m *Model) content() string {
	names := slices.DeleteFunc(engine.Names(m.Columns), func(name string) bool {
		decides := slices.Contains(m.Grain, name) || slices.Contains(m.latest, name)
		return name == RowColumn || slices.Contains(provenance, name) && !decides
	})
	return cmp.Or(engine.Idents(names), "null")
}

func (j *job) fatesQuery(contested string) (string, error) {
	q := struct {
		Contested, Values, Key, Keeper, Order, Undecided string
		Duplicate, Superseded, Conflict                  Fate
	}{contested, j.content(), cmp.Or(engine.Idents(j.Grain), "null"), "min", "_row", "false", Duplicate, Superseded, Conflict}

	switch j.Contract.OnConflict.Policy {
	case contracts.Refuse:
		// A reject that came before the row that stands has been corrected by it.
		q.Order = "_verdict > 0, _row"
		q.Undecided = fmt.Sprintf(`_verdict = 0 or (
			min(_verdict) over (partition by %[1]s) = 0 and min(_verdict) over (partition by %[2]s) > 0
			and (_verdict <= %[3]d or _row > min(case when _verdict = 0 then _row end) over (partition by %[1]s)))`,
			q.Key, q.Values, len(j.Contract.Filters))
	case contracts.First:
	case contracts.Last:
		q.Keeper, q.Order = "max", "_row desc"
	case contracts.Latest:
		if slices.Contains(j.latest, RowColumn) {
			q.Keeper = "max"
		}
		q.Order = j.newestFirst() + ", _row"
		// A tie for the newest version matters unless none of the tied rows would be published.
		q.Undecided = fmt.Sprintf("rank() over (partition by %[1]s order by %[2]s) = 1 and min(_verdict) over (partition by %[1]s, %[3]s) = 0",
			q.Key, j.newestFirst(), engine.Idents(j.latest))
	}
	var query strings.Builder
	err := fatesTemplate.Execute(&query, q)
	return query.String(), err
}
