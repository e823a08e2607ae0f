package duck

import (
	"context"
	"fmt"

	"github.com/tieout/tieout/internal/engine"
)

// Repeats groups by a hash, which is far cheaper than by the values. A collision
// only adds rows, and callers compare the real values.
func (s *session) Repeats(ctx context.Context, relation string, key []string) (string, error) {
	hash := "0"
	if len(key) > 0 {
		hash = "hash(" + engine.Idents(key) + ")"
	}
	hashes, n, err := s.Stage(ctx, fmt.Sprintf(`
		select h from (select %s as h from %s) group by h having count(*) > 1`, hash, relation))
	if n == 0 || err != nil {
		return "", err
	}
	rows, _, err := s.Stage(ctx, fmt.Sprintf(`
		select * from %s where %s in (select h from %s)`, relation, hash, hashes))
	return rows, err
}
