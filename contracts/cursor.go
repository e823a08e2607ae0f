package contracts

import (
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/record/column"
)

// chunkBytes ends a chunk of long records early, which bounds its memory.
const chunkBytes = 4 << 20

// cursor is one thread's share of a scan.
type cursor struct {
	typist
	scan   *Scan
	source *Source
	chunk  column.Chunk
	bytes  int // of the records in chunk

	block   block
	pending []span // the block's records that are still to be typed

	// These belong to the block's input.
	stream    *stream
	tally     *tally
	splitter  splitter
	splitters map[*Source]splitter

	tallies map[*stream]*tally

	// notes are for the input's audit, or nil if it has none. The chunk's rows from noted on are not in them yet.
	notes *notes
	noted int
	// These are room to work in.
	figure column.Vector
	marks  []oddMark
}

func newCursor(sc *Scan) *cursor {
	c := &cursor{typist: newTypist(sc.source), scan: sc, source: sc.source, splitters: map[*Source]splitter{}, tallies: map[*stream]*tally{}}
	for i := range sc.columns {
		c.chunk.Vectors = append(c.chunk.Vectors, column.NewVector(&sc.columns[i].Type))
	}
	return c
}

func (c *cursor) Next() (*column.Chunk, error) {
	c.chunk.Rows, c.bytes = 0, 0
	c.dropPartialRow()
	for c.hasRoom() {
		if len(c.pending) == 0 {
			st, err := c.scan.nextBlock(c.stream, &c.block)
			if err != nil {
				return nil, err
			}
			if st == nil {
				break
			}
			if st != c.stream {
				c.turnTo(st)
			}
			c.pending = c.block.records
			if st.audit != nil {
				c.notes = st.audit.newNotes()
			}
		}
		if err := c.typePending(); err != nil {
			return nil, c.scan.fail(c.stream.blame(err))
		}
	}
	if c.chunk.Rows == 0 {
		return nil, io.EOF
	}
	if c.scan.digests != nil {
		c.scan.digests.add(c.source.Fields, &c.chunk)
	}
	return &c.chunk, nil
}

func (c *cursor) hasRoom() bool { return c.chunk.Rows < column.ChunkRows && c.bytes < chunkBytes }

func (c *cursor) dropPartialRow() {
	for i := range c.chunk.Vectors {
		c.chunk.Vectors[i].Truncate(&c.scan.columns[i].Type, c.chunk.Rows)
	}
}

// turnTo moves on to another input. A cursor leaves one only when it is spent, so it never comes back.
func (c *cursor) turnTo(st *stream) {
	c.stream, c.tally, c.notation = st, newTally(c.source), st.shape.notation
	c.tallies[st] = c.tally
	c.unread.round++
	clear(c.splitters)
	c.splitter = c.splitterFor(c.source)
}

func (c *cursor) splitterFor(s *Source) splitter {
	if c.splitters[s] == nil {
		c.splitters[s] = c.stream.file.splitter(judgedReading(s), &c.unread)
	}
	return c.splitters[s]
}

// typePending types records until the block is spent or the chunk is full.
func (c *cursor) typePending() error {
	fields, first := c.source.Fields, c.chunk.Rows
	own := c.chunk.Vectors[len(fields):]
	base := int64(c.stream.Place) * RowsPerBatch
	done := 0
	c.noted = first
	for ; done < len(c.pending) && c.hasRoom(); done++ {
		at := &c.pending[done]
		record := c.block.data[at.start:at.end]
		if !c.take(record, at) {
			if err := c.splitter.refusal(record, at.line); err != nil {
				return err
			}
			continue
		}
		c.chunk.Rows++
		c.bytes += len(record)
		c.tally.positions.addInt(at.position)
		own[0].Ints = append(own[0].Ints, base+at.position)
		if len(own) > 1 {
			own[1].AppendText([]byte(c.stream.File))
			own[2].Ints = append(own[2].Ints, int64(c.stream.Batch))
			own[3].Ints = append(own[3].Ints, at.line)
			appendDate(&own[4], c.stream.Date)
		}
	}
	c.pending = c.pending[done:]
	if c.notes != nil {
		c.noteTyped()
		if len(c.pending) == 0 {
			c.handNotes()
		}
	}
	c.tally.typed += int64(c.chunk.Rows - first)
	c.splitTyped(first)
	for i := range fields {
		if fields[i].isAmount() {
			c.tally.sums[i].addRows(&c.chunk.Vectors[i], first)
		}
		nulls := c.chunk.Vectors[i].Nulls
		earlier, _ := slices.BinarySearch(nulls, uint32(first))
		c.tally.nulls[i] += int64(len(nulls) - earlier)
	}
	return nil
}

func appendDate(v *column.Vector, date FileDate) {
	if !date.Known() {
		v.AppendNull(&column.Type{Kind: column.Date})
		return
	}
	v.Ints = append(v.Ints, date.Day.Unix()/(24*60*60))
}

var replacementCharacter = []byte(string(utf8.RuneError))

// take appends a record's fields to the chunk, or else tallies why not.
func (c *cursor) take(record []byte, at *span) bool {
	c.unread.keys, c.unread.columns, c.signs = c.unread.keys[:0], c.unread.columns[:0], c.signs[:0]
	cells, admitted := c.admit(record, at)
	if !admitted {
		return false
	}
	if len(c.unread.columns) > 0 {
		c.tally.noteNameless(c.unread.columns, at.line)
	}
	fields, vectors := c.source.Fields, c.chunk.Vectors
	for i := range fields {
		f := &fields[i]
		// The usual case, in line: text that stands as it was written.
		if cell := &cells[f.slot]; cell.form >= jsonString && f.Type.Kind == column.Text && f.nullIf == nil {
			vectors[i].AppendText(record[cell.start:cell.end])
		} else if fl := c.put(f, record, *cell, &vectors[i]); fl != sound {
			c.reject(i, fl, record, cells, at)
			return false
		}
	}
	if len(c.unread.keys)+len(c.signs) > 0 {
		c.unread.report(c.tally.noteField)
		c.tally.noteSigns(c.signs, at.line)
	}
	if c.source.Controls != nil {
		c.noteRecord(record, cells, at, wasTyped)
	}
	return true
}

// reject tallies a record whose first flaw is in the given field, with the amounts that can still be read.
func (c *cursor) reject(flawed int, fl flaw, record []byte, cells []cell, at *span) {
	fields := c.source.Fields
	why := cause{c.culprit, fl}
	if c.culprit == nil {
		why = cause{&fields[flawed], c.splitter.whyUnfit(record, fields[flawed].slot, fl)}
	}
	if why.flaw.isOfRecord() {
		why.field = nil
	}
	group := c.tally.reject(why, at)
	c.noteRecord(record, cells, at, wasRejected)
	c.noteBroken(&fields[flawed], record, cells, at)
	c.culprit = nil
	for i := range fields {
		f, v := &fields[i], &c.chunk.Vectors[i]
		switch {
		case !f.isAmount():
		case i == flawed || i > flawed && c.put(f, record, cells[f.slot], v) != sound:
			group.unreadable[i]++
		default:
			group.sums[i].addRows(v, c.chunk.Rows)
			c.splitRejected(group.split, i, record, cells)
		}
	}
	c.unread.report(c.tally.noteField)
	c.dropPartialRow()
}
