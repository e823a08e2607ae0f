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
func (h *history) judge(source *contracts.Source, in *intake) (Action, Batch, error) {
	known := in.known
	if in.sha256 == known.SHA256 {
		return Unchanged, known, nil
	}
	if in.grown && known.Excluded && known.Size > 0 {
		return Refused, known, problem.Refusal(fmt.Sprintf("it has grown from batch %d, which is excluded, and would bring those records back; "+
			"take them out of the file, or run `tieout batch include %[1]d`", known.Number))
	}
	if in.grown && h.holders[known.Place] == known.Number {
		return Grown, known, nil
	}

	// A path whose bytes were skipped has no batch of its own to replace.
	if known.Path == in.Path {
		switch {
		case source.Redelivery == contracts.Add:
		case source.Redelivery == contracts.Replace, source.Snapshot, known.Excluded:
			return Replaced, known, nil
		default:
			return Refused, known, problem.Refusal(fmt.Sprintf("batch %d landed from this path with other content; "+
				"in %s declare `redelivery: add` if the file holds further records, or `redelivery: replace` if it corrects the earlier one",
				known.Number, source.Path))
		}
	}
	if held, ok := h.holding(in.sha256); ok {
		return Skipped, held, nil
	}
	return Landed, Batch{}, nil
}
