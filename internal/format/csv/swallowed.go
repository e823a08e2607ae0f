package csv

import (
	"bytes"

	"github.com/tieout/tieout/internal/kit/bytescan"
	"github.com/tieout/tieout/internal/record"
)

// swallows reports whether a row of several lines may as well be several records, of
// which one starts a cell with a quote that is only text: a ditto mark, or a size in inches.
func (s *splitter) swallows(row []byte) bool {
	d := &s.dialect
	if d.quote == 0 { // a backslash leaves no doubt
		return false
	}
	first, last := row[:bytescan.IndexFrom(row, 0, d.newline)], row[bytes.LastIndexByte(row, d.newline)+1:]
	if !s.anyReading(first, s.hasWidth) || !s.anyReading(last, s.hasWidth) {
		return false
	}
	records := 0
	for line := range bytes.SplitSeq(row, []byte{d.newline}) {
		if s.anyReading(line, s.wouldBeRecord) {
			records++
		}
	}
	return records >= 2
}

// anyReading tries a line as it is, and then with each of its quotes taken for text: all at once, and one by one.
func (s *splitter) anyReading(line []byte, fits func(line []byte) bool) bool {
	const inert, mostQuotes = '`', 64
	line = bytes.TrimRight(line, "\r")
	quote := s.quote
	if bytes.Count(line, []byte(s.delimiter))+1 < s.narrowest && !s.contract.Selects {
		return false
	}
	if fits(line) || fits(bytes.ReplaceAll(line, []byte{quote}, []byte{inert})) {
		return true
	}
	changed := bytes.Clone(line)
	for i, tried := bytescan.IndexFrom(line, 0, quote), 0; i < len(line) && tried < mostQuotes; i, tried = bytescan.IndexFrom(line, i+1, quote), tried+1 {
		changed[i] = inert
		if fits(changed) {
			return true
		}
		changed[i] = quote
	}
	return false
}

// hasWidth is also true for a line that match or ignore names, whatever its width.
func (s *splitter) hasWidth(line []byte) bool {
	fl, verdict := s.classify(line)
	return fl == record.Sound || verdict != record.Taken && verdict != record.Unclaimed
}

// wouldBeRecord is true for a line that the source would type, or leave to another source.
func (s *splitter) wouldBeRecord(line []byte) bool {
	fl, verdict := s.classify(line)
	return fl == record.Sound && !s.IsBlank(line) && (verdict != record.Taken || s.passes(line))
}
