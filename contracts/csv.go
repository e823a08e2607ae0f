package contracts

import (
	"bytes"
	"iter"
	"math/bits"
	"strings"
)

// dialect is the syntax of one CSV file. Spaces around a cell are padding unless they
// are inside its quotes, and a quote is special only at the start of a cell.
type dialect struct {
	delimiter string
	newline   byte
	quote     byte // 0 when cells are never quoted
	backslash bool // a backslash escapes the character after it
}

// split appends a row's cells, however many there are. After a flaw they are those that came before it.
func (d *dialect) split(row []byte, cells []cell) ([]cell, flaw) { return d.splitFrom(row, 0, cells) }

// isSimple is true when one byte ends any cell that has no quotes.
func (d *dialect) isSimple() bool { return len(d.delimiter) == 1 && !d.backslash }

// splitPlain is the fast path, which finds all the delimiters in eight bytes at once. It appends cells until it meets
// a quote or a byte beyond ASCII, and returns where the next cell starts: past the row's end if none is left.
func (d *dialect) splitPlain(row []byte, cells []cell) (_ []cell, next int) {
	if !d.isSimple() || len(row) < 8 || len(row) > MaxColumns {
		return cells, 0
	}
	delimiters, quotes := uint64(d.delimiter[0])*ones, uint64(d.quote)*ones
	for i := 0; i < len(row); i += 8 {
		var w uint64
		if i+8 <= len(row) {
			w = word(row, i)
		} else {
			w = word(row, len(row)-8) >> ((i + 8 - len(row)) * 8 & 63)
		}
		if (w|((w^quotes)-ones))&highBits != 0 {
			return cells, next
		}
		// With no high bit in any byte, adding 0x7f sets it in just those that are not zero.
		for found := ^((w ^ delimiters) + ^uint64(highBits)) & highBits; found != 0; found &= found - 1 {
			end := i + bits.TrailingZeros64(found)/8
			cells, next = appendPlain(cells, row, next, end), end+1
		}
	}
	return appendPlain(cells, row, next, len(row)), len(row) + 1
}

func appendPlain(cells []cell, row []byte, start, end int) []cell {
	for ; start < end; end-- {
		if row[end-1] != ' ' {
			for row[start] == ' ' {
				start++
			}
			return append(cells, cell{start: uint32(start), end: uint32(end), form: csvText})
		}
	}
	return append(cells, cell{start: uint32(start), end: uint32(start), form: null})
}

func (d *dialect) splitFrom(row []byte, i int, cells []cell) ([]cell, flaw) {
	stop, simple := d.delimiter[0], d.isSimple()
	for ; i <= len(row); i += len(d.delimiter) {
		if len(cells) > MaxColumns {
			return cells, tooManyCells
		}
		i = d.skipPadding(row, i)
		start, end, written := i, 0, csvText
		switch first := peek(row, i); {
		case simple && first != d.quote && first != '=':
			i = nearby(row, i, stop)
			end = d.unpadded(row, start, i)
		case d.quotes(first):
			start = i + 1
			end = nearby(row, start, first)
			i = end + 1
			if simple && (peek(row, i) == stop || i == len(row)) {
				break // the usual case: the next quote ends the cell
			}
			end, written = d.closingQuote(row, start)
			i = d.afterQuote(row, end)
			if !d.endsCell(row, i) {
				return cells, strayQuote
			}
			if written == csvEscaped {
				start, end, written = withoutQuotedFormula(row, start, end)
			}
		default:
			start, end, written, i = d.unquotedCell(row, i)
		}
		if start == end {
			written = null
		}
		cells = append(cells, cell{start: uint32(start), end: uint32(end), form: written})
	}
	return cells, sound
}

func (d *dialect) quotes(c byte) bool { return c == d.quote && c != 0 }

