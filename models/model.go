// Package models loads a project and builds its tables. Whatever it skips or
// computes in part, a table equals what a full build from the same batches and
// models would give, and a build that is cut short changes nothing.
package models

import (
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/problem"
)

// Layer is a schema that models build into.
type Layer string

// The layers.
const (
	Validated Layer = "validated"
	Published Layer = "published"
)

// The columns that tieout adds to a source's fields.
const (
	RowColumn   = "_row"
	FileColumn  = "_file"
	BatchColumn = "_batch"
	LineColumn  = "_line"
	DateColumn  = "_date"
)

// provenance says where a record came from, and nothing of what it holds.
var provenance = []string{FileColumn, BatchColumn, LineColumn, DateColumn}

// Model is a checked model.
type Model struct {
	// Name is its table, such as validated.payments.
	Name     string
	Layer    Layer
	Path     string
	Contract *contracts.Model
	// Source is the source that it reads, or nil if it reads only models.
	Source  *contracts.Source
	SQL     string
	Syntax  engine.Syntax
	Columns []engine.Column
	Grain   []string
	// Nullable are the columns in which null is a value like any other.
	Nullable []string
	// Order is the list for an ORDER BY that gives its rows in their one order.
	Order string

	// Conditions are what keeps a row out, in the order in which it is judged.
	Conditions []Condition
	Ties       []Tie
	Audits     []Audit
	// Amounts are the money columns in the balance of a model that reads a source.
	Amounts []Amount
	// SummedLater are the amounts, in lower case, whose currency it leaves out and that another model sums.
	SummedLater []string

	// Reads are the models that its query reads, and Consults those that its conditions do.
	Reads, Consults []string
	// ClockJudges is how much of the clock its conditions read. clockChecks is true when its ties or audits read it.
	ClockJudges engine.ClockUse
	clockChecks bool
	// cutsAt is the first place where it cuts days in the project's zone. It is looked for only where that zone may not be UTC.
	cutsAt        problem.Position
	usesZoneRules bool

	// Fingerprint covers what decides its rows, and CheckPrint also what they are held against.
	Fingerprint, CheckPrint string
	// queryPrint covers only what decides its rows before they are judged.
	queryPrint string
	// latest are the columns that order the versions of a key.
	latest []string
	// untied are the columns that its header lists as such.
	untied []string
	// carried are the source's fields that are stored beside the output, to reconcile against.
	carried []engine.Column
}

// Short returns a table's name without its schema.
func Short(table string) string {
	_, name, _ := strings.Cut(table, ".")
	return name
}

// IsPublished reports whether a table is in the published layer.
func IsPublished(table string) bool { return strings.HasPrefix(table, string(Published)+".") }

// RawTable returns the table through which models read a source.
func RawTable(source *contracts.Source) string { return "raw." + strings.ToLower(source.Name) }

// Dependencies returns the models that are built before m.
func (m *Model) Dependencies() []string {
	return slices.DeleteFunc(union(m.Reads, m.Consults), func(name string) bool { return name == m.Name })
}

// inputs returns the models whose rows decide m's. The conditions of a model
// that reads no source only refuse a release; they leave no row out.
func (m *Model) inputs() []string {
	if m.Source == nil {
		return m.Reads
	}
	return m.Dependencies()
}

// Exempt says why the same batches, models and clock may give m other rows, or is empty.
func (m *Model) Exempt() string { return m.Syntax.Unstable }

// Alias returns a relation under the name by which m's header may qualify its columns.
func (m *Model) Alias(relation string) string { return relation + " as " + engine.Ident(Short(m.Name)) }

// SharingGrain returns the query for the rows of a relation whose grain stands in another.
func (m *Model) SharingGrain(relation, other string) string {
	return engine.Among(relation, other, m.Grain, m.Nullable...)
}

func (m *Model) namesProvenance() bool {
	return slices.ContainsFunc(provenance, func(name string) bool { return slices.Contains(m.Syntax.Names, name) })
}

// Project is a set of sources and models that has no mistakes.
type Project struct {
	Files   Files
	Sources []*contracts.Source
	// Models has each model after those that it depends on.
	Models []*Model
	byName map[string]*Model
	calendar
}

// Model returns the model of a table, or nil.
func (p *Project) Model(table string) *Model { return p.byName[table] }

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
