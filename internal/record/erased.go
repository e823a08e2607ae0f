package record

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"
)

// Erased is what is left of a batch's erased records: enough to balance the books.
type Erased struct {
	Records int64 `json:"records,omitempty"`
	// Sums holds the amounts by field, and Read counts the records that are in each sum.
	Sums       map[string]decimal.Decimal `json:"sums,omitempty"`
	Read       map[string]int64           `json:"read,omitempty"`
	Currencies ByCurrency                 `json:"currencies,omitempty"`
	// Gaps are the positions in the file from which records were taken.
	Gaps []int64 `json:"gaps,omitempty"`
	// Versions has, by model, the records that competed with others for a key.
	Versions map[string][]Version `json:"versions,omitempty"`
}

// Plus returns the totals of both.
func (e Erased) Plus(more Erased) Erased {
	sum := Erased{e.Records + more.Records, maps.Clone(e.Sums), maps.Clone(e.Read), e.Currencies.Plus(more.Currencies), slices.Concat(e.Gaps, more.Gaps), maps.Clone(e.Versions)}
	for model, versions := range more.Versions {
		sum.Versions = With(sum.Versions, model, slices.Concat(sum.Versions[model], versions))
	}
	for field, amount := range more.Sums {
		sum.Sums = With(sum.Sums, field, sum.Sums[field].Add(amount))
		sum.Read = With(sum.Read, field, sum.Read[field]+more.Read[field])
	}
	return sum
}
