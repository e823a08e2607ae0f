package land

import (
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

// Add takes positions in rising order.
func (p *Positions) Add(position int64) {
	if last := len(*p) - 1; last >= 0 && position <= (*p)[last][1]+1 {
		(*p)[last][1] = position
		return
	}
	*p = append(*p, [2]int64{position, position})
}

// Decide records a decision.
func (l *Ledger) Decide(d Decision) {
	if d.Ruling != Accept {
		l.Batches[d.Batch-1].Excluded = d.Ruling == Exclude
	}
	l.Decisions = append(l.Decisions, d)
}

// Accepted returns the sets of a model's rejects in a batch that no longer refuse
// a release. A grown copy holds the same records in the same positions, so it keeps them.
func (l *Ledger) Accepted(batch int, model string) []Positions {
	var sets []Positions
	for _, d := range l.Decisions {
		if rejects := d.Rejects[model]; rejects != nil && slices.Contains(l.growth(batch), d.Batch) {
			sets = append(sets, rejects)
		}
	}
	return sets
}
