package land

import (
	"fmt"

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
	own := func(path string) bool {
		return path == in.Path || unpacked(path) == unpacked(in.Path) && !delivered(path)
	}
	// At a path that has brought a batch of its own, text that was superseded has come again.
	if b, ok := h.archived(in, h.ledger.Seen[source.Name], delivered); ok && (!own(known.Path) || h.stands(b)) {
		return Unchanged, b, nil
	}
	if in.grown() && in.start.identity() != known.identity() {
		known = in.start
	}
	// A file that was skipped stands apart from the batch that has its bytes, unless the two have records in common.
	if isCopy := !own(known.Path); known.Number != 0 && (!isCopy || !source.Snapshot && known.Records > 0) {
		if action, err := h.judgeChange(source, in, known, own, isCopy && delivered(known.Path)); action != Landed {
			return action, known, err
		}
	}
	if held, ok := h.holding(in.identity()); ok {
		return Skipped, held, nil
	}
	return Landed, Batch{}, nil
}

// judgeChange says what other content at a known path means for the batch that has its
// old bytes, or Landed if nothing. That batch may still be another file's, which is elsewhere.
func (h *history) judgeChange(source *contracts.Source, in *intake, known Batch, own func(path string) bool, elsewhere bool) (Action, error) {
	holder := known
	if number := h.holders[known.Place]; number != 0 {
		holder = h.ledger.Batch(number)
	}
	refuse := func(format string, args ...any) (Action, error) {
		return Refused, problem.Refusal(fmt.Sprintf(format, args...))
	}
	// Then a copy of this file has grown and taken the place, or the file that this one is a copy of has changed.
	taken := holder.Number != known.Number && !own(holder.Path)

	switch {
	case in.grown() && known.Excluded && known.Records > 0:
		return refuse("it has grown from batch %d, which is excluded, and would bring those records back; "+
			"take them out of the file, or run `tieout batch include %[1]d`", known.Number)
	case in.grown() && !known.Excluded && holder.Number == known.Number:
		return Grown, nil
	case source.Redelivery == contracts.Add:
		return Landed, nil
	case in.grown() && taken && h.grewFrom(known):
		return refuse("it and %s have both grown from batch %d, whose records would count twice; "+
			"take them out of this file and give it a new name", holder.Path, known.Number)
	case source.Redelivery == "" && !source.Snapshot && !known.Excluded:
		return refuse("batch %d landed from this path with other content; "+
			"in %s declare `redelivery: add` if the file holds further records, or `redelivery: replace` if it corrects the earlier one",
			known.Number, source.Path)
	case taken, elsewhere:
		return Landed, nil
	case !own(known.Path) && !known.Excluded:
		return refuse("it had the bytes of batch %d, which landed from %s; if it corrects that batch, "+
			"run `tieout batch exclude %[1]d --reason TEXT`, and otherwise give it a new name", known.Number, known.Path)
	}
	return Replaced, nil
}
