package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/kit/progress"
	"github.com/tieout/tieout/internal/record"
)

var markColumns = []engine.Column{rowColumn, {Name: "_mark", Type: "VARCHAR"}}

// markDigits of a digest are kept for each frozen record: too many for two values to share by chance.
const markDigits = 24

// whiteSpace is what Go trims from a value before it is marked or hashed.
const whiteSpace = " \t\r\n\v\f\u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"

func trimmed(column string) string {
	return fmt.Sprintf("trim(cast(%s as varchar), %s)", engine.Ident(column), engine.Literal(whiteSpace))
}

// markOf is the SQL for the start of the digest of a [contracts.Mark].
func markOf(salt, subject, column string, anyCase bool) string {
	value := trimmed(column)
	if anyCase {
		value = "lower(" + value + ")"
	}
	return fmt.Sprintf("left(sha256(%s || %s), %d)", engine.Literal(screen.MarkPrefix(salt, subject, anyCase)), value, markDigits)
}

// Built returns the numbers of the live batches that the table of a source's model holds as they are now.
func (b Build) Built(m *Model) map[int]bool {
	numbers := map[int]bool{}
	if t := b.State.Tables[m.Name]; t != nil && t.Fingerprint == m.Fingerprint {
		_, stale := compare(t, b.Batches[m.Source.Name])
		for _, typed := range t.Batches() {
			numbers[typed.Batch] = !stale[typed.Key]
		}
	}
	return numbers
}

// Freeze adds to the state's frozen rows those that a model has [Build.Built] from these batches.
func (b Build) Freeze(ctx context.Context, e engine.Engine, m *Model, batches map[int]bool, salt string) (err error) {
	tables, err := b.State.Open(ctx, e)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tables.Close()) }()
	j := &job{run: &run{Build: b, engine: e}, Model: m, tables: tables, table: b.State.Tables[m.Name]}
	if j.session, err = tables.Session(ctx, m.inputs()...); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.session.Close()) }()

	frozen := m.frozenTable()
	frozen.Parts = b.State.Frozen[m.queryPrint].Parts
	already := frozen.batches()
	wanted := func(t Typed) bool { return batches[t.Batch] && !already[t.Batch] }
	for _, part := range j.table.Parts {
		if !slices.ContainsFunc(part.Batches, wanted) {
			continue
		}
		next := FrozenPart{Fingerprint: m.Fingerprint}
		if next.Part, err = j.narrow(ctx, part, wanted, false); err != nil {
			return err
		}
		for i := range next.Batches {
			m.pare(&next.Batches[i])
		}
		if err := j.mark(ctx, &next, salt); err != nil {
			return err
		}
		frozen.Parts = append(frozen.Parts, next)
	}
	b.State.Frozen[m.queryPrint] = frozen
	return nil
}

// pare drops from control totals what could be data and is in no balance: names of keys, and sums of other numbers.
func (m *Model) pare(b *Typed) {
	balanced := func(sums map[string]decimal.Decimal) map[string]decimal.Decimal {
		sums = maps.Clone(sums)
		maps.DeleteFunc(sums, func(field string, _ decimal.Decimal) bool {
			return !slices.ContainsFunc(m.Amounts, func(a Amount) bool { return a.Field == field })
		})
		return sums
	}
	b.NewFields, b.Unread, b.Stray = nil, nil, nil
	// Frozen totals are not held currency by currency, so only the currencies' names are still of use.
	var names record.ByCurrency
	for field := range b.Currencies {
		for _, currency := range b.Currencies.Currencies(field) {
			names.Add(field, currency, decimal.Zero)
		}
	}
	b.Currencies = names
	b.Sums, b.Rejects = balanced(b.Sums), slices.Clone(b.Rejects)
	for i := range b.Rejects {
		b.Rejects[i].Sums = balanced(b.Rejects[i].Sums)
	}
}

// mark types a part's batches for the last time, to note whose each record is.
func (j *job) mark(ctx context.Context, part *FrozenPart, salt string) (err error) {
	var marks []string
	part.Fields = map[string][]string{}
	for _, f := range j.Source.SubjectFields() {
		marks = append(marks, markOf(salt, f.Subject, f.Name, false), markOf(salt, f.Subject, f.Name, true))
		part.Fields[f.Subject] = append(part.Fields[f.Subject], f.Name)
	}
	if len(marks) == 0 {
		return nil
	}
	held := FrozenTable{Parts: []FrozenPart{*part}}.batches()
	batches := slices.DeleteFunc(slices.Clone(j.Batches[j.Source.Name]), func(b Batch) bool { return !held[b.Number] })
	scan, records := Scan(ctx, j.Source, batches, false, progress.Reporter(nil).Start("", 0))
	defer func() { err = errors.Join(err, scan.Close()) }()
	source, err := j.session.Feed(ctx, scan, records)
	if err != nil {
		return err
	}
	stored, err := j.session.Store(ctx, fmt.Sprintf("select _row, unnest([%s]) as _mark from %s", strings.Join(marks, ", "), source), markColumns)
	part.Marks = &stored
	return err
}
