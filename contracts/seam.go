package contracts

import (
	"io"
	"iter"

	"golang.org/x/text/encoding"

	"github.com/tieout/tieout/internal/kit/yamlfile"
)

// fileFormat is one way of writing records in a file.
type fileFormat interface {
	traits() traits
	// open starts on a file's original bytes. A format that needs random access, or that
	// finds its layout at the end, may take them all here, since nothing else reads them.
	open(original io.Reader, c *reading) (openFile, error)
	// compose writes records that a person gave for a test. The paths are those that the source reads.
	compose(c *reading, paths [][]string, records [][]placed) (string, error)
}

// traits are what a contract must know of its format before it meets a file.
type traits struct {
	// print goes into a source's fingerprint. No two formats share one, and it never changes, since frozen rows are keyed by it.
	print string
	// flat is true when every record has the same columns, which may also be named by number. Otherwise records have keys, at any depth.
	flat bool
	// keys are those of the source's keys for syntax that apply.
	keys []string
}

// reading is as much of a source's contract as decides how its files are split.
type reading struct {
	syntax
	encoding    encoding.Encoding // nil for UTF-8
	header      bool
	decimalMark byte // 0 unless declared
	layout      *place
	// amounts are the slots of the fields that have control totals.
	amounts []int
	// selects is true when match or ignore is declared, and renames when some field has a from.
	selects, renames bool
	// newJudge lets a format try rows against the contract, as it must to find a header.
	newJudge func(notation) rowJudge
}

// notation returns how numbers are written. Without a declared mark, a file may leave it in doubt.
func (c *reading) notation(inDoubt bool) notation {
	if c.decimalMark != 0 {
		return notation{mark: c.decimalMark}
	}
	return notation{mark: '.', unsure: inDoubt}
}

// rowJudge says what a source would make of a record. It keeps no tally.
type rowJudge interface {
	claimOf(record []byte, cells []cell) claim
	// types reports whether all the fields can be typed.
	types(record []byte, cells []cell) bool
	// isLabel reports whether a slot holds words where a field wants a number or a date.
	isLabel(record []byte, cells []cell, slot int) bool
}

// openFile is a file that is being read. One goroutine at a time may call next.
type openFile interface {
	// next fills b with at least one record and about size bytes, or returns io.EOF. The bytes of a
	// record need not stand in the file: they may be whatever the file's splitter can take apart.
	next(b *block, size int) error
	// splitter returns one for a single goroutine. It serves any source that shares the file, and outlives close.
	splitter(c *reading, unread *unreadKeys) splitter
	shape() fileShape
	// titles yields the lines above the records that may state totals, from the first line on.
	titles() iter.Seq[[]byte]
	close()
}

// fileShape is what the start of a file has shown.
type fileShape struct {
	notation notation
	// numbered is true when a record's position is its number, and not its line.
	numbered bool
	// transcoded is true when U+FFFD stands for bytes that were not valid text.
	transcoded bool
}

// splitter finds the values of records. A value that has a type of its own gets the form that says so,
// and is then read without regard to how the file's texts write numbers.
type splitter interface {
	// split returns a record's cells by slot, which are valid until the next call. The other methods are about that record.
	split(record []byte) ([]cell, flaw)
	// whyMalformed gives a more telling flaw than split did, if it can.
	whyMalformed(record []byte, fl flaw) flaw
	// whyUnfit does the same for a sound record in which the value in a slot has a flaw.
	whyUnfit(record []byte, slot int, fl flaw) flaw
	// refusal is not nil when a record that could not be typed shows that those after it would be misread.
	refusal(record []byte, line int64) error
}

// tableRows is the splitter of a flat format.
type tableRows interface {
	splitter
	columnNames() []string
	// unreadColumns returns the names of those that no field reads.
	unreadColumns() []string
	// column returns the index of the one that fills a slot.
	column(slot int) (index int, found bool)
	// fitsContract reports whether the file has every column that the source needs.
	fitsContract() bool
	// lastRow returns the cells of the last record by column.
	lastRow() []cell
	// ignoreLine returns the line of a contract that leaves a row out, if it looks like a heading, a footer or a trailer.
	ignoreLine(row []byte) string
	// join writes a row, and vacancy returns what stands in the place of an erased one.
	join(texts []string) string
	vacancy() []byte
	isBlank(row []byte) bool
}

// placed is one value of a record that is being composed.
type placed struct {
	name string
	path []string
	yamlfile.Value
}
