package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/words"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
	"github.com/tieout/tieout/internal/record/scan"
	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/land"
)

// Reading is one way to take what is in doubt, and the figures that it gives.
type Reading struct {
	If      string `json:"if"`
	Records int64  `json:"records"`
	// Rejects are those of the records that could not be typed. They are in no sum.
	Rejects int64   `json:"rejects,omitempty"`
	Sums    []Total `json:"sums,omitempty"`

	// batches are those whose records it counts, until they have been added up.
	batches []int
}

// Total is the sum of a field or a column.
type Total struct {
	Of     string `json:"of"`
	Amount string `json:"amount"`
}

func (r Reading) String() string {
	figures := []string{words.Count(r.Records, "record")}
	for _, sum := range r.Sums {
		figures = append(figures, sum.Of+" "+sum.Amount)
	}
	if r.Rejects > 0 {
		figures = append(figures, "without the amounts of "+words.Count(r.Rejects, "reject"))
	}
	return fmt.Sprintf("%s: %s", r.If, strings.Join(figures, ", "))
}

// AddUp gives the readings of some findings their figures. With a store to read raw from, these have the amounts too.
func AddUp(ctx context.Context, findings []Finding, sources []*contracts.Source, ledger *land.Ledger, store store.Store) error {
	for _, f := range findings {
		for i := range f.Readings {
			r := &f.Readings[i]
			if r.batches == nil {
				continue
			}
			name := ledger.Batch(r.batches[0]).Source
			source := sources[slices.IndexFunc(sources, func(s *contracts.Source) bool { return s.Name == name })]
			if err := r.addUp(ctx, source, ledger, store); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reading) addUp(ctx context.Context, source *contracts.Source, ledger *land.Ledger, store store.Store) error {
	sums, known := map[string]decimal.Decimal{}, store != nil
	for _, number := range r.batches {
		b := ledger.Batch(number)
		totals := record.Totals{Records: b.Records, Typed: b.Records}
		if known {
			typed, err := scan.Total(source, scan.Input{Open: func() (io.ReadCloser, error) { return land.Open(ctx, store, b) }})
			_, refused := errors.AsType[problem.Refusal](err)
			switch {
			case refused:
				known = false // its bytes are gone, or no longer fit the contract
			case err != nil:
				return err
			default:
				totals = typed
			}
		}
		r.Records += totals.Records
		r.Rejects += totals.Records - totals.Typed
		for field, sum := range totals.Sums {
			sums[field] = sums[field].Add(sum)
		}
	}
	for _, field := range source.Fields {
		if known && (field.Type.Kind == column.Decimal || field.Currency != "") {
			r.Sums = append(r.Sums, Total{field.Name, sums[field.Name].StringFixed(int32(field.Type.Scale))})
		}
	}
	r.batches = nil
	return nil
}
