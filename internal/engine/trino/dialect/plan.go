package dialect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// node is a step of a plan, as EXPLAIN (FORMAT JSON) gives it.
type node struct {
	Descriptor map[string]string `json:"descriptor"`
	Outputs    []struct {
		// Trino 434 gives a Symbol, and newer releases a Name.
		Symbol string `json:"symbol"`
		Name   string `json:"name"`
		Type   string `json:"type"`
	} `json:"outputs"`
	Details  []string `json:"details"`
	Children []node   `json:"children"`
}

// findBreach returns the first part of a query's plan that makes a float, or makes an exact number of one.
func findBreach(ctx context.Context, server Server, query string) (string, error) {
	result, err := server.Query(ctx, "explain (format json) "+withPlainCasts(query))
	if err != nil {
		return "", err
	}
	var fragments map[string]node
	if err := json.Unmarshal([]byte(result.Rows[0][0].String), &fragments); err != nil {
		return "", fmt.Errorf("read Trino's plan: %w", err)
	}
	p := &plan{floats: map[string]bool{}}
	for _, id := range slices.Sorted(maps.Keys(fragments)) {
		p.add(fragments[id])
	}
	for _, expression := range p.expressions {
		if breach := p.breach(expression); breach != "" {
			return breach, nil
		}
	}
	return "", nil
}

// withPlainCasts writes cast for try_cast, which newer plans show without its type.
func withPlainCasts(query string) string {
	ts := tokenize(query)
	for i, t := range slices.Backward(ts) {
		if t.is("try_cast") && ts.at(i+1).is("(") {
			query = query[:t.start] + "cast" + query[t.end():]
		}
	}
	return query
}

// plan is every expression of a plan, and which of its symbols hold floats.
type plan struct {
	expressions []string
	floats      map[string]bool
}

func (p *plan) add(n node) {
	for _, output := range n.Outputs {
		p.floats[cmp.Or(output.Symbol, output.Name)] = engine.Column{Type: strings.ToUpper(output.Type)}.HasFloat()
	}
	p.expressions = slices.Concat(p.expressions, n.Details, slices.Sorted(maps.Values(n.Descriptor)))
	for _, child := range n.Children {
		p.add(child)
	}
}

func (p *plan) breach(expression string) string {
	ts := tokenize(expression)
	for i, t := range ts {
		if !ts.at(i + 1).is("(") {
			continue
		}
		call := ts[i:min(ts.partner(i+1)+1, len(ts))]
		hasFloat := p.hasFloat(call)
		ofFloatColumn := call.at(3).is("as") && hasFloat
		switch {
		case ts.castsToFloat(i) && !ts.at(i+2).is("null") && !ofFloatColumn,
			ts.castType(i).is("decimal", "bigint", "integer", "smallint", "tinyint") && hasFloat,
			t.kind == word && floatFunctions[t.name()] && !hasFloat:
			return strings.ToLower(expression[t.start:call[len(call)-1].end()])
		}
	}
	return ""
}

// hasFloat looks for a symbol or a constant that is a float. Trino 434 writes
// them as "score" and 1E2, and newer releases as score and double '100.0'.
func (p *plan) hasFloat(ts tokens) bool {
	for i, t := range ts {
		startsConstant := ts.at(i+1).kind == text
		namesTypeOrFunction := startsConstant || ts.at(i-1).is("as") || ts.at(i+1).is("(")
		isSymbol := t.kind == quoted || t.kind == word && !namesTypeOrFunction
		switch {
		case isSymbol && p.floats[t.name()],
			t.kind == number && strings.ContainsAny(t.text, "eE"),
			t.is("double", "real") && startsConstant:
			return true
		}
	}
	return false
}
