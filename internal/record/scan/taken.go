package scan

import (
	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/record"
)

// Leaving types records on their way out, by the code that would have typed them in a build.
type Leaving struct {
	*cursor
	gaps []int64
}

// NewLeaving starts on the records of one file.
func NewLeaving(s *contracts.Source, f format.File) Leaving {
	scan := New(s, []Input{{}}, false)
	st := scan.streams[0]
	st.file, st.shape = f, f.Shape()
	c := newCursor(scan)
	scan.cursors = append(scan.cursors, c)
	c.turnTo(st)
	return Leaving{cursor: c}
}

// Add types one more.
func (c *Leaving) Add(record []byte, at format.Span) error {
	c.gaps = append(c.gaps, at.Position)
	c.chunk.Rows, c.bytes = 0, 0
	c.dropPartialRow()
	at.Start, at.End = 0, uint32(len(record))
	c.block.Data, c.pending = record, []format.Span{at}
	return c.typePending()
}

// Total keeps only what a balance can hold: an id that is a number must not live on as a sum.
func (c *Leaving) Total() record.Erased {
	totals := c.scan.Totals()[0]
	erased := record.Erased{Records: totals.Records, Currencies: totals.Currencies, Gaps: c.gaps}
	for _, r := range totals.Rejects {
		erased.Currencies = erased.Currencies.Plus(r.Currencies)
	}
	for _, f := range c.source.Fields {
		if !f.IsAmount() || f.Subject != "" || erased.Records == 0 {
			continue
		}
		sum, read := totals.Sums[f.Name], totals.Records
		for _, r := range totals.Rejects {
			sum, read = sum.Add(r.Sums[f.Name]), read-r.Unreadable[f.Name]
		}
		erased.Sums, erased.Read = record.With(erased.Sums, f.Name, sum), record.With(erased.Read, f.Name, read)
	}
	return erased
}
