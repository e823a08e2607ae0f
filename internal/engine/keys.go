package engine

import "context"

// KeyIndex is a session that keeps the hashes of a part's keys beside it, and so
// can often answer for the part without reading it. Each answer may hold too much, never too little.
type KeyIndex interface {
	// StoreKeyed is Store, for rows that will be looked up by key.
	StoreKeyed(ctx context.Context, query string, columns []Column, key []string) (Part, error)
	// RepeatsIn is Repeats for a relation whose rows all come from these parts.
	RepeatsIn(ctx context.Context, parts []Part, relation string, key []string) (string, error)
	// Holding returns the parts that may hold a key of the relation.
	Holding(ctx context.Context, parts []Part, relation string, key []string) ([]Part, error)
}

// Keys returns a session's index of keys, or one that knows nothing and has every part read.
func Keys(session Session) KeyIndex {
	if index, ok := session.(KeyIndex); ok {
		return index
	}
	return unindexed{session}
}

type unindexed struct{ Session }

func (u unindexed) StoreKeyed(ctx context.Context, query string, columns []Column, _ []string) (Part, error) {
	return u.Store(ctx, query, columns)
}

func (u unindexed) RepeatsIn(ctx context.Context, _ []Part, relation string, key []string) (string, error) {
	return u.Repeats(ctx, relation, key)
}

func (unindexed) Holding(_ context.Context, parts []Part, _ string, _ []string) ([]Part, error) {
	return parts, nil
}
