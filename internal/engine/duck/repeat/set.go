package repeat

import (
	"math/bits"
	"slices"
	"sync"
)

// Set is some hashes that many more are tried against.
type Set struct {
	mu     sync.Mutex
	hashes []uint64
	once   sync.Once
	// filter has four bits set in one word for each hash, and turns nearly all others away.
	filter []uint64
	shift  int
}

// Add takes hashes from several goroutines, before any are tried.
func (s *Set) Add(hashes []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hashes = append(s.hashes, hashes...)
}

func pattern(h uint64) uint64 {
	return 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

// HasAny reports whether one of the hashes is in the set.
func (s *Set) HasAny(hashes []uint64) bool {
	s.once.Do(func() {
		slices.Sort(s.hashes)
		width := bits.Len(uint(len(s.hashes) / 2))
		s.filter, s.shift = make([]uint64, 1<<width), 64-width
		for _, h := range s.hashes {
			s.filter[h>>s.shift] |= pattern(h)
		}
	})
	for _, h := range hashes {
		if want := pattern(h); s.filter[h>>s.shift]&want == want {
			if _, found := slices.BinarySearch(s.hashes, h); found {
				return true
			}
		}
	}
	return false
}
