package contracts

import (
	"bytes"
	"cmp"
	"io"
)

// csvFormat is rows of cells with a delimiter between them.
type csvFormat struct{}

// traits implements [format.Format].
func (csvFormat) traits() traits {
	return traits{print: "true", flat: true, keys: []string{"delimiter", "header", "quote", "escape", "multiline", "trailing_delimiter"}}
}

// open implements [format.Format].
func (csvFormat) open(original io.Reader, c *reading) (openFile, error) {
	text, head, err := openText(original, c.encoding)
	if err != nil {
		return nil, err
	}
	t, offset, err := csvContract{c}.findTable(head, text.newline)
	if err != nil {
		return nil, err
	}
	f := &csvFile{file: text, table: t, notation: t.notation(c)}
	if !c.multiline {
		f.doubt = csvContract{c}.newTrial(t)
	}
	if t.header != nil {
		f.titleEnd = bytes.LastIndex(head[:offset], t.header)
	}
	f.begin(head, offset, f.cutLines)
	return f, nil
}

// csvContract is a contract as it bears on tables.
type csvContract struct{ *reading }

type csvFile struct {
	*file
	table    *table
	notation notation
	// doubt tries the rows that have several lines. It is nil when the contract vouches for them.
	doubt *csvSplitter
}

func (f *csvFile) shape() fileShape { return fileShape{notation: f.notation, transcoded: f.transcoded} }

func (f *csvFile) splitter(c *reading, unread *unreadKeys) splitter {
	s := csvContract{c}.newTrial(f.table)
	s.report = unread
	return s
}

func (t *table) notation(c *reading) notation { return c.notation(t.delimiter == ";") }

// dialects lists the ways in which a file may be split, with the one that wins a tie first.
func (c csvContract) dialects(newline byte) []dialect {
	delimiters := []string{",", ";", "\t", "|"}
	switch {
	case c.delimiter != "":
		delimiters = []string{c.delimiter}
	case c.decimalMark == ',':
		delimiters = []string{";", ",", "\t", "|"}
	}
	quote := cmp.Or(c.quote, `"`)[0]
	if c.quote == "none" {
		quote = 0
	}
	dialects := make([]dialect, len(delimiters))
	for i, delimiter := range delimiters {
		dialects[i] = dialect{delimiter, newline, quote, c.escape == byBackslash}
	}
	return dialects
}

// cutLines finds the records , and returns how many bytes they take up.
func (f *csvFile) cutLines(b *block) (used int, err error) {
	data := b.data
	quoted := f.table.mayJoinLines(data)
	for used < len(data) {
		if data[used] == f.newline {
			used, f.line = used+1, f.line+1
			continue
		}
		end, lines := indexFrom(data, used, f.newline), int64(1)
		if quoted {
			var open int
			lineEnd := end
			end, open = f.table.recordEnd(data, used, lineEnd)
			if open >= 0 && (f.ended || end < len(data)) {
				return 0, f.openQuote(data[used:], open-used)
			}
			if end > lineEnd {
				lines += f.countLines(data[lineEnd:end])
			}
		}
		if end == len(data) && !f.ended {
			break
		}
		record := data[used:end]
		for len(record) > 0 && record[len(record)-1] == '\r' {
			record = record[:len(record)-1]
		}
		if lines > 1 && f.doubt != nil && f.doubt.swallows(record) {
			return 0, refuse("line %d: a quoted cell runs on to line %d, over lines that would be records by themselves; "+
				"declare `quote: none` if quotes are text in this file, or `multiline: true` if these lines are one record", f.line, f.line+lines-1)
		}
		if f.table.isRecord(record) {
			b.records = append(b.records, span{start: uint32(used), end: uint32(used + len(record)), line: f.line, position: f.line})
		}
		used, f.line = min(end+1, len(data)), f.line+lines
	}
	return used, nil
}

// openQuote refuses the file for the quote at open, in the row that text starts with.
func (f *csvFile) openQuote(text []byte, open int) error {
	advice := "`quote: none` if quotes are text in this file"
	if !f.table.backslash && bytes.Contains(text[:indexFrom(text, open, f.newline)], []byte{'\\', f.table.quote}) {
		advice = "`escape: backslash`"
	}
	return refuse("line %d: a quote opens here and is not closed at the end of a cell; close it, or declare %s", f.line+f.countLines(text[:open]), advice)
}
