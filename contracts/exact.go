package contracts

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/record/column"
)

// rounding is a field's round. Empty means that nothing may be dropped.
type rounding string

const (
	halfUp   rounding = "half_up"
	halfEven rounding = "half_even"
)

// up reports whether dropping digits, which end in no zero, raises the magnitude that is kept.
func (r rounding) up(odd bool, dropped []byte) bool {
	if len(dropped) == 1 && dropped[0] == '5' {
		return r == halfUp || odd
	}
	return dropped[0] >= '5'
}

// magnitude is an unsigned integer of 128 bits.
type magnitude struct{ hi, lo uint64 }

func (m magnitude) mulAdd(factor, addend uint64) magnitude {
	hi, lo := bits.Mul64(m.lo, factor)
	lo, carry := bits.Add64(lo, addend, 0)
	return magnitude{m.hi*factor + hi + carry, lo}
}

func (m magnitude) exceeds(o magnitude) bool { return m.hi > o.hi || m.hi == o.hi && m.lo > o.lo }

// bounds are the largest magnitudes that a type holds on either side of zero.
type bounds struct{ positive, negative magnitude }

func boundsOf(t column.Type) bounds {
	switch t.Kind {
	case column.Integer:
		return bounds{magnitude{lo: math.MaxInt32}, magnitude{lo: -math.MinInt32}}
	case column.Decimal:
		var nines magnitude
		for range t.Precision {
			nines = nines.mulAdd(10, 9)
		}
		return bounds{nines, nines}
	default:
		return bounds{magnitude{lo: math.MaxInt64}, magnitude{lo: -math.MinInt64}}
	}
}

// scaled returns n times 10^scale as an integer within the bounds.
func (n *number) scaled(scale int, round rounding, within bounds) (column.Int128, flaw) {
	digits := bytes.TrimRight(n.digits, "0")
	if len(digits) == 0 {
		return column.Int128{}, sound
	}
	kept := len(n.digits) + n.exponent + scale
	if kept > MaxDigits {
		return column.Int128{}, tooLarge
	}
	var m magnitude
	for i := range kept {
		m = m.mulAdd(10, uint64(max(peek(digits, i), '0')-'0'))
	}
	if kept < len(digits) {
		if round == "" {
			return column.Int128{}, tooPrecise
		}
		if kept >= 0 && round.up(m.lo%2 == 1, digits[kept:]) {
			m = m.mulAdd(1, 1)
		}
	}
	limit, value := within.positive, m
	if n.negative {
		limit, value = within.negative, magnitude{^m.hi, ^m.lo}.mulAdd(1, 1)
	}
	if m.exceeds(limit) {
		return column.Int128{}, tooLarge
	}
	return column.Int128{Lo: value.lo, Hi: int64(value.hi)}, sound
}

func widen(v int64) column.Int128 { return column.Int128{Lo: uint64(v), Hi: v >> 63} }

// sum is a two's complement integer of 192 bits, low word first. No batch has enough records to overflow it.
type sum [3]uint64

func (s *sum) add(o sum) {
	var carry uint64
	s[0], carry = bits.Add64(s[0], o[0], 0)
	s[1], carry = bits.Add64(s[1], o[1], carry)
	s[2] += o[2] + carry
}

func (s *sum) addInt(v int64) { s.add(sum{uint64(v), uint64(v >> 63), uint64(v >> 63)}) }

// addRows adds the values of an exact column from a row on. A null is held as zero.
func (s *sum) addRows(v *column.Vector, from int) {
	for _, x := range v.Ints[min(from, len(v.Ints)):] {
		s.addInt(x)
	}
	for _, x := range v.Wide[min(from, len(v.Wide)):] {
		s.add(sum{x.Lo, uint64(x.Hi), uint64(x.Hi >> 63)})
	}
}

// addRange adds the values of an exact column from one row up to another.
func (s *sum) addRange(v *column.Vector, from, to int) {
	s.addRows(&column.Vector{Ints: v.Ints[:min(to, len(v.Ints))], Wide: v.Wide[:min(to, len(v.Wide))]}, from)
}

func valueAt(v *column.Vector, row int) (value sum) {
	if len(v.Wide) > row {
		return sum{v.Wide[row].Lo, uint64(v.Wide[row].Hi), uint64(v.Wide[row].Hi >> 63)}
	}
	value.addInt(v.Ints[row])
	return value
}

func (s sum) negated() sum {
	negated := sum{^s[0], ^s[1], ^s[2]}
	negated.addInt(1)
	return negated
}

// shifted returns the same amount at a scale that is larger by some places.
func (s sum) shifted(places int) sum {
	for range places {
		once := s
		for range 9 {
			s.add(once)
		}
	}
	return s
}

func (s *sum) decimal(scale int) decimal.Decimal {
	n := big.NewInt(int64(s[2]))
	for _, w := range []uint64{s[1], s[0]} {
		n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(w))
	}
	return decimal.NewFromBigInt(n, int32(-scale))
}
