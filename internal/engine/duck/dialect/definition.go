package dialect

import (
	"slices"

	"github.com/tieout/tieout/internal/engine"
)

// definition is a CREATE MACRO statement cut into pieces, since DuckDB gives no tree for one.
type definition struct {
	name       string
	nameAt     int
	parameters []string
	// signature is all that is outside the bodies, without comments or white space.
	signature string
	// parts are the bodies and the default values.
	parts []part
}

type part struct {
	start, end int
	query      bool
}

const macroForm = "write: create macro name(parameters) as expression, or ... as table select ..."

func readDefinition(e excerpt, statement tokens) (definition, []engine.Flaw) {
	malformed := func(at token, problem string) (definition, []engine.Flaw) {
		return definition{}, []engine.Flaw{e.flaw(at.start, "%s; %s", problem, macroForm)}
	}
	i := 1
	if statement.at(1).is("or") && statement.at(2).is("replace") {
		i = 3
	}
	if !statement[0].is("create") || !statement.at(i).is("macro", "function") {
		return malformed(statement[0], "a file of macros holds only CREATE MACRO statements")
	}
	name := statement.at(i + 1)
	if !statement.at(i + 2).is("(") {
		return malformed(name, "a macro needs a plain name, with no schema, and then its parameters")
	}

	written := definition{name: unquote(name.text), nameAt: name.start}
	rest := statement[i+2:]
	query := rest.at(rest.skip(0) + 1).is("table")
	for _, overload := range rest.split(func(i int) bool { return rest[i].is(",") && startsOverload(rest[i+1:], query) }) {
		as := overload.skip(0)
		body := as + 1
		if query {
			body++
		}
		if !overload.at(as).is("as") || body >= len(overload) {
			return malformed(overload[min(as, len(overload)-1)], "the macro has no AS and body after its parameters")
		}
		written.readParameters(overload[1 : as-1])
		written.add(overload[body:], query)
		for _, t := range overload[:body] {
			written.signature += fold(t.text) + " "
		}
	}
	written.signature = written.name + " " + written.signature
	return written, nil
}

// startsOverload tells "(a, b) as a + b" from an output of a table macro, such as "(a + b) as total".
func startsOverload(ts tokens, query bool) bool {
	as := ts.skip(0)
	return ts.at(0).is("(") && ts.at(as).is("as") && (!query || ts.at(as+1).is("table"))
}

func (d *definition) readParameters(list tokens) {
	for _, parameter := range list.split(func(i int) bool { return list[i].is(",") }) {
		d.parameters = append(d.parameters, unquote(parameter[0].text))
		if i := slices.IndexFunc(parameter, func(t token) bool { return t.is(":=", "=>") }); i >= 0 && i+1 < len(parameter) {
			d.add(parameter[i+1:], false)
		}
	}
}

func (d *definition) add(ts tokens, query bool) {
	d.parts = append(d.parts, part{ts[0].start, ts[len(ts)-1].end(), query})
}
