package contracts

import "bytes"

// trailingRows is how many rows must agree before a delimiter at their ends is taken for the file's habit.
// In fewer, such as the one row Shop,1,250.00, under three names, it may come of a comma that lacks quotes.
const trailingRows = 3

// judgeWidth says whether a row has the cells that the table's records have.
func (t *table) judgeWidth(row []cell) flaw {
	switch width := len(row); {
	case t.narrowest <= width && width <= t.widest && (width <= len(t.names) || row[width-1].form == null):
		return sound
	case width > t.widest && width == len(t.names)+1 && row[width-1].form == null:
		return rowTrails
	case width < t.narrowest && width == len(t.names)-1 && t.headerTrails():
		return headerTrails
	case width < t.narrowest:
		return tooFewCells
	}
	return tooManyCells
}

func (t *table) headerTrails() bool { return t.header != nil && t.names[len(t.names)-1] == "" }

// settleWidth decides how many cells a record has, from the contract or else from the first rows under the header.
func (c csvContract) settleWidth(t *table, body []byte) {
	named := len(t.names)
	switch {
	case c.trailingDelimiter && t.headerTrails():
		t.narrowest, t.widest = named-1, named
	case c.trailingDelimiter:
		t.narrowest, t.widest = named, named+1
	default:
		t.narrowest, t.widest = named, named
		if width, agreed := c.trailingWidth(t, body); agreed {
			t.narrowest, t.widest = width, width
		}
	}
}

// trailingWidth returns the width of the rows, if they all differ from the header by a delimiter at the end.
// Rows of only delimiters count in favour: one stands for each erased record, so that the rest are read as before.
func (c csvContract) trailingWidth(t *table, body []byte) (width int, agreed bool) {
	trial, rows := c.newTrial(t), 0
	for row := range t.rowsOf(body) {
		fl, verdict := trial.classify(row)
		cells := trial.row
		switch {
		case bytes.Equal(bytes.TrimPrefix(row, byteOrderMark), t.header):
		case !t.isBlank(row) && verdict != taken:
		case fl.isTrailingDelimiter() && (rows == 0 || len(cells) == width):
			width, rows = len(cells), rows+1
		case !t.isBlank(row) && (fl == sound || fl.isTrailingDelimiter()):
			return 0, false
		}
	}
	return width, rows >= trailingRows
}

// vacancy returns what stands for an erased record. Where the rows themselves showed that they end
// in a delimiter, it is an empty row of their width, so that as many rows as before go on showing it.
func (t *table) vacancy() []byte {
	if t.narrowest != t.widest || t.widest == len(t.names) {
		return nil
	}
	return bytes.Repeat([]byte(t.delimiter), t.widest-1)
}
