package tieout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/rejects"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
)

// Decided is what a ruling changed.
type Decided struct {
	// Decisions are the ledger's new entries: none when the ruling stood already.
	Decisions []land.Decision `json:"decisions"`
	// Moved are the other batches whose state changed, such as one that an excluded batch had replaced.
	Moved []Batch `json:"moved,omitempty"`
	// Notes say where the ruling does less than one might think.
	Notes []string `json:"notes,omitempty"`
}

// Decide excludes or includes a batch, or accepts the rejects that it has now. Digits
// of a SHA-256 name every batch with those bytes. Readers see it after the next build.
func (w *Warehouse) Decide(ctx context.Context, ruling land.Ruling, id, reason string) (d Decided, err error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return d, problem.New("say why with --reason TEXT; it goes into the ledger and into later receipts")
	}
	turnFor := w.write
	switch ruling {
	case land.Accept:
		turnFor = w.build
	case land.Exclude, land.Include:
	default:
		return d, problem.New(fmt.Sprintf("%q is not a ruling; use exclude, include or accept", ruling))
	}
	err = turnFor(ctx, func(t *turn) error {
		named, err := t.ledger.Find(id)
		if err != nil {
			return err
		}
		decisions := make([]land.Decision, len(named))
		for i, b := range named {
			if ruling == land.Include && b.Excluded && b.Lost {
				return problem.Refusal(fmt.Sprintf("batch %d cannot be included: retention dropped its bytes on %s, when it was not live, "+
					"so none of its rows are frozen; to count its records, land a copy of %s under another name", b.Number, b.DroppedOn, b.Path))
			}
			decisions[i] = land.Decision{Ruling: ruling, Batch: b.Number, Reason: reason, At: time.Now().UTC().Truncate(time.Second)}
		}
		if ruling == land.Accept {
			if err := t.listRejects(ctx, decisions); err != nil {
				return err
			}
		}
		if d = t.decide(decisions); len(d.Decisions) == 0 {
			return nil
		}
		return t.ledger.Save(ctx, w.store)
	})
	return d, err
}

func (t *turn) decide(decisions []land.Decision) Decided {
	d, before := Decided{Decisions: []land.Decision{}}, t.batches()
	for _, decision := range decisions {
		if t.ledger.Decide(decision) {
			d.Decisions = append(d.Decisions, decision)
		}
	}
	after := t.batches()
	for i, b := range after {
		named := slices.ContainsFunc(d.Decisions, func(d land.Decision) bool { return d.Batch == b.Number })
		switch {
		case !named && b.State != before[i].State:
			if d.Moved = append(d.Moved, b); b.State == Live && b.Lost {
				d.Notes = append(d.Notes, fmt.Sprintf("retention dropped the bytes of batch %d when it was not live, so it cannot be built; "+
					"exclude it too, and land a copy of %s under another name", b.Number, b.Path))
			}
		case named && b.State == Superseded:
			d.Notes = append(d.Notes, fmt.Sprintf("batch %d is superseded, so its records still do not count", b.Number))
		case named && b.State == Excluded:
			d.Notes = append(d.Notes, stillCounted(b, after)...)
		}
	}
	return d
}

// stillCounted names the live batches that hold all the bytes of an excluded one.
func stillCounted(excluded Batch, batches []Batch) (notes []string) {
	for _, b := range batches {
		from := b
		for from.Grown && from.SHA256 != excluded.SHA256 {
			from = batches[from.Replaces-1]
		}
		if b.State == Live && from.SHA256 == excluded.SHA256 {
			notes = append(notes, fmt.Sprintf("batch %d (%s, source %s) holds the same records, and is live", b.Number, b.Path, b.Source))
		}
	}
	return notes
}

// listRejects gives each decision the rejects that its batch has now.
func (t *turn) listRejects(ctx context.Context, decisions []land.Decision) error {
	batches := t.batches()
	decidesOn := func(m *models.Model) bool {
		return m.Source != nil && slices.ContainsFunc(decisions, func(d land.Decision) bool { return batches[d.Batch-1].Source == m.Source.Name })
	}
	err := t.readRejects(ctx, decidesOn, func(r *rejects.Reader) (err error) {
		for i := 0; i < len(decisions) && err == nil; i++ {
			decisions[i].Rejects, err = r.Positions(ctx, decisions[i].Batch)
		}
		return err
	})
	if err != nil || slices.ContainsFunc(decisions, func(d land.Decision) bool { return len(d.Rejects) > 0 }) {
		return err
	}
	b := batches[decisions[len(decisions)-1].Batch-1]
	if b.State != Live {
		return problem.New(fmt.Sprintf("batch %d is %s, so it has no rejects to accept", b.Number, b.State))
	}
	return problem.New(fmt.Sprintf("batch %d has no rejects to accept; `tieout rejects` shows those that have", b.Number))
}
