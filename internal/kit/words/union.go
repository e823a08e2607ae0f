package words

import "slices"

// Union returns the names in some lists, each once and in order.
func Union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
