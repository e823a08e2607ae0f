package contracts

import (
	"cmp"
	"io"

	"github.com/tieout/tieout/internal/kit/problem"
)

// Dialect reads a file that has no contract yet, by the code that reads one that has. Its fields are a contract's keys.
type Dialect struct{ Encoding, Delimiter, Quote, Escape string }

func (d Dialect) reading() (*reading, error) {
	found, _, err := findEncoding(cmp.Or(d.Encoding, "utf-8"))
	if err != nil {
		return nil, problem.New(err.Error())
	}
	return &reading{syntax: syntax{delimiter: d.Delimiter, quote: d.Quote, escape: escaping(d.Escape)}, encoding: found}, nil
}

// Text returns a file's bytes decompressed and decoded.
func (d Dialect) Text(r io.Reader) (io.Reader, error) {
	c, err := d.reading()
	if err != nil {
		return nil, err
	}
	f, head, err := openText(r, c.encoding)
	if err != nil {
		return nil, err
	}
	f.begin(head, 0, nil)
	return f.text, nil
}

// Head returns the rows among which a header is sought.
func (d Dialect) Head(r io.Reader) ([]Row, error) {
	c, err := d.reading()
	if err != nil {
		return nil, err
	}
	return headRows(r, c)
}

// Rows visits the rows under the header that starts on a line, or all rows if the line is 0.
func (d Dialect) Rows(r io.Reader, headerLine int64, visit func(Row)) error {
	c, err := d.reading()
	if err != nil {
		return err
	}
	return eachRow(r, c, headerLine, visit)
}

// Values visits the well-formed records of a JSON file until visit returns false.
func (d Dialect) Values(r io.Reader, visit func(record Value) bool) error {
	c, err := d.reading()
	if err != nil {
		return err
	}
	f, err := jsonFormat{}.open(r, c)
	if err != nil {
		return err
	}
	return eachBlock(f, func(b *block) bool {
		for _, at := range b.records {
			value, isObject := objectValue(b.data[at.start:at.end])
			if isObject && !visit(value) {
				return false
			}
		}
		return true
	})
}
