package dialect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tieout/tieout/internal/engine"
)

// macro is what a user's macro brings into the SQL that calls it.
type macro struct {
	traits
	level level
	table bool
	// calls are the functions in it that were not macros when it was defined.
	calls []string
	casts casts
	// results are the casts that stand outermost in its bodies.
	results    []*node
	parameters []string
	// bodies include the default values.
	bodies []*node
}

// Define creates the macros in one file. Each statement stands or falls alone.
func (d *Dialect) Define(ctx context.Context, text string) ([]engine.Macro, []engine.Flaw, error) {
	file := excerpt{text: text}
	if flaws := file.unreadable(); flaws != nil {
		return nil, flaws, nil
	}
	all, err := d.tokenize(ctx, text)
	if err != nil {
		return nil, nil, err
	}

	d.defining.Lock()
	defer d.defining.Unlock()
	var macros []engine.Macro
	var flaws []engine.Flaw
	for _, statement := range all.split(func(i int) bool { return all[i].is(";") }) {
		start := statement[0].start
		defined, found, err := d.define(ctx, text[start:statement[len(statement)-1].end()], statement.shifted(-start))
		if err != nil {
			return nil, nil, err
		}
		for _, flaw := range found {
			flaw.Line += file.line(start) - 1
			flaws = append(flaws, flaw)
		}
		if found == nil {
			macros = append(macros, defined)
		}
	}
	if len(macros)+len(flaws) == 0 {
		flaws = append(flaws, file.flaw(0, "there is no macro in this file; "+macroForm))
	}
	return macros, flaws, nil
}

func (d *Dialect) define(ctx context.Context, text string, statement tokens) (engine.Macro, []engine.Flaw, error) {
	e := excerpt{text: text}
	written, flaws := readDefinition(e, statement)
	if flaws != nil {
		return engine.Macro{}, flaws, nil
	}
	// DuckDB parses the whole statement first, so its syntax errors are the ones reported.
	tree, err := d.tree(ctx, text)
	if err != nil || tree.str("error_type") == "parser" {
		return engine.Macro{}, []engine.Flaw{e.refusal(tree, 0)}, err
	}
	m, flaws, err := d.surveyMacro(ctx, text, written)
	if clash := d.clash(written.name, m); clash != "" {
		flaws = append(flaws, e.flaw(written.nameAt, "%s", clash))
	}
	if err != nil || flaws != nil {
		return engine.Macro{}, byLine(flaws), err
	}

	_, err = d.db.ExecContext(ctx, text)
	if refused, ok := errors.AsType[*duckdb.Error](err); ok && ctx.Err() == nil {
		_, message, _ := strings.Cut(refused.Msg, "Error: ")
		return engine.Macro{}, []engine.Flaw{e.flaw(written.nameAt, "%s", tidy(message))}, nil
	}
	if err != nil {
		return engine.Macro{}, nil, fmt.Errorf("define %s: %w", written.name, err)
	}
	d.macros[written.name] = m
	return engine.Macro{Name: written.name, SQL: text}, nil, nil
}

// clash says why a name cannot be given to a macro.
func (d *Dialect) clash(name string, m *macro) string {
	switch {
	case isBuiltin(name):
		return name + " is a built-in function; give the macro another name"
	case d.macros[name] != nil:
		return "the macro " + name + " is already defined; give this one another name"
	case slices.Contains(m.calls, name):
		return "the macro " + name + " calls itself, which a macro cannot do"
	}
	// DuckDB binds some bodies only when they are used, and those were judged without this macro.
	for _, other := range slices.Sorted(maps.Keys(d.macros)) {
		if slices.Contains(d.macros[other].calls, name) {
			return "the macro " + other + " uses " + name + " before it is defined; files are read in name order, so move it earlier"
		}
	}
	return ""
}

// surveyMacro fences each body and default value of a macro.
func (d *Dialect) surveyMacro(ctx context.Context, text string, written definition) (*macro, []engine.Flaw, error) {
	m := &macro{casts: casts{}}
	var flaws []engine.Flaw
	shape := &node{text: written.signature}
	for _, part := range written.parts {
		parse, indent := d.parseExpression, len(expressionBefore)
		if part.query {
			parse, indent, m.table = d.parseQuery, 0, true
		}
		// Blanks keep the part at the offset and line that it has in the statement, as it will in plans.
		lines := strings.Count(text[:part.start], "\n")
		p, err := parse(ctx, strings.Repeat("\n", lines)+strings.Repeat(" ", max(part.start-indent-lines, 0))+text[part.start:part.end])
		if err != nil {
			return m, nil, err
		}
		flaws = append(flaws, p.flaws...)
		if p.root == nil {
			continue
		}

		s := &survey{excerpt: p.excerpt, macros: d.macros}
		_, l := s.whole(p.root)
		flaws = append(flaws, s.flaws...)
		for _, read := range s.reads {
			flaws = appendNew(flaws, p.flaw(read.offset,
				"a macro cannot read %s; read it in the model, and pass its columns as arguments", read.table))
		}
		m.include(s.traits)
		m.level.include(l)
		m.calls = appendNew(m.calls, s.calls...)
		m.casts.gather(p.root, d.macros)
		m.results = append(m.results, outermostCasts(p.root, nil, d.macros)...)
		shape.kids = append(shape.kids, p.root)
	}
	m.names = slices.DeleteFunc(m.names, func(name string) bool { return slices.Contains(written.parameters, name) })
	m.parameters, m.bodies = written.parameters, shape.kids
	m.used = []string{digest(shape, m.used)}
	return m, flaws, nil
}
