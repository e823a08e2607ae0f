// Package repeat finds the values that occur more than once among millions of hashes, in bounded memory.
package repeat

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
)

const (
	// Hashes are dealt into buckets by their top bits, so that each bucket's table fits in a core's cache.
	bucketBits = 8
	blockSize  = 512
	hashBytes  = 8
)

// Sieve takes hashes from several goroutines.
type Sieve struct {
	mu sync.Mutex
	// Only the hashes that leave share when divided by shares are kept, and only until room have been seen.
	share, shares uint64
	room, seen    int64
	open          [1 << bucketBits][]uint64
	full          [1 << bucketBits][][]uint64
}

// Find returns the hashes that fill adds more than once. If they are too many to hold
// in so many bytes it takes them a share at a time, and fill has to add them all again for each.
func Find(bytes int64, fill func(*Sieve) error) ([]uint64, error) { return find(fill, bytes/hashBytes) }

func find(fill func(*Sieve) error, room int64) ([]uint64, error) {
	all := &Sieve{shares: 1, room: room}
	if err := fill(all); err != nil {
		return nil, err
	}
	if all.seen <= room {
		return all.repeated(), nil
	}
	var repeated []uint64
	shares := uint64(all.seen/room + 1)
	for share := range shares {
		sieve := &Sieve{share: share, shares: shares, room: math.MaxInt64}
		if err := fill(sieve); err != nil {
			return nil, err
		}
		repeated = append(repeated, sieve.repeated()...)
	}
	return repeated, nil
}

// Add takes some hashes.
func (s *Sieve) Add(hashes []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen += int64(len(hashes))
	if s.seen > s.room {
		return
	}
	for _, h := range hashes {
		if s.shares > 1 && h%s.shares != s.share {
			continue
		}
		b := h >> (64 - bucketBits)
		if len(s.open[b]) == blockSize {
			s.full[b], s.open[b] = append(s.full[b], s.open[b]), make([]uint64, 0, blockSize)
		}
		s.open[b] = append(s.open[b], h)
	}
}

func (s *Sieve) repeated() []uint64 {
	workers := runtime.GOMAXPROCS(0)
	found := make([][]uint64, workers)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			var t table
			for b := w; b < len(s.open); b += workers {
				found[w] = t.repeated(found[w], append(s.full[b], s.open[b]))
			}
		})
	}
	wg.Wait()
	return slices.Concat(found...)
}

// table counts hashes up to two, by open addressing.
type table struct {
	hashes []uint64
	counts []uint8
}

func (t *table) repeated(found []uint64, blocks [][]uint64) []uint64 {
	width := bits.Len(uint((len(blocks)-1)*blockSize+len(blocks[len(blocks)-1]))) + 1
	if size := 1 << width; size > len(t.hashes) {
		t.hashes, t.counts = make([]uint64, size), make([]uint8, size)
	}
	hashes, counts := t.hashes[:1<<width], t.counts[:1<<width]
	clear(counts)
	for _, block := range blocks {
		for _, h := range block {
			i := h << bucketBits >> (64 - width)
			for counts[i] != 0 && hashes[i] != h {
				i = (i + 1) & (1<<width - 1)
			}
			if counts[i] == 1 {
				found = append(found, h)
			}
			hashes[i], counts[i] = h, min(counts[i]+1, 2)
		}
	}
	return found
}
