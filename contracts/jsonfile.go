package contracts

import (
	"bytes"
	"io"
	"slices"
)

// jsonFormat is one object a line, or one array of objects.
type jsonFormat struct{}

// traits implements [format.Format].
func (jsonFormat) traits() traits { return traits{print: "false"} }

// open implements [format.Format].
func (jsonFormat) open(original io.Reader, c *reading) (openFile, error) {
	text, head, err := openText(original, c.encoding)
	if err != nil {
		return nil, err
	}
	array, offset, err := findArray(head)
	if err != nil {
		return nil, err
	}
	f := &jsonFile{text, array, c.notation(false)}
	if array == nil {
		f.begin(head, offset, f.cutLines)
	} else {
		f.begin(head, offset, f.cutElements)
	}
	return f, nil
}

// openLines reads any text as lines, for a file that its contract no longer fits.
func openLines(original io.Reader, c *reading) (openFile, error) {
	text, head, err := openText(original, c.encoding)
	if err != nil {
		return nil, err
	}
	f := &jsonFile{file: text, notation: c.notation(false)}
	f.begin(head, 0, f.cutLines)
	return f, nil
}

type jsonFile struct {
	*file
	array    *array // nil for lines
	notation notation
}

func (f *jsonFile) shape() fileShape {
	return fileShape{notation: f.notation, numbered: f.array != nil, transcoded: f.transcoded}
}

func (f *jsonFile) splitter(c *reading, unread *unreadKeys) splitter {
	return objectSplitter{newJSONSplitter(c.layout, unread), c}
}

func (f *jsonFile) cutLines(b *block) (used int, err error) {
	for used < len(b.data) {
		end := indexFrom(b.data, used, f.newline)
		if end == len(b.data) && !f.ended {
			break
		}
		record := bytes.TrimRight(b.data[used:end], "\r")
		if skipSpace(record, 0) < len(record) {
			b.records = append(b.records, span{start: uint32(used), end: uint32(used + len(record)), line: f.line, position: f.line})
		}
		used, f.line = min(end+1, len(b.data)), f.line+1
	}
	return used, nil
}

type objectSplitter struct {
	*jsonSplitter
	contract *reading
}

func (objectSplitter) whyMalformed(_ []byte, fl flaw) flaw { return fl }

func (objectSplitter) refusal([]byte, int64) error { return nil }

func (s objectSplitter) whyUnfit(record []byte, slot int, fl flaw) flaw {
	lacksAmount := fl == missing && s.cells[slot].form == absent && slices.Contains(s.contract.amounts, slot)
	if lacksAmount && holdsUnreadNumber(record, skipSpace(record, 0), s.contract.layout) {
		return renamedKey
	}
	return fl
}

// holdsUnreadNumber reports whether the sound JSON object at i has a number under a key that nothing reads.
func holdsUnreadNumber(b []byte, i int, at *place) bool {
	var scratch []byte
	var n number
	for i, more := nextItem(b, i, true, '}'); more; i, more = nextItem(b, i, false, '}') {
		name, start := skipKey(b, i)
		end, written := skipValue(b, start, 0)
		value := jsonCell(start, end, written)
		reader, _ := at.child(string(unescape(b, name, &scratch)))
		switch {
		case written == jsonObject && reader == nil && holdsUnreadNumber(b, start, &place{}):
			return true
		case written == jsonObject && reader != nil && !reader.covered && holdsUnreadNumber(b, start, reader):
			return true
		case reader == nil && written >= jsonString && n.parse(b[value.start:value.end], pointNotation) != notNumber:
			return true
		}
		i = end
	}
	return false
}
