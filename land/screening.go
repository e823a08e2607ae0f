package land

import (
	"slices"

	"github.com/tieout/tieout/contracts"
)

// Screening is what is known of the paths under forbid and redact in a batch, whenever they were declared.
type Screening struct {
	// Searched are the paths that it was searched for. Found are those whose keys stand in it, and Exposed those whose values still do.
	Searched []string `json:"searched,omitempty"`
	Found    []string `json:"found,omitempty"`
	Exposed  []string `json:"exposed,omitempty"`
	// Cleared has, for each path whose values were taken out after landing, the newest release by then.
	Cleared map[string]int `json:"cleared,omitempty"`
	// Undated is set for a batch that format 1 redacted, which kept no record of when. It is the newest release that may be from before.
	Undated int `json:"undated,omitempty"`
}

func pathsWhere(paths []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wanted(path) })
}

// Unsearched returns those of some paths of which nothing is known in the batch.
func (b Batch) Unsearched(paths []string) []string {
	return pathsWhere(paths, func(path string) bool {
		// Format 1 kept no record of searches, and the rows of a redacted field are all that can be left of such a batch.
		hashed := b.Gone() && contracts.HasPath(b.Redacted, path)
		return b.Kind != Unreadable && !hashed && !contracts.HasPath(b.Screening.Searched, path)
	})
}

// Exposed returns those of some paths whose values are known to stand in the batch's bytes.
func (b Batch) Exposed(paths []string) []string {
	return pathsWhere(paths, func(path string) bool { return !b.Gone() && contracts.HasPath(b.Screening.Exposed, path) })
}

// HeldIn returns those of some paths whose values the batch may have had when a release was built from it.
func (b Batch) HeldIn(release int, paths []string) []string {
	held := slices.Concat(b.Unsearched(paths), b.Screening.Exposed)
	for path, newest := range b.Screening.Cleared {
		if release <= newest {
			held = append(held, path)
		}
	}
	return pathsWhere(paths, func(path string) bool { return contracts.HasPath(held, path) })
}
