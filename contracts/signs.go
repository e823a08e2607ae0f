package contracts

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
)

// signing is how an amount gets its sign from a mark such as CR, beside it or in another column.
type signing struct {
	marks    []signMark // the longest first
	signFrom string
	signSlot int
}

// signMark is one entry of a field's signs. The empty text stands for no mark.
type signMark struct {
	text    string
	negates bool
}

func (s *signing) signsShape() yamlfile.Shape {
	return yamlfile.Map(&s.marks, func(m *signMark, text string) yamlfile.Shape {
		m.text = strings.TrimSpace(text)
		sign := yamlfile.Scalar(func(sign string, _ problem.Position) error {
			if sign != "1" && sign != "+1" && sign != "-1" {
				return fmt.Errorf("write 1 or -1, not %q", sign)
			}
			m.negates = sign == "-1"
			return nil
		})
		sign.Kind, sign.Min = yamlfile.IntKind, -1
		return sign
	}).Then(func() error {
		slices.SortStableFunc(s.marks, func(a, b signMark) int { return len(b.text) - len(a.text) })
		return atLeastOne(s.marks, "mark, as in {CR: -1, DR: 1}")
	})
}

func (f *Field) checkSigns() error {
	switch {
	case f.signFrom != "" && f.marks == nil:
		return errors.New("sign_from needs signs, as in `signs: {CR: -1, DR: 1}`")
	case f.marks != nil && (!f.isAmount() || f.Subject != ""):
		return errors.New("signs applies only to an amount that is a decimal, integer or bigint; remove it")
	}
	for i, m := range f.marks {
		if slices.ContainsFunc(f.marks[:i], func(other signMark) bool { return strings.EqualFold(other.text, m.text) }) {
			return fmt.Errorf("signs has %q twice, as letter case does not count; keep one", m.text)
		}
		if f.signFrom == "" && strings.ContainsAny(m.text, "0123456789.,") && !strings.ContainsFunc(m.text, unicode.IsLetter) {
			return fmt.Errorf("the mark %q could be part of a number; if it stands in another column, name that with sign_from", m.text)
		}
	}
	return nil
}

func (s *signing) find(mark []byte) (signMark, bool) {
	for _, m := range s.marks {
		if strings.EqualFold(m.text, string(mark)) {
			return m, true
		}
	}
	return signMark{}, false
}

// anyNegates is false for marks that only name a unit, such as kr.
func (s *signing) anyNegates() bool {
	return slices.ContainsFunc(s.marks, func(m signMark) bool { return m.negates })
}

// marksBothSides is true when no sign is left for an amount with no mark.
func (s *signing) marksBothSides() bool {
	return slices.ContainsFunc(s.marks, func(m signMark) bool { return m.negates != s.marks[0].negates })
}

// cutMark takes a mark from either end of an amount, but not from a longer word: D is no mark in USD.
// Nor does it leave a point behind, which would turn Dr.5 into a half.
func (s *signing) cutMark(text []byte) (amount, mark []byte) {
	for _, m := range s.marks {
		rest := len(text) - len(m.text)
		if m.text == "" || rest <= 0 {
			continue
		}
		before, _ := utf8.DecodeLastRune(text[:rest])
		if strings.EqualFold(m.text, string(text[rest:])) && !unicode.IsLetter(before) {
			return text[:rest], text[rest:]
		}
		after, _ := utf8.DecodeRune(text[len(m.text):])
		if strings.EqualFold(m.text, string(text[:len(m.text)])) && !unicode.IsLetter(after) && after != '.' && after != ',' {
			return text[len(m.text):], text[:len(m.text)]
		}
	}
	return text, nil
}

// readSigned parses an amount into t.number, with the sign that its mark gives.
func (t *typist) readSigned(f *Field, record, text []byte, style notation) flaw {
	var mark []byte
	needsMark := false
	if f.signFrom == "" {
		text, mark = f.cutMark(text)
	} else {
		side := t.cells[f.signSlot]
		if side.form > null && side.form < jsonEscaped {
			return unknownSign
		}
		if side.form > null {
			mark = bytes.TrimSpace(unescape(record, side, &t.markScratch))
		}
		needsMark = side.form == absent || f.marksBothSides()
	}
	if fl := t.readNumber(f, text, style); fl != sound {
		return fl
	}
	m, known := f.find(mark)
	switch zero := len(t.number.digits) == 0; {
	case zero:
	case len(mark) > 0 && !known:
		return unknownSign
	case len(mark) > 0 && t.number.negative && f.anyNegates():
		return signedTwice
	case !known && needsMark:
		return noSign
	case m.negates:
		t.number.negative = !t.number.negative
	}
	return sound
}
