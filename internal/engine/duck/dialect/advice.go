package dialect

// floatAdvice says how a function makes a float of an exact number, and what to write instead.
func floatAdvice(function string) string {
	switch function {
	case "/":
		return "/ gives a float; use div_exact(a, b, scale)"
	case "//":
		return "// gives a float for decimals; use div_exact(a, b, scale)"
	case "%":
		return "% gives a float for decimals this wide; cast both to a narrower decimal type"
	case "avg", "mean":
		return function + "() gives a float; use div_exact(sum(x), count(x), scale)"
	case "median", "quantile_cont":
		return function + "() gives a float; use quantile_disc, and div_exact(a + b, 2, scale) for a midpoint"
	case "**", "^", "pow", "power":
		return "a power gives a float; multiply, or write the number out, and divide with div_exact(a, b, scale)"
	case "ceil", "ceiling", "floor":
		return function + "() gives a float for an integer, which is whole already; remove it"
	case "format", "printf":
		return function + "() turns a decimal into a float; use round(x, scale)::text"
	}
	if function != "" && 'a' <= function[0] && function[0] <= 'z' {
		return function + "() turns an exact number into a float; keep to decimals, and divide with div_exact(a, b, scale)"
	}
	return "an exact number is turned into a float here; keep to decimals (1e2 is a float, 100 is not), " +
		"and divide with div_exact(a, b, scale)"
}

// exactAdvice says what to write instead of a float that is cast to an exact type.
func exactAdvice(float *node) string {
	fromTime := float.find(func(n *node) bool {
		return plannedName(n) == "epoch" || plannedName(n) == "date_part" && typeOf(n).isFloat()
	})
	if fromTime != nil {
		return "use date_diff('second', a, b), or epoch_ms(t) // 1000"
	}
	return "start from decimals, and divide with div_exact(a, b, scale)"
}
