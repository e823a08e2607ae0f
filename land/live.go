package land

import (
	"maps"
	"slices"

	"github.com/tieout/tieout/contracts"
)

// history indexes one source's batches.
type history struct {
	ledger   *Ledger
	snapshot bool
	// holders has, for each place in landing order, its newest batch that is not excluded.
	holders   map[int]int
	lastPlace int
	// byDigest has the batches by their identity, and byName by their bare path.
	byDigest, byName map[string][]int
}

func (l *Ledger) history(source *contracts.Source) *history {
	h := &history{ledger: l, snapshot: source.Snapshot, holders: map[int]int{}, byDigest: map[string][]int{}, byName: map[string][]int{}}
	for _, b := range l.Batches {
		if b.Source == source.Name {
			h.add(b)
		}
	}
	return h
}

func (h *history) add(b Batch) {
	h.byDigest[b.identity()] = append(h.byDigest[b.identity()], b.Number)
	name := bare(b.Path)
	h.byName[name] = append(h.byName[name], b.Number)
	if !b.Excluded {
		h.holders[b.Place] = b.Number
		h.lastPlace = max(h.lastPlace, b.Place)
	}
}

func (h *history) stands(b Batch) bool {
	return h.holders[b.Place] == b.Number && (!h.snapshot || b.Place == h.lastPlace)
}

// holding returns a batch that makes these bytes old news. Bytes that were
// superseded are news again, unless a grown copy still has them.
func (h *history) holding(identity string) (Batch, bool) {
	for _, number := range slices.Backward(h.byDigest[identity]) {
		b := h.ledger.Batch(number)
		if b.Lost {
			continue // it can never count again, so its bytes may come again
		}
		if b.Excluded || h.stands(b) || !h.snapshot && h.grewFrom(b) {
			return b, true
		}
	}
	return Batch{}, false
}

// grewFrom reports whether the batch that has b's place came from b by growth alone.
func (h *history) grewFrom(b Batch) bool {
	return slices.Contains(h.ledger.growth(h.holders[b.Place]), b.Number)
}

// growth returns a batch's number and those of the batches that it grew from, newest first.
func (l *Ledger) growth(number int) []int {
	numbers := []int{number}
	for b := l.Batch(number); b.Grown; b = l.Batch(b.Replaces) {
		numbers = append(numbers, b.Replaces)
	}
	return numbers
}

// Live returns the batches whose records count, in landing order. Excluding a
// batch brings back the one that it had superseded.
func (l *Ledger) Live(source *contracts.Source) []Batch {
	h := l.history(source)
	var live []Batch
	counted := map[string]bool{}
	for _, place := range slices.Sorted(maps.Keys(h.holders)) {
		// A file may have been replaced by bytes that another path had brought already.
		if b := l.Batch(h.holders[place]); h.stands(b) && !counted[b.identity()] {
			counted[b.identity()] = true
			live = append(live, b)
		}
	}
	return live
}