// unquotedCell finds the text of the cell that starts at i, and the delimiter after it.
func (d *dialect) unquotedCell(row []byte, i int) (start, end int, written form, next int) {
	if closing, ok := d.formula(row, i); ok {
		return i + len(`="`), closing, csvText, d.afterQuote(row, closing)
	}
	written, next = csvText, i
	escapedTo := i
	for !d.endsCell(row, next) {
		if d.backslash && row[next] == '\\' && next+1 < len(row) {
			written, next, escapedTo = backslashed, next+1, next+2
		}
		next++
	}
	end = d.unpadded(row, escapedTo, next)
	if written == backslashed && string(row[i:end]) == `\N` {
		end = i
	}
	return i, end, written, next
}

// formula reports whether the cell at i is ="…", which keeps Excel from turning a text into a number.
func (d *dialect) formula(row []byte, i int) (closing int, ok bool) {
	if d.quote != '"' || peek(row, i) != '=' || peek(row, i+1) != '"' {
		return 0, false
	}
	closing = nearby(row, i+2, '"')
	return closing, closing < len(row) && d.endsCell(row, d.afterQuote(row, closing))
}

// withoutQuotedFormula narrows a quoted cell that holds =""…"" to the text inside.
func withoutQuotedFormula(row []byte, start, end int) (int, int, form) {
	text, opens := bytes.CutPrefix(row[start:end], []byte(`=""`))
	text, closes := bytes.CutSuffix(text, []byte(`""`))
	if opens && closes && bytes.IndexByte(text, '"') < 0 {
		return start + len(`=""`), end - len(`""`), csvText
	}
	return start, end, csvEscaped
}

