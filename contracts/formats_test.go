package contracts_test

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"strconv"
	"testing"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/scan"
)

// cents is a binary format that must be read from its end: each byte is an amount in cents, and the last says how many there are.
type cents struct{}

func (cents) Traits() format.Traits { return format.Traits{Print: "cents"} }

func (cents) Compose(*format.Contract, [][]string, [][]format.Value) (string, error) {
	return "", errors.ErrUnsupported
}

func (cents) Open(original io.Reader, c *format.Contract) (format.File, error) {
	data, err := io.ReadAll(original)
	if err != nil {
		return nil, err
	}
	return &centsFile{amounts: data[:data[len(data)-1]], contract: c}, nil
}

type centsFile struct {
	amounts  []byte
	contract *format.Contract
}

func (f *centsFile) Next(b *format.Block, _ int) error {
	if f.amounts == nil {
		return io.EOF
	}
	b.Data, b.Records = b.Data[:0], b.Records[:0]
	for i, amount := range f.amounts {
		start := len(b.Data)
		b.Data = append(strconv.AppendInt(b.Data, int64(amount), 10), ".0e-2"...)
		b.Records = append(b.Records, format.Span{Start: uint32(start), End: uint32(len(b.Data)), Line: int64(i + 1), Position: int64(i + 1)})
	}
	f.amounts = nil
	return nil
}

func (f *centsFile) Splitter(*format.Contract, *record.Unread) format.Splitter { return f }
func (f *centsFile) Shape() format.Shape {
	return format.Shape{Notation: f.contract.Notation(false), Numbered: true}
}
func (*centsFile) Titles() iter.Seq[[]byte]                             { return func(func([]byte) bool) {} }
func (*centsFile) Close()                                               {}
func (*centsFile) WhyMalformed(_ []byte, fl record.Flaw) record.Flaw    { return fl }
func (*centsFile) WhyUnfit(_ []byte, _ int, fl record.Flaw) record.Flaw { return fl }
func (*centsFile) Refusal([]byte, int64) error                          { return nil }

func (f *centsFile) Split(text []byte) ([]record.Cell, record.Flaw) {
	cells := make([]record.Cell, len(f.contract.Layout.All))
	cells[f.contract.Amounts[0]] = record.Cell{End: uint32(len(text)), Form: record.JSONNumber}
	return cells, record.Sound
}

func TestANewFormatIsOneLineInTheTable(t *testing.T) {
	contracts.AddFormat(t, "cents", cents{})
	parse := func(name string) *contracts.Source {
		s, problems := contracts.ParseSource("sources/s.yaml", []byte("format: "+name+"\ndecimal_mark: ','\nfields: {amount: 'decimal(9,2)'}"))
		if problems != nil {
			t.Fatal(problems)
		}
		return s
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader([]byte{250, 1, 0, 99, 3})), nil }
	totals, err := scan.Total(parse("cents"), scan.Input{Open: open})
	if err != nil || totals.Typed != 3 || totals.Sums["amount"].String() != "2.51" {
		t.Errorf("got %+v and %v", totals, err)
	}
	for _, other := range []string{"csv", "jsonl"} {
		if parse(other).Fingerprint() == parse("cents").Fingerprint() {
			t.Errorf("it has the fingerprint of %s", other)
		}
	}
}
