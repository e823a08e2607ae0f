package publish

import "slices"

// Numbers is a set of releases: all up to one, and some later ones.
type Numbers struct {
	Through int   `json:"through"`
	Also    []int `json:"also,omitempty"`
}

// Has reports whether a release is in the set.
func (s Numbers) Has(release int) bool {
	return release > 0 && release <= s.Through || slices.Contains(s.Also, release)
}

// Last returns the newest release in the set, or 0.
func (s Numbers) Last() int { return slices.Max(append([]int{s.Through}, s.Also...)) }

// with returns the set with more releases, and whether any of them is new to it.
func (s Numbers) with(releases []int) (next Numbers, grown bool) {
	added := slices.DeleteFunc(slices.Clone(releases), s.Has)
	next = Numbers{s.Through, slices.Sorted(slices.Values(append(added, s.Also...)))}
	for len(next.Also) > 0 && next.Also[0] == next.Through+1 {
		next = Numbers{next.Through + 1, next.Also[1:]}
	}
	return next, len(added) > 0
}

// UpTo lists the releases from the first to last.
func UpTo(last int) (releases []int) {
	for number := 1; number <= last; number++ {
		releases = append(releases, number)
	}
	return releases
}
