package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
)

// Purge is the erasure of one subject from frozen rows.
type Purge struct {
	Salt    string
	Marks   []contracts.Mark
	Sources []*contracts.Source

	// Erased counts the rows that it took out, by batch.
	Erased map[int]int64
	// Unreached describes the frozen rows that could not be searched.
	Unreached []string
}

// Apply returns the frozen rows without the subject's, which have become totals.
func (p *Purge) Apply(ctx context.Context, e engine.Engine, frozen Frozen) (_ Frozen, err error) {
	session, err := e.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	p.Erased = map[int]int64{}
	next := Frozen{}
	for key, t := range frozen {
		t.Parts = slices.Clone(t.Parts)
		for i := range t.Parts {
			if err := p.part(ctx, e, session, t, &t.Parts[i]); err != nil {
				return nil, fmt.Errorf("erase from the frozen rows of %s: %w", t.Model, err)
			}
		}
		next[key] = t
	}
	p.Unreached = union(p.Unreached)
	return next, nil
}

// finders returns queries for the _row of the subject's rows. A field that was
// marked only after its bytes were dropped is looked for under its name.
func (p *Purge) finders(e engine.Engine, t FrozenTable, part FrozenPart, columns []engine.Column) (queries []string) {
	subject, digests := p.Marks[0].Subject, make([]string, len(p.Marks))
	for i, mark := range p.Marks {
		digests[i] = engine.Literal(mark.Digest[:markDigits])
	}
	find := func(relation, mark string) {
		queries = append(queries, fmt.Sprintf("select _row from %s where %s in (%s)", relation, mark, strings.Join(digests, ", ")))
	}
	if part.Fields[subject] != nil {
		find(e.Scan(present(part.Marks), markColumns), "_mark")
	}
	for _, source := range p.Sources {
		for _, f := range source.SubjectFields() {
			column, kept := engine.Find(columns, f.Name)
			if kept && source.Name == t.Source && f.Subject == subject && !slices.Contains(part.Fields[subject], f.Name) {
				find(e.Scan([]engine.Part{part.Rows}, columns), markOf(p.Salt, subject, column.Name))
			}
		}
	}
	return queries
}

func (p *Purge) part(ctx context.Context, e engine.Engine, session engine.Session, t FrozenTable, part *FrozenPart) error {
	columns := (&Table{Source: t.Source, Columns: t.Columns, Carried: t.Carried}).storedColumns()
	finders := p.finders(e, t, *part, columns)
	if len(finders) == 0 {
		p.Unreached = append(p.Unreached, fmt.Sprintf("frozen rows of %s that have no field marked `subject: %s`", t.Model, p.Marks[0].Subject))
		return nil
	}
	err := part.check(ctx, e)
	if lost, refused := errors.AsType[problem.Refusal](err); refused {
		p.Unreached = append(p.Unreached, lost.Error())
		return nil
	}
	if err != nil {
		return err
	}
	found, count, err := session.Stage(ctx, strings.Join(finders, " union "))
	if count == 0 || err != nil {
		return err
	}
	where := func(stored engine.Part, columns []engine.Column, test string) string {
		return fmt.Sprintf("select * from %s where _row %s (select _row from %s)", e.Scan([]engine.Part{stored}, columns), test, found)
	}
	if err := p.transfer(ctx, session, t, part, where(part.Rows, columns, "in")); err != nil {
		return err
	}
	if part.Rows, err = session.Store(ctx, where(part.Rows, columns, "not in"), columns); err != nil || part.Marks == nil {
		return err
	}
	marks, err := session.Store(ctx, where(*part.Marks, markColumns, "not in"), markColumns)
	part.Marks = &marks
	return err
}

// transfer moves some rows from a part's control totals to its erased totals.
func (p *Purge) transfer(ctx context.Context, session engine.Session, t FrozenTable, part *FrozenPart, rows string) error {
	amounts := slices.DeleteFunc(slices.Clone(t.Amounts), func(a Amount) bool { return a.Field == "" })
	sums := ""
	for _, amount := range amounts {
		sums += fmt.Sprintf(", coalesce(sum(%s), 0)", engine.Ident(amount.Column))
	}
	result, err := session.Query(ctx, fmt.Sprintf("select %s, count(*), sum(%s) %s from (%s) group by 1", PlaceOf, PositionOf, sums, rows))
	part.Batches = slices.Clone(part.Batches)
	for _, row := range result.Rows {
		b := &part.Batches[slices.IndexFunc(part.Batches, func(b Typed) bool { return int64(b.Place) == engine.Int(row[0]) })]
		erased := contracts.Erased{Records: engine.Int(row[1]), Sums: map[string]decimal.Decimal{}, Read: map[string]int64{}}
		for i, amount := range amounts {
			erased.Sums[amount.Field], erased.Read[amount.Field] = decimal.RequireFromString(row[3+i].String), erased.Records
		}
		b.Sums = maps.Clone(b.Sums)
		for field, sum := range erased.Sums {
			b.Sums[field] = b.Sums[field].Sub(sum)
		}
		b.Records, b.Typed, b.Erased = b.Records-erased.Records, b.Typed-erased.Records, b.Erased.Plus(erased)
		b.Positions = b.Positions.Sub(decimal.RequireFromString(row[2].String))
		p.Erased[b.Batch] = erased.Records
	}
	return err
}
