package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// value is what exactness needs to know about an expression, beyond its type.
// A float with no leak is honest: it was read from a table or written as a constant.
type value struct {
	// leak is set when the value depends on an exact number that became a float.
	leak     *leak
	constant bool
	// printed is true for text that spells a float.
	printed bool
	// extracted is true for text that was taken out of JSON, whose unquoted numbers DuckDB spells as floats.
	extracted bool
}

// leak is a place where an exact number becomes a float. That is sound only on the way to a declared float output.
type leak struct {
	doubt
	reported bool
}

func valueAt(columns []value, i int) value {
	if i >= len(columns) {
		return value{}
	}
	return columns[i]
}

// blend gives the value of something worked out from others.
func blend(values ...value) value {
	result := value{constant: true}
	for _, v := range values {
		result = value{cmp.Or(result.leak, v.leak), result.constant && v.constant, result.printed || v.printed, result.extracted || v.extracted}
	}
	return result
}

func (t *tracer) report(l *leak, alternative string) {
	if l != nil && !l.reported {
		l.reported = true
		l.message += alternative
		t.doubts = append(t.doubts, l.doubt)
	}
}

// here makes a doubt about the expression that is being evaluated.
func (t *tracer) here(format string, args ...any) doubt {
	current := t.within[len(t.within)-1]
	return doubt{
		message: fmt.Sprintf(format, args...),
		within:  slices.Clone(t.within),
		name:    cmp.Or(current.str("alias"), plannedName(current)),
	}
}

func plannedName(call *node) string { return last(call.names("qname", "path")) }

func isCast(expression *node) bool { return expression.str("type") == "OPERATOR_CAST" }

// operands gives the expressions directly within an expression or a step of a plan.
func operands(n *node) []*node {
	var found []*node
	for _, kid := range n.kids {
		switch {
		case kid.key == "function_data" || kid.key == "children" && strings.HasPrefix(n.str("type"), "LOGICAL_"):
		case kid.get("expression_class") != nil:
			found = append(found, kid)
		default:
			found = append(found, operands(kid)...)
		}
	}
	return found
}

func (t *tracer) values(expressions []*node, input []value) []value {
	values := make([]value, len(expressions))
	for i, expression := range expressions {
		values[i] = t.value(expression, input)
	}
	return values
}

func (t *tracer) value(e *node, input []value) value {
	t.within = append(t.within, e)
	defer func() { t.within = t.within[:len(t.within)-1] }()

	switch class := e.str("expression_class"); {
	case class == "BOUND_CONSTANT":
		return value{constant: true}
	case class == "BOUND_REF":
		return valueAt(input, e.number("index"))
	case class == "BOUND_COLUMN_REF":
		// The arguments of a table function are left unresolved, over the one table before them.
		return valueAt(input, e.number("binding", "column_index"))
	case class == "BOUND_LAMBDA":
		// Its parameters are elements of the other arguments, which pass their leaks on to the call.
		return value{leak: blend(t.values(operands(e), nil)...).leak}
	case class == "BOUND_CASE":
		return t.choice(e, input)
	case isCast(e):
		return t.cast(e, t.value(e.get("children").at(0), input))
	default:
		return t.call(e, input)
	}
}

// choice is constant when it chooses among constants, so that it may be held against a float.
func (t *tracer) choice(e *node, input []value) value {
	result := t.value(e.get("else_expr"), input)
	for _, check := range e.list("case_checks") {
		result = blend(result, t.value(check.get("then_expr"), input))
		result.leak = cmp.Or(result.leak, t.value(check.get("when_expr"), input).leak)
	}
	return result
}

var (
	// timeMakers take their counts as floats, as does the parser's expansion of "interval 3 day".
	timeMakers = setOf(`
		* / make_time make_timestamp make_timestamptz to_centuries to_days to_decades to_hours to_microseconds
		to_millennia to_milliseconds to_minutes to_months to_quarters to_seconds to_timestamp to_weeks to_years`)
	// signTests take a decimal as a float, which cannot change their answer.
	signTests = setOf(`isfinite isinf isnan sign signbit`)
	// interpolating aggregates give a decimal that they have cut to the scale of their input.
	interpolating = setOf(`approx_quantile decimal_average mad median quantile_cont`)
)

func (t *tracer) call(e *node, input []value) value {
	name, result, args := plannedName(e), typeOf(e), operands(e)
	if signTests[name] || timeMakers[name] && !result.isNumber() {
		for i := range args {
			args[i] = beforeFloat(args[i])
		}
	}
	values := t.values(args, input)
	v := blend(values...)
	class := e.str("expression_class")
	v.constant = v.constant && len(args) > 0 && class != "BOUND_AGGREGATE" && class != "BOUND_WINDOW"

	takes := func(kind func(sqlType) bool) bool {
		return slices.ContainsFunc(args, func(arg *node) bool { return typeOf(arg).holds(kind) })
	}
	v.printed = result.holds(sqlType.isText) &&
		(v.printed || class == "BOUND_FUNCTION" && slices.ContainsFunc(args, func(arg *node) bool { return typeOf(arg).isFloat() }))
	name = cmp.Or(plannedName(e.get("function_data", "bind_data", "aggr_expr")), name)
	readsJSON, wasExtracted := name == "->>" || strings.Contains(name, "json"), v.extracted
	v.extracted = result.holds(sqlType.isText) && (wasExtracted || readsJSON)

	switch {
	case readsJSON && wasExtracted && result.holds(sqlType.outgrowsFloat):
		return t.spoil(v, t.here(extractedAdvice))
	case name == divideFunction && takes(func(t sqlType) bool { return !t.isExact() && t.id() != "NULL" }):
		return t.spoil(v, t.here("div_exact takes integers and decimals, not floats or text; give it the exact numbers themselves"))
	case name == divideFunction:
		t.checkScale(args[2])
	case interpolating[name] && result.holds(sqlType.isDecimal):
		return t.spoil(v, t.here("%s() silently cuts its result to the scale of its input; use quantile_disc, "+
			"or div_exact(sum(x), count(x), scale) for a mean", name))
	case v.leak == nil && !v.constant && result.holds(sqlType.isFloat) && !takes(sqlType.isFloat) &&
		typeOf(e.get("children").at(0)).holds(sqlType.isExact):
		v.leak = &leak{doubt: t.here("%s", floatAdvice(name))}
	}
	return v
}

// beforeFloat looks through a number's passage to a float and, as in an interval, back to a whole number.
func beforeFloat(e *node) *node {
	inner := e.get("children").at(0)
	switch {
	case isCast(e) && typeOf(e).isFloat() && typeOf(inner).isNumber():
		return inner
	case isCast(e) && plannedName(inner) == "trunc" && typeOf(inner).isFloat():
		return beforeFloat(inner.get("children").at(0))
	}
	return e
}

// checkScale judges a scale that is written as a plain number. Any other is judged when the query runs.
func (t *tracer) checkScale(scale *node) {
	if n := scale.number("value", "value"); n < 0 || n > maxDigits {
		t.doubts = append(t.doubts, t.here("the scale of div_exact is %d; it must be from 0 to %d", n, maxDigits))
	}
}

// spoil reports a value that is wrong wherever it goes: by its leak if it has one, since that is the cause.
func (t *tracer) spoil(v value, otherwise doubt) value {
	t.report(cmp.Or(v.leak, &leak{doubt: otherwise}), "")
	return value{}
}
