package dialect

import "slices"

// casts holds the casts that SQL asks for, by the place that a plan will give
// them. A plan does not tell these from the casts that DuckDB adds.
type casts map[span][]*node

// gather finds the casts in a tree and in the macros that it calls.
func (c casts) gather(tree *node, macros map[string]*macro) {
	aliases := map[string][]*node{}
	tree.each(func(n *node) {
		for _, output := range n.list("select_list") {
			if alias := fold(output.str("alias")); alias != "" {
				aliases[alias] = appendNew(aliases[alias], outermostCasts(output, aliases, macros)...)
			}
		}
	})
	tree.each(func(n *node) {
		if at, ok := n.span(); ok {
			c[at] = appendNew(c[at], outermostCasts(n, aliases, macros)...)
		}
		if m := macros[functionName(n)]; m != nil {
			for at, written := range m.casts {
				c[at] = appendNew(c[at], written...)
			}
		}
	})
}

// outermostCasts gives the casts that an expression may turn out to be. DuckDB
// moves an alias's or a macro's expression to the place where it is used.
func outermostCasts(n *node, aliases map[string][]*node, macros map[string]*macro) []*node {
	switch m := macros[functionName(n)]; {
	case n.str("class") == "CAST" || functionName(n) == "cast_to_type":
		return []*node{n}
	case isColumn(n):
		return aliases[last(n.names("column_names"))]
	case m != nil:
		return m.results
	}
	return nil
}

// explains reports whether a cast in a plan was asked for. The place alone is no
// proof, since a cast that DuckDB adds takes the place of what it converts.
func (c casts) explains(planned *node) bool {
	at, ok := planned.span()
	return ok && slices.ContainsFunc(c[at], func(written *node) bool {
		if written.str("class") != "CAST" {
			inner, _ := planned.get("children").at(0).span()
			return inner != at
		}
		return slices.Equal(writtenScales(written.get("type_expr")), plannedScales(typeOf(planned)))
	})
}

// writtenScales gives the scales above zero in a type as it is written.
func writtenScales(written *node) []int {
	var scales []int
	written.each(func(n *node) {
		if !decimalNames[fold(n.str("type_name"))] {
			return
		}
		if scale := n.get("children").at(1).number("literal", "text"); scale > 0 {
			scales = append(scales, scale)
		}
	})
	return scales
}

func plannedScales(t sqlType) []int {
	if t.scale() > 0 {
		return []int{t.scale()}
	}
	var scales []int
	for _, part := range t.parts() {
		scales = append(scales, plannedScales(part)...)
	}
	return scales
}
