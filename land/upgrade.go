package land

import (
	"maps"
	"slices"
)

// upgrade gives a ledger of format 1 what format 2 records. It changes no batch's number or place.
func (l *Ledger) upgrade() {
	for i := range l.Batches {
		b := &l.Batches[i]
		if b.Kind != "" {
			continue
		}
		// Format 1 ordered snapshots by their places, and did not know which had come together.
		b.Kind, b.Run, l.changed = New, b.Place, true
		switch {
		case b.Grown:
			b.Kind = Grown
		case b.Replaces != 0:
			b.Kind = Correction
		}
	}
	// It kept only a place for a file that it skipped or refused.
	for _, source := range slices.Sorted(maps.Keys(l.Seen)) {
		var skipped []string
		seen := l.Seen[source]
		for file, sighting := range seen {
			if sighting.FormerPlace != 0 {
				skipped = append(skipped, file)
			}
		}
		slices.SortFunc(skipped, compareNaturally)
		for _, file := range skipped {
			l.upgradeSkipped(seen, file)
		}
	}
}

func (l *Ledger) upgradeSkipped(seen map[string]Sighting, file string) {
	sighting := seen[file]
	l.changed = true
	if sighting.Batch == 0 {
		delete(seen, file) // it is read again, and then goes on the record
		return
	}
	b := l.Batch(sighting.Batch)
	b.Kind, b.Other, b.Number = Copy, b.Number, len(l.Batches)+1
	b.Path, b.Place, b.Run, b.Replaces, b.Grown, b.Excluded = file, sighting.FormerPlace, sighting.FormerPlace, 0, false, false
	b.Lost = b.Gone()
	l.Batches, seen[file] = append(l.Batches, b), Sighting{Batch: b.Number, Stamp: sighting.Stamp}
}
