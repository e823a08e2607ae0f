package land

import (
	"cmp"
	"slices"
	"time"
)

// Ruling is what somebody decided about a batch.
type Ruling string

// The rulings.
const (
	Exclude Ruling = "exclude"
	Include Ruling = "include"
	Accept  Ruling = "accept"
)

// Decision is a ruling on a batch, as the ledger and receipts keep it.
type Decision struct {
	Ruling Ruling    `json:"ruling"`
	Batch  int       `json:"batch"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
	// Rejects are the positions of the records that an Accept covers, by model.
	Rejects map[string]Positions `json:"rejects,omitempty"`
}

// Positions is a set of records in a batch, as runs of first and last position, in order.
type Positions [][2]int64

// Len returns the number of records.
func (p Positions) Len() (records int64) {
	for _, run := range p {
		records += run[1] - run[0] + 1
	}
	return records
}

// Merge returns the records that are in any of the sets, whose runs may be in any order.
func Merge(sets ...Positions) (merged Positions) {
	runs := slices.Concat(sets...)
	slices.SortFunc(runs, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	for _, run := range runs {
		if last := len(merged) - 1; last >= 0 && run[0] <= merged[last][1]+1 {
			merged[last][1] = max(merged[last][1], run[1])
		} else {
			merged = append(merged, run)
		}
	}
	return merged
}

// Decide records a decision, and reports whether it changed anything. One that
// does not is left out, so a command that is run again gives the same ledger.
func (l *Ledger) Decide(d Decision) bool {
	changes := false
	if d.Ruling == Accept {
		for model, rejects := range d.Rejects {
			accepted := Merge(l.Accepted(d.Batch, model)...)
			changes = changes || Merge(accepted, rejects).Len() > accepted.Len()
		}
	} else if b := &l.Batches[d.Batch-1]; b.Excluded != (d.Ruling == Exclude) {
		b.Excluded, changes = !b.Excluded, true
	}
	if changes {
		l.Decisions = append(l.Decisions, d)
	}
	return changes
}

// Accepted returns the sets of a model's rejects in a batch that no longer refuse
// a release. A grown copy holds the same records in the same positions, so it keeps them,
// except for a last line that may have been cut and so may now say something else.
func (l *Ledger) Accepted(batch int, model string) []Positions {
	var sets []Positions
	for _, d := range l.Decisions {
		if rejects := d.Rejects[model]; len(rejects) > 0 && slices.Contains(l.growth(batch), d.Batch) {
			// No position is below the count of records up to it.
			if was, last := l.Batch(d.Batch), len(rejects)-1; d.Batch != batch && was.Unended && rejects[last][1] >= was.Records {
				rejects = slices.Clone(rejects)
				rejects[last][1]--
			}
			sets = append(sets, rejects)
		}
	}
	return sets
}
