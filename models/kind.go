package models

import (
	"context"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/table"
)

// kind is all that differs between kinds of model, in the order in which it is needed.
type kind interface {
	// rawTable returns the one through which the model reads a source, or "".
	rawTable() string
	// checkQuery holds the parsed query against what this kind may do.
	checkQuery(c *check)
	// rawColumns returns the columns of rawTable.
	rawColumns(e engine.Engine) []engine.Column
	// output returns the model's columns, given those that its query describes, or none after a mistake.
	output(ctx context.Context, c *check, described []engine.Column) []engine.Column
	// checkHeader holds the header's keys against this kind, once its ties are known.
	checkHeader(c *check)
	// inherited returns the relations whose meanings its columns take over, and completeMeanings what follows from them.
	inherited(c *check) []*relation
	completeMeanings(c *check)
	// prints returns what the kind adds to the digests of the query and of the checks.
	prints() (query, checks []string)
	// fingerprint digests all that decides the rows, given the digest of the conditions.
	fingerprint(m *Model, conditions string) string

	// inputs returns the models whose rows decide m's, and clock how much of the clock does.
	inputs(m *Model) []string
	clock(m *Model) engine.ClockUse
	// usesZoneRules reports whether its rows depend on a zone that its SQL does not show.
	usesZoneRules() bool
	basis() table.Basis
	// batches returns those that a full build reads.
	batches(b Build) []Batch
	// compare notes in a step the batches that a table lacks, and those that it must lose.
	compare(b Build, m *Model, prior *table.Table, step *Step)
	// decide picks the least work that brings a built table up to date.
	decide(b Build, m *Model, step Step, since changes) Step
	// confirm looks at a planned step again, now that the model's inputs are built.
	confirm(m *Model, prior *table.Table, marks map[string]table.Mark, step *Step)
	// keepsEpoch reports whether a step leaves all earlier rows as they are.
	keepsEpoch(m *Model, step Step) bool
	build(ctx context.Context, j *job) error
}

// changes is what has happened since a table was built.
type changes struct {
	prior *table.Table
	// inputs are the models whose rows have changed, and marks those of all its inputs now.
	inputs []string
	marks  map[string]table.Mark
	// force is why it must be built whatever its inputs did, or "".
	force string
}

// mustRebuild is false where only the clock has moved, and the query does not read it.
func (c changes) mustRebuild(m *Model) bool {
	return c.force != "" && (c.force != whyClock || m.Syntax.Clock != engine.NoClock)
}
