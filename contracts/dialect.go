package contracts

import (
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/format/csv"
	"github.com/tieout/tieout/internal/kit/problem"
)

func (s *Source) checkSyntax(problems *problem.List) {
	for _, key := range (csv.Format{}).Traits().Keys {
		if s.declares(key) && s.Format != "" && !slices.Contains(s.Format.Reader().Traits().Keys, key) {
			problems.Add(s.Keys[key], key+": applies only to format: csv; remove it")
		}
	}
	if s.Quote == `'` && strings.Contains(s.Delimiter, s.Quote) || s.Escape == format.ByBackslash && strings.Contains(s.Delimiter, `\`) {
		problems.Add(s.Keys["delimiter"], "delimiter: it holds the character that quote or escape names; change one of them")
	}
}
