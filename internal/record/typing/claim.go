package typing

import (
	"bytes"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/record"
)

// Claim decides by the cells that a row has, whatever its width. There are none for JSON that cannot be parsed.
func (t *Typist) Claim(s *contracts.Source, raw []byte, cells []record.Cell) record.Claim {
	if s.ControlLines != nil && t.Picks(s.ControlLines, raw, cells, record.Ignored) == record.Ignored {
		return record.Ignored
	}
	if s.Ignore != nil {
		verdict := t.Picks(s.Ignore, raw, cells, record.Ignored)
		if verdict != record.Unclaimed {
			return verdict
		}
	}
	if s.Match == nil {
		return record.Taken
	}
	return t.Picks(s.Match, raw, cells, record.Taken)
}

// Picks returns picked for a record that a selector picks.
func (t *Typist) Picks(s contracts.Selector, raw []byte, cells []record.Cell, picked record.Claim) record.Claim {
	if cells == nil {
		return record.Unclaimed
	}
entries:
	for _, tests := range s {
		for i := range tests {
			c := cells[tests[i].Slot]
			if c.Form == record.Repeated {
				return record.Disputed
			}
			if c.Form <= record.Null && tests[i].Blank {
				continue
			}
			if c.Form < record.JSONEscaped || !tests[i].Passes(bytes.TrimSpace(record.Unescape(raw, c, &t.Scratch))) {
				continue entries
			}
		}
		return picked
	}
	return record.Unclaimed
}
