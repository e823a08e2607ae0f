package contracts

import (
	"iter"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/record/column"
)

// Value is a JSON value whose type is not known yet. It is valid during its visit.
type Value struct {
	record []byte
	cell   cell
}

// IsNull reports whether v is JSON's null.
func (v Value) IsNull() bool { return v.cell.form == null }

// IsObject reports whether v is a JSON object.
func (v Value) IsObject() bool { return v.cell.form == jsonObject }

// IsList reports whether v is a JSON array.
func (v Value) IsList() bool { return v.cell.form == jsonArray }

// IsString reports whether v is a JSON string.
func (v Value) IsString() bool { return v.cell.form == jsonString || v.cell.form == jsonEscaped }

// Text returns what a text field would hold.
func (v Value) Text() []byte { return unescape(v.record, v.cell, new([]byte)) }

// Items yields an object's members under their keys, or a list's elements under nil.
func (v Value) Items() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		b, closer := v.record, v.record[v.cell.end-1]
		for i, more := nextItem(b, int(v.cell.start), true, closer); more; i, more = nextItem(b, i, false, closer) {
			var name []byte
			if v.IsObject() {
				key := Value{record: b}
				key.cell, i = skipKey(b, i)
				name = key.Text()
			}
			end, written := skipValue(b, i, 0)
			if !yield(name, Value{record: b, cell: jsonCell(i, end, written)}) {
				return
			}
			i = end
		}
	}
}

// Probe tries texts against types, by the code that types records. The zero value is ready.
type Probe struct{ typist typist }

// Digits is the room that a number needs, before and after its mark.
type Digits struct{ Whole, Places int }

// Number reports whether text is a number under a decimal mark.
func (p *Probe) Number(text []byte, mark byte) (Digits, bool) {
	n := &p.typist.number
	fl := n.parse(text, notation{mark: mark})
	return Digits{max(0, len(n.digits)+n.exponent), max(0, -n.exponent)}, fl == sound
}

// Amount returns the value of a number that a decimal can hold.
func (p *Probe) Amount(text []byte, mark byte) (decimal.Decimal, bool) {
	digits, ok := p.Number(text, mark)
	if !ok || digits.Whole+digits.Places > MaxDigits {
		return decimal.Zero, false
	}
	n := &p.typist.number
	if len(n.digits) == 0 {
		return decimal.Zero, true
	}
	value := decimal.RequireFromString(string(n.digits)).Shift(int32(n.exponent))
	if n.negative {
		return value.Neg(), true
	}
	return value, true
}

// Time reports whether text is a date, timestamp or timestamptz under the formats, or under none.
func (p *Probe) Time(text []byte, kind column.Kind, formats []string) bool {
	_, fl := p.typist.readTime(&Field{Type: column.Type{Kind: kind}, formats: formats}, text)
	return fl == sound
}

// objectValue returns the value of a text that is one sound JSON object.
func objectValue(text []byte) (Value, bool) {
	start := skipSpace(text, 0)
	end, written := skipValue(text, start, 0)
	return Value{text, jsonCell(start, end, written)}, ending(text, end) == sound && written == jsonObject
}