// closingQuote starts after an opening quote. It returns len(b) when there is none.
func (d *dialect) closingQuote(b []byte, i int) (end int, written form) {
	written = csvText
	if !d.backslash {
		for i = nearby(b, i, d.quote); peek(b, i+1) == d.quote; i = nearby(b, i+2, d.quote) {
			written = csvEscaped
		}
		return i, written
	}
	for ; i < len(b); i++ {
		switch {
		case b[i] == '\\', b[i] == d.quote && peek(b, i+1) == d.quote:
			written = quotedBackslashed
			i++
		case b[i] == d.quote:
			return i, written
		}
	}
	return len(b), written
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

// endsCell reports whether the row ends at i, or has a delimiter there.
func (d *dialect) endsCell(row []byte, i int) bool {
	return i == len(row) || i+len(d.delimiter) <= len(row) && string(row[i:i+len(d.delimiter)]) == d.delimiter
}

// skipPadding passes the spaces before a cell.
func (d *dialect) skipPadding(b []byte, i int) int {
	for peek(b, i) == ' ' && d.delimiter[0] != ' ' {
		i++
	}
	return i
}

// afterQuote passes a closing quote, and the spaces and tabs after it.
func (d *dialect) afterQuote(b []byte, closing int) int {
	i := closing + 1
	for (peek(b, i) == ' ' || peek(b, i) == '\t') && !d.endsCell(b, i) {
		i++
	}
	return i
}

// unpadded returns where the text from start to end stops without its last spaces.
func (d *dialect) unpadded(b []byte, start, end int) int {
	for end > start && b[end-1] == ' ' {
		end--
	}
	return end
}

// mayJoinLines is false for text in which every line is sure to be a row.
func (d *dialect) mayJoinLines(b []byte) bool {
	return d.quote != 0 && bytes.IndexByte(b, d.quote) >= 0 || d.backslash && bytes.IndexByte(b, '\\') >= 0
}

// recordEnd extends a record whose first line ends at lineEnd over any quoted or escaped line
// breaks. It returns len(b) if b ends first. open is -1, or else the index of a quote
// that is not closed, or is closed in mid-cell on a later line and so has swallowed records.
func (d *dialect) recordEnd(b []byte, start, lineEnd int) (end, open int) {
	stop, simple := d.delimiter[0], d.isSimple()
	for i := start; i < lineEnd; i += len(d.delimiter) {
		if simple && b[i] != d.quote {
			// Only the cell that holds the next quote can matter.
			quote := indexFrom(b[:lineEnd], i, d.quote)
			if quote == lineEnd {
				break
			}
			i += bytes.LastIndexByte(b[i:quote], stop) + 1
		}
		i = d.skipPadding(b, i)
		if d.quotes(peek(b, i)) {
			open = i
			closing, _ := d.closingQuote(b, i+1)
			if closing == len(b) {
				return closing, open
			}
			i = closing + 1
			if closing > lineEnd {
				lineEnd, i = indexFrom(b, closing, d.newline), d.afterQuote(b, closing)
				if lineEnd < len(b) && !d.endsCell(b[:lineEnd], i) && b[i] != '\r' || lineEnd == len(b) && !d.mayEndCell(b, i) {
					return closing, open
				}
			}
		} else if closing, ok := d.formula(bytes.TrimRight(b[:lineEnd], "\r"), i); ok {
			i = closing + 1
		}
		switch {
		case !simple:
			i, lineEnd = d.nextDelimiter(b, i, lineEnd)
		case peek(b, i) != stop:
			i = nearby(b[:lineEnd], i, stop)
		}
	}
	return lineEnd, -1
}

// mayEndCell is endsCell for text that may stop in the middle of a delimiter or a line end.
func (d *dialect) mayEndCell(b []byte, i int) bool {
	return d.endsCell(b, i) || b[i] == '\r' || len(b)-i < len(d.delimiter) && strings.HasPrefix(d.delimiter, string(b[i:]))
}

// nextDelimiter finds the end of a cell, and of the line that it ends on: an escaped line end is text.
func (d *dialect) nextDelimiter(b []byte, i, lineEnd int) (next, end int) {
	for ; i < lineEnd && !d.endsCell(b[:lineEnd], i); i++ {
		if !d.backslash || b[i] != '\\' || i+1 == len(b) {
			continue
		}
		i++
		if i == lineEnd {
			lineEnd = indexFrom(b, i+1, d.newline)
		}
	}
	return i, lineEnd
}

// texts returns a row's cells, trimmed, or nil if its quotes are wrong. It serves the search for a header.
func (d *dialect) texts(row []byte) []string {
	cells, fl := d.split(row, nil)
	if fl == strayQuote {
		return nil
	}
	var scratch []byte
	texts := make([]string, len(cells))
	for i, c := range cells {
		texts[i] = string(bytes.TrimSpace(unescape(row, c, &scratch)))
	}
	return texts
}

// isBlank reports whether a row holds only delimiters, spaces and empty quotes.
func (d *dialect) isBlank(row []byte) bool {
	for i := 0; i < len(row); i++ {
		switch c := row[i]; {
		case c == d.delimiter[0] && d.endsCell(row, i):
			i += len(d.delimiter) - 1
		case isSpace(c):
		case d.quotes(c) && peek(row, i+1) == c && peek(row, i+2) != c:
			i++
		default:
			return false
		}
	}
	return true
}

// unescapeCell appends the text of a cell that has doubled quotes or backslashes.
func unescapeCell(out, row []byte, c cell) []byte {
	text := row[c.start:c.end]
	for i := 0; i < len(text); i++ {
		char := text[i]
		switch {
		case c.form != backslashed && char == row[c.start-1]: // the quote that opened the cell
			i++
		case c.form != csvEscaped && char == '\\' && i+1 < len(text):
			i++
			char = text[i]
			if letter := strings.IndexByte("0bfnrtvZ", char); letter >= 0 {
				char = "\x00\b\f\n\r\t\v\x1a"[letter]
			}
		}
		out = append(out, char)
	}
	return out
}

// join returns a row that splits into these texts, where the dialect can write them at all.
func (d *dialect) join(texts []string) string {
	written := make([]string, len(texts))
	quote := string(d.quote)
	for i, text := range texts {
		if d.backslash {
			text = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, d.delimiter[:1], `\`+d.delimiter[:1]).Replace(text)
		}
		if d.quote != 0 && text != "" {
			text = quote + strings.ReplaceAll(text, quote, quote+quote) + quote
		}
		written[i] = text
	}
	return strings.Join(written, d.delimiter)
}

// rowsOf yields the rows of some text, up to a quote that is not closed.
func (d *dialect) rowsOf(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start := 0; start < len(text); {
			end, open := d.recordEnd(text, start, indexFrom(text, start, d.newline))
			if open >= 0 || !yield(bytes.TrimRight(text[start:end], "\r")) {
				return
			}
			start = end + 1
		}
	}
}
