package land

import "slices"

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

// keepTwins is called before a snapshot lands in a place. Later ones that were skipped
// for having the bytes of one that it displaces become batches, so that the newest stays live.
func (l *landing) keepTwins(h *history, source string, place int) {
	seen := l.ledger.Seen[source]
	var later []string
	for path, sighting := range seen {
		if sighting.Batch != 0 && sighting.Place > place {
			later = append(later, path)
		}
	}
	for _, path := range slices.Sorted(slices.Values(later)) {
		sighting := seen[path]
		if twin := l.ledger.Batch(sighting.Batch); twin.Place <= place && !twin.Excluded && !twin.Gone() {
			twin.Path, twin.Place, twin.Replaces, twin.Grown = path, sighting.Place, 0, false
			seen[path] = Sighting{Batch: l.append(h, twin).Number, Stamp: sighting.Stamp}
		}
	}
}
