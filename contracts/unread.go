package contracts

// unreadKeys holds what the record in hand has that no field reads, until it is known whether the source takes the record.
type unreadKeys struct {
	// round tells one tally from the next, so that a key is reported once to each. While it is 0, none is.
	round int
	keys  []*unreadKey
	// columns are the numbers of those that have a value and no name.
	columns []int
}

// unreadKey is a key that a splitter has met.
type unreadKey struct {
	label string // empty when it is not worth reporting
	noted int
}

// add holds a key, unless it has been reported in this round.
func (u *unreadKeys) add(k *unreadKey) {
	if k.noted != u.round && k.label != "" {
		u.keys = append(u.keys, k)
	}
}

// report hands over the labels of the keys that are held.
func (u *unreadKeys) report(note func(label string)) {
	for _, k := range u.keys {
		k.noted = u.round
		note(k.label)
	}
}
