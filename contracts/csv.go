package contracts

import (
	"bytes"
	"math/bits"
	"unicode/utf8"
)

// dialect is the syntax of one CSV file. Spaces around a cell are padding unless they
// are inside its quotes, and a quote is special only at the start of a cell.
type dialect struct{ delimiter, newline byte }

// closingQuote starts after an opening quote. It returns len(b) when there is none.
func closingQuote(b []byte, i int) (end int, written form) {
	written = csvText
	for i = nearby(b, i, '"'); peek(b, i+1) == '"'; i = nearby(b, i+2, '"') {
		written = csvEscaped
	}
	return i, written
}

// nearby is indexFrom for a byte that is seldom far away.
func nearby(b []byte, i int, c byte) int {
	for ; i+8 <= len(b); i += 8 {
		w := word(b, i) ^ uint64(c)*ones
		if marks := (w - ones) &^ w & highBits; marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(b) && b[i] != c {
		i++
	}
	return i
}

// skipPadding passes the spaces before a cell, or after its closing quote.
func (d dialect) skipPadding(b []byte, i int) int {
	for peek(b, i) == ' ' && d.delimiter != ' ' {
		i++
	}
	return i
}

// unpadded returns where the text from start to end stops without its last spaces.
func (d dialect) unpadded(b []byte, start, end int) int {
	for end > start && b[end-1] == ' ' && d.delimiter != ' ' {
		end--
	}
	return end
}

// recordEnd extends a record whose first line ends at lineEnd over any quoted line
// breaks. It returns len(b) if b ends first. open is -1, or else the index of a quote
// that is not closed, or is closed in mid-cell on a later line and so has swallowed records.
func (d dialect) recordEnd(b []byte, start, lineEnd int) (end int, lines int64, open int) {
	lines = 1
	for i := indexFrom(b[:lineEnd], start, '"'); i < lineEnd; i = nearby(b[:lineEnd], i+1, '"') {
		if before := d.unpadded(b, start, i); before > start && b[before-1] != d.delimiter {
			continue
		}
		open = i
		if i, _ = closingQuote(b, i+1); i == len(b) {
			return i, lines, open
		}
		if i < lineEnd {
			continue
		}
		if next := d.skipPadding(b, i+1); next < len(b) && b[next] != d.delimiter && b[next] != '\n' && b[next] != '\r' {
			return i, lines, open
		}
		lines += int64(bytes.Count(b[lineEnd:i], []byte{d.newline}))
		lineEnd = indexFrom(b, i, d.newline)
	}
	return lineEnd, lines, -1
}

// quotedCell reads the cell whose opening quote is at i, and returns the index of the delimiter after it.
func (d dialect) quotedCell(record []byte, i int) (c cell, end int, ok bool) {
	closing, written := closingQuote(record, i+1)
	end = d.skipPadding(record, closing+1)
	return cell{start: uint32(i + 1), end: uint32(closing), form: written}, end, end == len(record) || peek(record, end) == d.delimiter
}

// texts returns a row's cells, trimmed, or nil if its quotes are wrong. It serves the search for a header.
func (d dialect) texts(row []byte) (texts []string) {
	var scratch []byte
	for i := 0; i <= len(row); i++ {
		i = d.skipPadding(row, i)
		c, end, ok := cell{start: uint32(i)}, 0, true
		if peek(row, i) == '"' {
			c, end, ok = d.quotedCell(row, i)
		} else {
			end = nearby(row, i, d.delimiter)
			c.end = uint32(end)
		}
		if !ok {
			return nil
		}
		texts, i = append(texts, string(bytes.TrimSpace(unescape(row, c, &scratch)))), end
	}
	return texts
}

// isBlank reports whether a row holds only delimiters, spaces and empty quotes.
func (d dialect) isBlank(row []byte) bool {
	for i := 0; i < len(row); i++ {
		switch c := row[i]; {
		case c == d.delimiter || isSpace(c):
		case c == '"' && peek(row, i+1) == '"' && peek(row, i+2) != '"':
			i++
		default:
			return false
		}
	}
	return true
}

// csvSplitter finds the cells of a layout in the rows of one file.
type csvSplitter struct {
	dialect
	slots []int // by column; 0, the root's slot, takes the columns that nothing reads
	cells []cell
}

func (s *csvSplitter) split(record []byte) ([]cell, flaw) {
	if !utf8.Valid(record) {
		return nil, badEncoding
	}
	i := 0
	for _, slot := range s.slots {
		if i > len(record) {
			return nil, tooFewCells
		}
		c := &s.cells[slot]
		if i = s.skipPadding(record, i); peek(record, i) == '"' {
			var ok bool
			if *c, i, ok = s.quotedCell(record, i); !ok {
				return nil, strayQuote
			}
		} else {
			c.start, c.form = uint32(i), csvText
			i = nearby(record, i, s.delimiter)
			c.end = uint32(s.unpadded(record, int(c.start), i))
		}
		if c.start == c.end {
			c.form = null
		}
		i++
	}
	if i <= len(record) {
		return nil, tooManyCells
	}
	return s.cells, sound
}
