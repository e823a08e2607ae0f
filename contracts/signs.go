package contracts

import (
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
	Marks    []signMark // the longest first
	SignFrom string
	SignSlot int
}

// signMark is one entry of a field's signs. The empty text stands for no mark.
type signMark struct {
	Text    string
	Negates bool
}

func (s *signing) signsShape() yamlfile.Shape {
	return yamlfile.Map(&s.Marks, func(m *signMark, text string) yamlfile.Shape {
		m.Text = strings.TrimSpace(text)
		sign := yamlfile.Scalar(func(sign string, _ problem.Position) error {
			if sign != "1" && sign != "+1" && sign != "-1" {
				return fmt.Errorf("write 1 or -1, not %q", sign)
			}
			m.Negates = sign == "-1"
			return nil
		})
		sign.Kind, sign.Min = yamlfile.IntKind, -1
		return sign
	}).Then(func() error {
		slices.SortStableFunc(s.Marks, func(a, b signMark) int { return len(b.Text) - len(a.Text) })
		return atLeastOne(s.Marks, "mark, as in {CR: -1, DR: 1}")
	})
}

func (f *Field) checkSigns() error {
	switch {
	case f.SignFrom != "" && f.Marks == nil:
		return errors.New("sign_from needs signs, as in `signs: {CR: -1, DR: 1}`")
	case f.Marks != nil && (!f.IsAmount() || f.Subject != ""):
		return errors.New("signs applies only to an amount that is a decimal, integer or bigint; remove it")
	}
	for i, m := range f.Marks {
		if slices.ContainsFunc(f.Marks[:i], func(other signMark) bool { return strings.EqualFold(other.Text, m.Text) }) {
			return fmt.Errorf("signs has %q twice, as letter case does not count; keep one", m.Text)
		}
		if f.SignFrom == "" && strings.ContainsAny(m.Text, "0123456789.,") && !strings.ContainsFunc(m.Text, unicode.IsLetter) {
			return fmt.Errorf("the mark %q could be part of a number; if it stands in another column, name that with sign_from", m.Text)
		}
	}
	return nil
}

func (s *signing) Find(mark []byte) (signMark, bool) {
	for _, m := range s.Marks {
		if strings.EqualFold(m.Text, string(mark)) {
			return m, true
		}
	}
	return signMark{}, false
}

// AnyNegates is false for marks that only name a unit, such as kr.
func (s *signing) AnyNegates() bool {
	return slices.ContainsFunc(s.Marks, func(m signMark) bool { return m.Negates })
}

// MarksBothSides is true when no sign is left for an amount with no mark.
func (s *signing) MarksBothSides() bool {
	return slices.ContainsFunc(s.Marks, func(m signMark) bool { return m.Negates != s.Marks[0].Negates })
}

// CutMark takes a mark from either end of an amount, but not from a longer word: D is no mark in USD.
// Nor does it leave a point behind, which would turn Dr.5 into a half.
func (s *signing) CutMark(text []byte) (amount, mark []byte) {
	for _, m := range s.Marks {
		rest := len(text) - len(m.Text)
		if m.Text == "" || rest <= 0 {
			continue
		}
		before, _ := utf8.DecodeLastRune(text[:rest])
		if strings.EqualFold(m.Text, string(text[rest:])) && !unicode.IsLetter(before) {
			return text[:rest], text[rest:]
		}
		after, _ := utf8.DecodeRune(text[len(m.Text):])
		if strings.EqualFold(m.Text, string(text[:len(m.Text)])) && !unicode.IsLetter(after) && after != '.' && after != ',' {
			return text[len(m.Text):], text[:len(m.Text)]
		}
	}
	return text, nil
}
