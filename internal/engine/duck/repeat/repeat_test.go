package repeat

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFindAgreesWithAMapWhateverTheRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	hashes := []uint64{0, 0, 1<<64 - 1}
	for range 300_000 {
		hashes = append(hashes, random.Uint64())
		if random.IntN(10) == 0 {
			hashes = append(hashes, hashes[random.IntN(len(hashes))])
		}
	}
	counts := map[uint64]int{}
	var want []uint64
	for _, h := range hashes {
		counts[h]++
		if counts[h] == 2 {
			want = append(want, h)
		}
	}
	slices.Sort(want)

	pour := func(s *Sieve) error {
		for some := range slices.Chunk(hashes, 2048) {
			s.Add(some)
		}
		return nil
	}
	for _, room := range []int64{1 << 20, int64(len(hashes)), 70_000} {
		got, err := find(pour, room)
		slices.Sort(got)
		if err != nil || !slices.Equal(want, got) {
			t.Errorf("with room for %d: %v\n%s", room, err, cmp.Diff(want, got))
		}
	}
}
