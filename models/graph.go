package models

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/problem"
)

// parse reads a model's file and finds what it depends on.
func (c *check) parse(ctx context.Context, text string) {
	c.Contract, c.query, c.problems = contracts.ParseModel(c.Path, []byte(text))
	if c.Contract == nil {
		return
	}
	var err error
	c.Syntax, err = c.dialect.Parse(ctx, c.query.Text)
	c.parsed = c.sound(c.query.At, "", c.Syntax.Flaws, err)
	c.SQL = c.Syntax.Text

	for _, read := range c.Syntax.Reads {
		at := lineOf(c.query.At, read.Line)
		if source, isSource := c.sources[read.Table]; isSource {
			c.parsed = c.readSource(at, read.Table, source) && c.parsed
		} else if c.isModel(at, read.Table) {
			c.Reads = union(c.Reads, []string{read.Table})
		} else {
			c.parsed = false
		}
	}
	for _, condition := range slices.Concat(c.Contract.Filters, c.Contract.Rules) {
		if syntax, ok := c.parseTerm(ctx, c.dialect.ParseExpression, condition.Name, condition.Term); ok {
			c.Consults = union(c.Consults, tablesOf(syntax))
			c.ClockJudges = max(c.ClockJudges, syntax.Clock)
			c.usesZoneRules = c.usesZoneRules || syntax.NamesZone
		}
	}
	for _, reference := range c.Contract.References {
		if table := strings.ToLower(reference.Table); c.isModel(reference.At, table) {
			c.Consults = union(c.Consults, []string{table})
		}
	}
	if c.Source != nil {
		c.checkRecordByRecord()
	}
}

func (c *check) readSource(at problem.Position, table string, source *contracts.Source) bool {
	switch {
	case c.Layer == Published:
		c.problems.Add(at, fmt.Sprintf("a published model cannot read %s; read it in a model under models/validated/, and select from that", table))
		return false
	case source != nil && c.Source != nil && source != c.Source:
		c.problems.Add(at, fmt.Sprintf("a model reads one source, and this one reads %s and %s; "+
			"give each its own model and combine them in a following one", RawTable(c.Source), table))
		return false
	case source != nil:
		c.Source = source
	}
	return source != nil
}

func (c *check) checkRecordByRecord() {
	for _, flaw := range c.Syntax.AcrossRecords {
		c.problems.Add(lineOf(c.query.At, flaw.Line), fmt.Sprintf("%s cannot be used on %s, which a model takes record by record; "+
			"move it to a following model that reads %s", flaw.Message, RawTable(c.Source), c.Name))
	}
	for _, table := range union(c.Reads, c.Consults) {
		if IsPublished(table) {
			c.problems.Add(c.query.At, fmt.Sprintf("a model that reads a source can look up only validated models, not %s", table))
		}
	}
	if slices.Contains(c.Consults, c.Name) {
		c.problems.Add(c.key("references"), "a model that reads a source cannot judge its rows against itself; "+
			"state that in `audits`, or in a following model")
	}
}

type parser func(context.Context, string) (engine.Syntax, error)

// parseTerm fences a piece of the header's SQL, which may read any model.
func (c *check) parseTerm(ctx context.Context, parse parser, subject string, term contracts.Term) (engine.Syntax, bool) {
	syntax, err := parse(ctx, term.Text)
	ok := c.sound(term.At, subject, syntax.Flaws, err)
	for _, read := range syntax.Reads {
		ok = c.isModel(lineOf(term.At, read.Line), read.Table) && ok
	}
	if ok {
		c.syntax[term.Text] = syntax
	}
	return syntax, ok
}

func tablesOf(syntax engine.Syntax) []string {
	var tables []string
	for _, read := range syntax.Reads {
		tables = append(tables, read.Table)
	}
	return union(tables)
}

// isModel notes a mistake unless table is a model's.
func (c *check) isModel(at problem.Position, table string) bool {
	if c.checks[table] != nil {
		return true
	}
	if _, isSource := c.sources[table]; isSource {
		c.problems.Add(at, fmt.Sprintf("only the query of a validated model can read %s; name that model here", table))
		return false
	}
	known := slices.Sorted(maps.Keys(c.checks))
	if c.Layer == Validated {
		known = slices.Concat(slices.Sorted(maps.Keys(c.sources)), known)
	}
	known = slices.DeleteFunc(known, func(name string) bool { return name == c.Name })
	advice := problem.Suggest(table, known)
	if i := slices.IndexFunc(known, func(name string) bool { return strings.HasSuffix("."+table, "."+Short(name)) }); i >= 0 {
		advice = fmt.Sprintf("did you mean %q?", known[i])
	}
	c.problems.Add(at, fmt.Sprintf("there is no table %s; %s", table, advice))
	return false
}

// levels groups models so that each depends only on earlier groups. Models in a circle are reported.
func (l *loader) levels(all []*check) [][]*check {
	var levels [][]*check
	depths := map[string]int{}
	var visit func(c *check, path []string) int
	visit = func(c *check, path []string) int {
		if depth, done := depths[c.Name]; done {
			return depth
		}
		path = append(path, c.Name)
		depth := 0
		for _, name := range union(c.Reads, c.Dependencies()) {
			if start := slices.Index(path, name); start >= 0 {
				c.problems.Add(c.query.At, fmt.Sprintf("models depend on each other in a circle: %s → %s", strings.Join(path[start:], " → "), name))
				c.parsed = false
				continue
			}
			depth = max(depth, visit(l.checks[name], path)+1)
		}
		if depth == len(levels) {
			levels = append(levels, nil)
		}
		levels[depth], depths[c.Name] = append(levels[depth], c), depth
		return depth
	}
	for _, c := range all {
		visit(c, nil)
	}
	return levels
}

// known reports whether the columns of all these models could be worked out.
func (c *check) known(tables []string) bool {
	return !slices.ContainsFunc(tables, func(name string) bool { return c.checks[name] != nil && !c.checks[name].declared })
}
