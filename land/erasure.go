package land

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/record/forget"
)

// Request is what anyone may know of an erasure.
type Request struct {
	Number  int       `json:"number"`
	Subject string    `json:"subject"`
	Reason  string    `json:"reason"`
	By      string    `json:"by,omitempty"`
	At      time.Time `json:"at"`
}

// Erasure is a subject whose records are kept out of the warehouse for ever.
type Erasure struct {
	Request
	Marks []forget.Mark `json:"marks"`
	// Fields are those that were marked with the subject, by source.
	Fields map[string][]string `json:"fields,omitempty"`
	// Replaces is the release that readers saw when it was recorded, or 0. It withdraws those up to Withdraws.
	Replaces  int `json:"replaces,omitempty"`
	Withdraws int `json:"withdraws,omitempty"`
	// Done is false while the warehouse may still hold the value.
	Done bool `json:"done"`
}

// Covers reports whether the erasure keeps out all that some marks stand for.
func (e Erasure) Covers(marks []forget.Mark) bool {
	return !slices.ContainsFunc(marks, func(m forget.Mark) bool { return !slices.Contains(e.Marks, m) })
}

// EnsureSalt gives the ledger its salt, if it has none yet, and returns it.
func (l *Ledger) EnsureSalt() string {
	if l.Salt == "" {
		l.Salt = rand.Text()
	}
	return l.Salt
}

// Unfinished returns the erasure that was cut short, or nil.
func (l *Ledger) Unfinished() *Erasure {
	if i := slices.IndexFunc(l.Erasures, func(e Erasure) bool { return !e.Done }); i >= 0 {
		return &l.Erasures[i]
	}
	return nil
}

// Forgotten returns the values of all erasures.
func (l *Ledger) Forgotten() *forget.Set {
	var marks []forget.Mark
	for _, e := range l.Erasures {
		marks = append(marks, e.Marks...)
	}
	return forget.NewSet(l.Salt, marks)
}

// Under returns the ledger with other decisions, such as those that a release was judged under. It is only for reading.
func (l *Ledger) Under(decisions []Decision) *Ledger {
	then := *l
	then.Decisions = slices.Clone(decisions)
	then.withholdReasons()
	return &then
}

// withholdReasons keeps erased values out of the reasons, which go into every later receipt.
func (l *Ledger) withholdReasons() {
	forgotten := l.Forgotten()
	withhold := func(reason *string) {
		if forgotten.In([]byte(*reason)) {
			*reason = "(withheld: it named an erased value)"
		}
	}
	for i := range l.Decisions {
		withhold(&l.Decisions[i].Reason)
	}
	for i := range l.Erasures {
		withhold(&l.Erasures[i].Reason)
	}
}
