package contracts

import "bytes"

// admit splits a row and decides what it is, before its width or its values are judged.
// It returns the cells of a sound record that the source takes, and tallies any other row.
func (c *cursor) admit(row []byte, at *span) (cells []cell, admitted bool) {
	cells, fl := c.splitter.split(row)
	if c.stream.shape.transcoded && bytes.Contains(row, replacementCharacter) {
		fl = badEncoding
	}
	c.cells = cells
	verdict := c.claim(c.source, row, cells)
	if verdict == taken && fl == sound {
		return cells, true
	}
	switch {
	case bytes.HasPrefix(row, placeholder):
		fl = withheld
	case verdict == ignored && c.notes != nil && c.noteControlLine(row, cells, at):
		return nil, false
	case verdict == ignored, verdict == unclaimed && c.siblingClaims(row, fl):
		c.tally.ignored++
		c.noteRecord(row, cells, at, wasLeft)
		return nil, false
	case fl != sound:
		fl = c.splitter.whyMalformed(row, fl)
	case verdict == disputed:
		fl = disputedClaim
	default:
		c.tally.unclaimed.add(at.line)
		c.noteRecord(row, cells, at, wasLeft)
		return nil, false
	}
	c.tally.reject(cause{flaw: fl}, at).malformed++
	c.noteRecord(row, cells, at, wasMalformed)
	return nil, false
}

// siblingClaims reports whether another source of the file answers for a row. One with
// a flaw may be this source's own, so there it is not enough that the other takes everything.
func (c *cursor) siblingClaims(row []byte, fl flaw) bool {
	for _, sibling := range c.stream.Siblings {
		cells, _ := c.splitterFor(sibling).split(row) // the sibling's own scan judges the flaw
		verdict := c.claim(sibling, row, cells)
		byDefault := verdict == taken && sibling.match == nil
		if verdict != unclaimed && (fl == sound || !byDefault) {
			return true
		}
	}
	return false
}
