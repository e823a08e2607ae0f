package dialect

import (
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// outline says where SQL reads tables. It is the fence: whatever stands where
// Trino would take a table is a read or a flaw.
type outline struct {
	sql    string
	tokens tokens
	reads  []read
	flaws  []engine.Flaw
	// brackets has, for each token, the innermost scope that it stands in, and scopes the innermost that is a query.
	brackets, scopes []*scope
	// joins is true when some FROM has more than one relation.
	joins bool
}

// read is a mention of a table or of a common table expression.
type read struct {
	first, last int
	parts       []string
	// body is that of the common table expression, if it is one.
	body *scope
}

func (r read) table() string { return strings.Join(r.parts, ".") }

// scope is the inside of a bracket, or the whole text.
type scope struct {
	parent *scope
	// isQuery is true from its SELECT or WITH on, and isRelation when it stands for a table and not in an expression.
	isQuery, isRelation bool
	// inFrom is true while a comma brings another relation, and wantsTable when the next token starts one.
	inFrom, wantsTable bool
	// inWith is true while a comma brings another common table expression.
	inWith, recursive bool
	// optional is true while the relation that is read is on the optional side of a join.
	optional bool
	// named are its common table expressions so far, and naming the one whose body comes next.
	named  map[string]*scope
	naming string
	// onOptionalSide holds the first tokens of its relations that are.
	onOptionalSide []int
	start          int
}

func (s *scope) query() *scope {
	for !s.isQuery && s.parent != nil {
		s = s.parent
	}
	return s
}

func (s *scope) find(name string) *scope {
	for ; s != nil; s = s.parent {
		if body := s.named[name]; body != nil {
			return body
		}
	}
	return nil
}

func newOutline(sql string) *outline {
	o := &outline{sql: sql, tokens: tokenize(sql)}
	s := &scope{isRelation: true}
	for i, t := range o.tokens {
		wanted := s.wantsTable
		s.wantsTable = false
		if wanted && s.optional {
			s.onOptionalSide = append(s.onOptionalSide, i)
		}
		switch {
		case t.kind == broken:
			o.refuse(i, "a quote or a comment does not end, or a name is in backquotes; write names in double quotes")
		case t.is(";"):
			o.refuse(i, "write one SELECT and no other statement")
		case t.is("(", "["):
			s = o.open(s, i, wanted)
		case t.is(")", "]") && s.parent == nil:
			o.refuse(i, "this bracket closes nothing")
		case t.is(")", "]"):
			s = o.close(s)
		case wanted && !t.is("select", "with", "values", "table"):
			o.relation(s, i)
		default:
			o.keyword(s, i, wanted)
		}
		o.brackets, o.scopes = append(o.brackets, s), append(o.scopes, s.query())
	}
	if s.parent != nil {
		o.refuse(s.start, "this bracket is never closed")
	}
	return o
}

func (o *outline) refuse(i int, message string) {
	o.flaws = append(o.flaws, o.flaw(i, message))
}

func (o *outline) flaw(i int, message string) engine.Flaw {
	return engine.Flaw{Line: lineAt(o.sql, o.tokens.at(i).start), Message: message}
}

func (o *outline) open(s *scope, i int, wanted bool) *scope {
	isBody := s.naming != "" && o.tokens.at(i-1).is("as")
	// A bracket that is no relation and no operand of a set operation is in an expression.
	isOperand := i == 0 || o.tokens[i-1].is("union", "intersect", "except") || s.inWith && o.tokens[i-1].is(")")
	inner := &scope{parent: s, start: i, isRelation: wanted || isBody || isOperand, inFrom: wanted, wantsTable: wanted}
	if isBody && s.recursive {
		s.named[s.naming] = inner
	}
	return inner
}

func (o *outline) close(inner *scope) *scope {
	s := inner.parent
	if s.naming != "" && o.tokens.at(inner.start-1).is("as") {
		s.named[s.naming], s.naming = inner, ""
	}
	return s
}

// relation takes the token that starts a relation other than a bracket.
func (o *outline) relation(s *scope, i int) {
	ts := o.tokens
	switch {
	case ts[i].is("unnest", "lateral") && ts.at(i+1).is("("):
		o.joins = true
	case ts[i].isName():
		parts, last := ts.path(i)
		if ts.at(last + 1).is("(") {
			o.refuse(i, strings.Join(parts, ".")+"() cannot be read; SQL reads sources and models by name, and `unnest`")
			return
		}
		r := read{first: i, last: last, parts: parts}
		if len(parts) == 1 {
			r.body = s.find(parts[0])
		}
		o.reads = append(o.reads, r)
	default:
		o.refuse(i, "a table's name must stand here, not "+ts[i].text)
	}
}

func (o *outline) keyword(s *scope, i int, wanted bool) {
	ts := o.tokens
	isWithinGroup := ts[i].is("group") && ts.at(i+1).is("(")
	switch t := ts[i]; {
	case t.is("select", "values"):
		s.isQuery, s.inFrom, s.inWith = true, false, false
	case t.is("with") && (i == 0 || ts[i-1].is("(")):
		s.isQuery, s.inFrom, s.inWith, s.recursive, s.named = true, false, true, ts.at(i+1).is("recursive"), map[string]*scope{}
		if s.recursive {
			i++
		}
		o.name(s, i+1)
	case t.is(",") && s.inWith:
		o.name(s, i+1)
	case t.is("table"):
		if wanted && ts.at(i+1).is("(") {
			o.refuse(i, "a table function cannot be read; SQL reads sources and models by name, and `unnest`")
		} else {
			o.refuse(i, "write `select * from` in place of `table`")
		}
	// The other uses of FROM are IS DISTINCT FROM, and inside the brackets of EXTRACT, SUBSTRING and TRIM.
	case t.is("from") && s.isQuery && !ts.at(i-1).is("distinct"):
		s.inFrom, s.wantsTable, s.optional = true, true, false
	case t.is("join"), t.is(",") && s.inFrom:
		side := i - 1
		if ts.at(side).is("outer") {
			side--
		}
		if t.is("join") && ts.at(side).is("right", "full") {
			o.allOptional(s, i)
		}
		s.wantsTable, s.optional, o.joins = true, t.is("join") && ts.at(side).is("left", "full"), true
	case t.is("where", "group", "having", "order", "union", "intersect", "except") && !isWithinGroup,
		t.is("window") && ts.at(i+1).isName() && ts.at(i+2).is("as"):
		s.inFrom = false
	}
}

// allOptional marks everything in a scope before i as being on the optional side of a join.
func (o *outline) allOptional(s *scope, i int) {
	for i--; i > s.start; i-- {
		s.onOptionalSide = append(s.onOptionalSide, i)
	}
}

// name takes the token that must name a common table expression.
func (o *outline) name(s *scope, i int) {
	if t := o.tokens.at(i); t.isName() && o.tokens.at(i+1).is("as", "(") {
		s.naming = t.name()
	} else {
		o.refuse(i, "`with` can only name queries")
	}
}

// tables returns the reads that are not of common table expressions.
func (o *outline) tables() []read {
	return slices.DeleteFunc(slices.Clone(o.reads), func(r read) bool { return r.body != nil })
}

// mustSelect refuses text that is not a query.
func (o *outline) mustSelect() {
	i := slices.IndexFunc(o.tokens, func(t token) bool { return !t.is("(") })
	if !o.tokens.at(i).is("select", "with", "values", "table") {
		o.refuse(i, "write one SELECT and no other statement")
	}
}

// unterminated gives the text without its closing semicolons.
func unterminated(sql string) string {
	ts := tokenize(sql)
	for i := len(ts) - 1; ts.at(i).is(";"); i-- {
		sql = sql[:ts[i].start] + sql[ts[i].end():]
	}
	return sql
}
