package scan

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
)

// Rejects returns the rejected records as _row, _line and _reason, in no order, once the scan is drained.
func (sc *Scan) Rejects() column.Feed {
	feed := new(rejectFeed)
	for _, st := range sc.streams {
		for _, t := range sc.tallies(st) {
			for why, g := range t.rejects {
				feed.runs = append(feed.runs, rejectRun{row: record.ID(st.Place, 0), reason: []byte(why.Reason()), steps: g.steps})
			}
		}
	}
	return feed
}

type rejectFeed struct {
	mu   sync.Mutex
	runs []rejectRun
}

// rejectRun is what is left of a [rejectGroup], after the reject at row and line.
type rejectRun struct {
	row, line     int64
	reason, steps []byte
}

func (r *rejectRun) step() int64 {
	step, size := binary.Uvarint(r.steps)
	r.steps = r.steps[size:]
	return int64(step)
}

var rejectColumns = []column.Def{
	{Name: "_row", Type: column.Type{Kind: column.Bigint}},
	{Name: "_line", Type: column.Type{Kind: column.Bigint}},
	{Name: "_reason", Type: column.Type{Kind: column.Text}},
}

func (f *rejectFeed) Columns() []column.Def { return rejectColumns }

func (f *rejectFeed) Cursor() column.Cursor {
	return &rejectCursor{f, column.Chunk{Vectors: make([]column.Vector, len(rejectColumns))}}
}

type rejectCursor struct {
	feed  *rejectFeed
	chunk column.Chunk
}

func (c *rejectCursor) Next() (*column.Chunk, error) {
	f, v := c.feed, c.chunk.Vectors
	for i := range v {
		v[i].Truncate(&rejectColumns[i].Type, 0)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for c.chunk.Rows = 0; c.chunk.Rows < column.ChunkRows && len(f.runs) > 0; c.chunk.Rows++ {
		run := &f.runs[0]
		run.row += run.step()
		run.line += run.step()
		v[0].Ints, v[1].Ints = append(v[0].Ints, run.row), append(v[1].Ints, run.line)
		v[2].AppendText(run.reason)
		if len(run.steps) == 0 {
			f.runs = f.runs[1:]
		}
	}
	if c.chunk.Rows == 0 {
		return nil, io.EOF
	}
	return &c.chunk, nil
}
