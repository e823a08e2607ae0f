package land

import (
	"regexp"
	"slices"
	"strings"
)

var (
	packings = []string{".gz", ".zst", ".zstd", ""}
	backups  = []string{".old", ".bak", ".orig", "~"}
	// serialSuffix follows an extension. A log is given one when it is rotated, and so is a second download.
	serialSuffix = regexp.MustCompile(`(\.[A-Za-z]\w*)(\.\d{1,3}|-\d{8})$`)
)

// mostKin is how many earlier batches of its name a file is held against, to see if it has grown from one.
const mostKin = 4

func without(path string, suffixes []string) string {
	for _, suffix := range suffixes {
		if rest, ok := strings.CutSuffix(path, suffix); ok {
			return rest
		}
	}
	return path
}

func unpacked(path string) string { return without(path, packings) }

// bare returns a path without what compressing its file or backing it up has added.
func bare(path string) string { return without(unpacked(path), backups) }

func unrotated(path string) string { return serialSuffix.ReplaceAllString(bare(path), "$1") }

// sighting returns what was last seen of a file: at its path, or where it was before it was compressed or unpacked.
func (l *landing) sighting(source string, in Input) Sighting {
	if in.Nameless {
		return Sighting{}
	}
	seen := l.ledger.Seen[source]
	last := seen[in.Path]
	if last.vouchesFor(in) {
		return last
	}
	for _, packing := range packings {
		if path := unpacked(in.Path) + packing; !l.paths[path] && seen[path].Batch > last.Batch {
			last = Sighting{Batch: seen[path].Batch, Place: seen[path].Place}
		}
	}
	return last
}

// kin returns the last few batches that a file may have grown from before it was archived at this path.
func (h *history) kin(path string) (batches []Batch) {
	if h.snapshot {
		return nil
	}
	for _, name := range slices.Compact([]string{bare(path), unrotated(path)}) {
		numbers := h.byName[name]
		for _, number := range numbers[max(0, len(numbers)-mostKin):] {
			if b := h.ledger.Batch(number); b.Records > 0 && (b.Excluded || h.stands(b)) && b.Path != path {
				batches = append(batches, b)
			}
		}
	}
	return batches
}

// archived returns the batch whose file has only been compressed, backed up or rotated. Such a file has not come again.
func (h *history) archived(in *intake, seen map[string]Sighting, delivered func(path string) bool) (Batch, bool) {
	for _, number := range slices.Backward(h.byDigest[in.identity()]) {
		b := h.ledger.Batch(number)
		stayed := delivered(b.Path) && seen[b.Path].Batch == number
		if b.Path != in.Path && (bare(b.Path) == bare(in.Path) || seen[bare(in.Path)].Batch == number || bare(b.Path) == unrotated(in.Path) && !stayed) {
			return b, true
		}
	}
	return Batch{}, false
}
