package record

// Unread holds what the record in hand has that no field reads, until it is known whether the source takes the record.
type Unread struct {
	// Round tells one tally from the next, so that a key is reported once to each. While it is 0, none is.
	Round int
	Keys  []*UnreadKey
	// Columns are the numbers of those that have a value and no name.
	Columns []int
}

// UnreadKey is a key that a splitter has met.
type UnreadKey struct {
	Label string // empty when it is not worth reporting
	noted int
}

// Add holds a key, unless it has been reported in this round.
func (u *Unread) Add(k *UnreadKey) {
	if k.noted != u.Round && k.Label != "" {
		u.Keys = append(u.Keys, k)
	}
}

// Report hands over the labels of the keys that are held.
func (u *Unread) Report(note func(label string)) {
	for _, k := range u.Keys {
		k.noted = u.Round
		note(k.Label)
	}
}
