package contracts

import "bytes"

// swallows reports whether a row of several lines may as well be several records, of
// which one starts a cell with a quote that is only text: a ditto mark, or a size in inches.
func (t *trial) swallows(row []byte) bool {
	d := &t.splitter.dialect
	if d.quote == 0 { // a backslash leaves no doubt
		return false
	}
	first, last := row[:indexFrom(row, 0, d.newline)], row[bytes.LastIndexByte(row, d.newline)+1:]
	if !t.anyReading(first, t.hasWidth) || !t.anyReading(last, t.hasWidth) {
		return false
	}
	records := 0
	for line := range bytes.SplitSeq(row, []byte{d.newline}) {
		if t.anyReading(line, t.isRecord) {
			records++
		}
	}
	return records >= 2
}

// anyReading tries a line as it is, and then with each of its quotes taken for text: all at once, and one by one.
func (t *trial) anyReading(line []byte, fits func(line []byte) bool) bool {
	const inert, mostQuotes = '`', 64
	line = bytes.TrimRight(line, "\r")
	quote := t.splitter.quote
	if bytes.Count(line, []byte(t.splitter.delimiter))+1 < t.splitter.narrowest && t.source.match == nil && t.source.ignore == nil {
		return false
	}
	if fits(line) || fits(bytes.ReplaceAll(line, []byte{quote}, []byte{inert})) {
		return true
	}
	changed := bytes.Clone(line)
	for i, tried := indexFrom(line, 0, quote), 0; i < len(line) && tried < mostQuotes; i, tried = indexFrom(line, i+1, quote), tried+1 {
		changed[i] = inert
		if fits(changed) {
			return true
		}
		changed[i] = quote
	}
	return false
}

// hasWidth is also true for a line that match or ignore names, whatever its width.
func (t *trial) hasWidth(line []byte) bool {
	fl, verdict := t.classify(line)
	return fl == sound || verdict != taken && verdict != unclaimed
}

// isRecord is true for a line that the source would type, or leave to another source.
func (t *trial) isRecord(line []byte) bool {
	fl, verdict := t.classify(line)
	return fl == sound && !t.splitter.isBlank(line) && (verdict != taken || t.passes(line))
}
