package land

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/problem"
)

// Action is what landing did with a file.
type Action string

// The actions.
const (
	Landed    Action = "landed"
	Grown     Action = "grown"     // landed in the place of the batch that it starts with
	Replaced  Action = "replaced"  // landed in the place of the batch from the same path
	Skipped   Action = "skipped"   // the source holds these bytes from elsewhere
	Unchanged Action = "unchanged" // still at its path as it was
	Refused   Action = "refused"
)

// judge says what an input that was read means, and which earlier batch that concerns.
// Delivered reports whether a path is among the source's inputs in this run.
func (h *history) judge(source *contracts.Source, in *intake, delivered func(path string) bool) (Action, Batch, error) {
	known := in.known
	if in.sha256 == known.SHA256 || in.identity() == known.identity() {
		return Unchanged, known, nil
	}
	// A path that has brought a batch of its own is no archive: there, earlier text has come again.
	if b, ok := h.archived(in, h.ledger.Seen[source.Name], delivered); ok && known.Path != in.Path {
		return Unchanged, b, nil
	}
	// A file that was skipped stands apart from the batch that has its bytes, unless the two have records in common.
	if isCopy := known.Path != in.Path; known.Number != 0 && (!isCopy || !source.Snapshot && known.Records > 0) {
		if action, err := h.judgeChange(source, in, isCopy && delivered(known.Path)); action != Landed {
			return action, known, err
		}
	}
	if held, ok := h.holding(in.identity()); ok {
		return Skipped, held, nil
	}
	return Landed, Batch{}, nil
}

var (
	archiveSuffix = regexp.MustCompile(`^(\.[^/]+|~|-\d{8}(\.\w+)?)$`)
	// copySuffix is what a second download of a file is given, and also a log that was rotated.
	copySuffix = regexp.MustCompile(`\.\d+$`)
)

// archived returns the batch whose file has only been compressed, unpacked or given a
// suffix: its text, at its path with more or less on the end. Such a file has not come again.
func (h *history) archived(in *intake, seen map[string]Sighting, delivered func(path string) bool) (Batch, bool) {
	extends := func(long, short string) bool {
		rest, ok := strings.CutPrefix(long, short)
		return ok && archiveSuffix.MatchString(rest) && (rest[0] != '-' || path.Ext(short) != "")
	}
	for _, number := range slices.Backward(h.byDigest[in.identity()]) {
		b := h.ledger.Batch(number)
		if copySuffix.MatchString(in.Path) && delivered(b.Path) && seen[b.Path].Batch == number {
			continue
		}
		if extends(in.Path, b.Path) || extends(b.Path, in.Path) || seen[unsuffixed(in.Path)].Batch == number {
			return b, true
		}
	}
	return Batch{}, false
}

func unsuffixed(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// judgeChange says what other content at a known path means for the batch that has its
// old bytes, or Landed if nothing. That batch may still be another file's, which is elsewhere.
func (h *history) judgeChange(source *contracts.Source, in *intake, elsewhere bool) (Action, error) {
	known, holder := in.known, in.known
	if number := h.holders[known.Place]; number != 0 {
		holder = h.ledger.Batch(number)
	}
	refuse := func(format string, args ...any) (Action, error) {
		return Refused, problem.Refusal(fmt.Sprintf(format, args...))
	}
	// Then a copy of this file has grown and taken the place, or the file that this one is a copy of has changed.
	taken := holder.Number != known.Number && holder.Path != in.Path

	switch {
	case in.grown && known.Excluded && known.Records > 0:
		return refuse("it has grown from batch %d, which is excluded, and would bring those records back; "+
			"take them out of the file, or run `tieout batch include %[1]d`", known.Number)
	case in.grown && !known.Excluded && holder.Number == known.Number:
		return Grown, nil
	case source.Redelivery == contracts.Add:
		return Landed, nil
	case in.grown && taken && h.grewFrom(known):
		return refuse("it and %s have both grown from batch %d, whose records would count twice; "+
			"take them out of this file and give it a new name", holder.Path, known.Number)
	case source.Redelivery == "" && !source.Snapshot && !known.Excluded:
		return refuse("batch %d landed from this path with other content; "+
			"in %s declare `redelivery: add` if the file holds further records, or `redelivery: replace` if it corrects the earlier one",
			known.Number, source.Path)
	case taken, elsewhere:
		return Landed, nil
	case known.Path != in.Path && !known.Excluded:
		return refuse("it had the bytes of batch %d, which landed from %s; if it corrects that batch, "+
			"run `tieout batch exclude %[1]d --reason TEXT`, and otherwise give it a new name", known.Number, known.Path)
	}
	return Replaced, nil
}
