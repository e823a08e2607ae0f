package contracts

import (
	"bytes"
	"strings"

	"github.com/tieout/tieout/internal/record/column"
)

// typist turns cells into typed values, for one thread.
type typist struct {
	notation notation
	zone     zone
	number   number
	scratch  []byte
	lists    map[*Field]*listReader
	// cells are those of the record or list element in hand, among which an amount may find its sign.
	cells       []cell
	markScratch []byte

	// What the current record has shown, to be tallied once its fate is known.
	unread  unreadKeys
	signs   []sign
	culprit *Field // the innermost field with a flaw, when that is inside a list
}

type listReader struct {
	*jsonSplitter
	scratch []byte
}

// sign is a currency sign met in a field.
type sign struct {
	field *Field
	text  [8]byte
}

func newTypist(s *Source) typist {
	return typist{zone: zone{location: s.zone, rules: s.zoneRules}, lists: map[*Field]*listReader{}}
}

// put appends a cell's value to v. After a flaw, v may hold part of it.
func (t *typist) put(f *Field, record []byte, c cell, v *column.Vector) flaw {
	kind, text := f.Type.Kind, record[c.start:c.end]
	if c.form < jsonString {
		switch c.form {
		case absent, null:
			return putNull(f, v)
		case repeated:
			return repeatedKey
		case unreachable:
			return blockedPath
		case jsonObject, jsonArray:
			if kind != column.JSON && kind != column.List {
				return notScalar
			}
		default:
			text = unescape(record, c, &t.scratch)
		}
	}
	if f.nullIf != nil && f.meansNull(text) {
		return putNull(f, v)
	}
	switch {
	case kind == column.Text:
		v.AppendText(text)
		return sound
	case kind == column.JSON && (c.form == jsonString || c.form == jsonEscaped):
		v.AppendText(record[c.start-1 : c.end+1])
		return sound
	case len(text) == 0 || !isVisible(text[0]) || !isVisible(text[len(text)-1]):
		if text = bytes.TrimSpace(text); len(text) == 0 {
			return putNull(f, v)
		}
	}

	style := t.notation
	if c.form == jsonNumber {
		style = pointNotation
	}
	switch kind {
	case column.Decimal, column.Integer, column.Bigint:
		return t.putExact(f, record, text, style, v)
	case column.Date, column.Timestamp, column.Timestamptz:
		value, fl := t.readTime(f, text)
		v.Ints = append(v.Ints, value)
		return fl
	case column.Double:
		return t.putDouble(f, text, style, v)
	case column.Boolean:
		return putBoolean(text, v)
	case column.List:
		return t.putList(f, record, c, v)
	default:
		v.AppendText(text)
		if c.form.inTable() {
			return checkJSON(text)
		}
		return sound
	}
}

func isVisible(c byte) bool { return c > ' ' && c < 0x7f }

func (f *Field) meansNull(text []byte) bool {
	text = bytes.TrimSpace(text)
	for _, word := range f.nullIf {
		if string(text) == word {
			return true
		}
	}
	return false
}

func putNull(f *Field, v *column.Vector) flaw {
	if !f.Optional {
		return missing
	}
	v.AppendNull(&f.Type)
	return sound
}

func (t *typist) putExact(f *Field, record, text []byte, style notation, v *column.Vector) flaw {
	plain, ok := plainNumber(text, style, f.Type.Scale)
	value := widen(plain)
	if !ok || f.marks != nil || (magnitude{lo: uint64(max(plain, -plain))}).exceeds(f.bounds.positive) {
		var fl flaw
		if value, fl = t.readExact(f, record, text, style); fl != sound {
			return fl
		}
	}
	if f.Type.IsWide() {
		v.Wide = append(v.Wide, value)
	} else {
		v.Ints = append(v.Ints, int64(value.Lo))
	}
	return sound
}

func (t *typist) readExact(f *Field, record, text []byte, style notation) (value column.Int128, fl flaw) {
	if f.marks != nil {
		fl = t.readSigned(f, record, text, style)
	} else {
		fl = t.readNumber(f, text, style)
	}
	if fl != sound {
		return value, fl
	}
	value, fl = t.number.scaled(f.Type.Scale, f.round, f.bounds)
	if fl == sound && f.round == "" && t.number.hasLostDigits(f.Type.Kind != column.Decimal) {
		fl = lostDigits
	}
	return value, fl
}

func (t *typist) putDouble(f *Field, text []byte, style notation, v *column.Vector) flaw {
	if fl := t.readNumber(f, text, style); fl != sound {
		return fl
	}
	value, fl := t.number.float()
	v.Floats = append(v.Floats, value)
	return fl
}

func (t *typist) readNumber(f *Field, text []byte, style notation) flaw {
	fl := t.number.parse(text, style)
	if fl == notNumber {
		return t.whyNotNumber(f, text, style)
	}
	if t.number.currency != nil && !f.mixedSigns {
		met := sign{field: f}
		copy(met.text[:], t.number.currency)
		t.signs = append(t.signs, met)
	}
	return fl
}

// booleans alternates false and true.
var booleans = [...]string{"false", "true", "0", "1", "no", "yes", "n", "y", "f", "t"}

func putBoolean(text []byte, v *column.Vector) flaw {
	for i, word := range booleans {
		if len(text) == len(word) && strings.EqualFold(string(text), word) {
			v.Ints = append(v.Ints, int64(i%2))
			return sound
		}
	}
	return notBoolean
}

// putList reads a JSON array, which may have come inside a string or a CSV cell.
func (t *typist) putList(f *Field, record []byte, c cell, v *column.Vector) flaw {
	list := t.lists[f]
	if list == nil {
		list = &listReader{jsonSplitter: newJSONSplitter(f.layout, &t.unread)}
		t.lists[f] = list
	}
	b := bytes.TrimSpace(unescape(record, c, &list.scratch))
	if b[0] != '[' {
		return notList
	}
	if c.form != jsonArray {
		if fl := checkJSON(b); fl != sound {
			return fl
		}
	}
	elements, outer := &v.Children[0], t.cells
	t.cells = list.cells
	defer func() { t.cells = outer }()
	for i, more := nextItem(b, 0, true, ']'); more; i, more = nextItem(b, i, false, ']') {
		i = list.element(b, i)
		if fl := t.putElement(f.element, b, list.cells, elements); fl != sound {
			return fl
		}
	}
	v.Ends = append(v.Ends, uint32(elements.Len(&f.element.Type)))
	return sound
}

func (t *typist) putElement(element *Field, b []byte, cells []cell, v *column.Vector) flaw {
	if element.members == nil {
		return t.blame(element, t.put(element, b, cells[0], v))
	}
	if cells[0].form != jsonObject {
		return notObjects
	}
	for i := range element.members {
		member := &element.members[i]
		if fl := t.put(member, b, cells[member.slot], &v.Children[i]); fl != sound {
			return t.blame(member, fl)
		}
	}
	return sound
}

func (t *typist) blame(f *Field, fl flaw) flaw {
	if fl != sound && t.culprit == nil {
		t.culprit = f
	}
	return fl
}
