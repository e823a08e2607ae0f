package land

import (
	"maps"
	"slices"
)

// lastPlace returns the highest place in landing order that a batch or a file that did not land has.
func (l *Ledger) lastPlace() (last int) {
	for _, b := range l.Batches {
		last = max(last, b.Place)
	}
	for _, seen := range l.Seen {
		for _, sighting := range seen {
			last = max(last, sighting.Place)
		}
	}
	return last
}

// placeFor returns the place of a file that replaces nothing: the one that it took when it was skipped or refused, or else the next.
func (l *landing) placeFor(seen Sighting) int {
	if seen.Place == 0 {
		l.lastPlace++
		return l.lastPlace
	}
	return seen.Place
}

// append gives a batch its number and enters it.
func (l *landing) append(h *history, b Batch) Batch {
	b.Number, b.LandedAt = len(l.ledger.Batches)+1, l.now
	l.ledger.Batches, l.changed = append(l.ledger.Batches, b), true
	h.add(b)
	return b
}

// keepTwins is called before a snapshot is corrected. Later ones that were skipped
// for having the same bytes become batches, so that the newest stays live.
func (l *landing) keepTwins(h *history, corrected Batch) {
	seen := l.ledger.Seen[corrected.Source]
	for _, path := range slices.Sorted(maps.Keys(seen)) {
		if sighting := seen[path]; sighting.Batch == corrected.Number && sighting.Place > corrected.Place && !corrected.Excluded && !corrected.Gone() {
			twin := corrected
			twin.Path, twin.Place, twin.Replaces, twin.Grown = path, sighting.Place, 0, false
			seen[path] = Sighting{Batch: l.append(h, twin).Number, Stamp: sighting.Stamp}
		}
	}
}
