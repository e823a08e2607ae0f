package record

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/kit/bytescan"
	"github.com/tieout/tieout/internal/record/column"
)

// Rounding is a field's round. Empty means that nothing may be dropped.
type Rounding string

// The ways of rounding.
const (
	HalfUp   Rounding = "half_up"
	HalfEven Rounding = "half_even"
)

// Up reports whether dropping digits, which end in no zero, raises the magnitude that is kept.
func (r Rounding) Up(odd bool, dropped []byte) bool {
	if len(dropped) == 1 && dropped[0] == '5' {
		return r == HalfUp || odd
	}
	return dropped[0] >= '5'
}

// Magnitude is an unsigned integer of 128 bits.
type Magnitude struct{ hi, Lo uint64 }

func (m Magnitude) mulAdd(factor, addend uint64) Magnitude {
	hi, lo := bits.Mul64(m.Lo, factor)
	lo, carry := bits.Add64(lo, addend, 0)
	return Magnitude{m.hi*factor + hi + carry, lo}
}

// Exceeds reports whether m is the larger.
func (m Magnitude) Exceeds(o Magnitude) bool { return m.hi > o.hi || m.hi == o.hi && m.Lo > o.Lo }

// Bounds are the largest magnitudes that a type holds on either side of zero.
type Bounds struct{ Positive, negative Magnitude }

// BoundsOf returns those of an exact type.
func BoundsOf(t column.Type) Bounds {
	switch t.Kind {
	case column.Integer:
		return Bounds{Magnitude{Lo: math.MaxInt32}, Magnitude{Lo: -math.MinInt32}}
	case column.Decimal:
		var nines Magnitude
		for range t.Precision {
			nines = nines.mulAdd(10, 9)
		}
		return Bounds{nines, nines}
	default:
		return Bounds{Magnitude{Lo: math.MaxInt64}, Magnitude{Lo: -math.MinInt64}}
	}
}

// Scaled returns n times 10^scale as an integer within the bounds.
func (n *Number) Scaled(scale int, round Rounding, within Bounds) (column.Int128, Flaw) {
	digits := bytes.TrimRight(n.Digits, "0")
	if len(digits) == 0 {
		return column.Int128{}, Sound
	}
	kept := len(n.Digits) + n.Exponent + scale
	if kept > MaxDigits {
		return column.Int128{}, TooLarge
	}
	var m Magnitude
	for i := range kept {
		m = m.mulAdd(10, uint64(max(bytescan.Peek(digits, i), '0')-'0'))
	}
	if kept < len(digits) {
		if round == "" {
			return column.Int128{}, TooPrecise
		}
		if kept >= 0 && round.Up(m.Lo%2 == 1, digits[kept:]) {
			m = m.mulAdd(1, 1)
		}
	}
	limit, value := within.Positive, m
	if n.Negative {
		limit, value = within.negative, Magnitude{^m.hi, ^m.Lo}.mulAdd(1, 1)
	}
	if m.Exceeds(limit) {
		return column.Int128{}, TooLarge
	}
	return column.Int128{Lo: value.Lo, Hi: int64(value.hi)}, Sound
}

// Widen returns the same number in 128 bits.
func Widen(v int64) column.Int128 { return column.Int128{Lo: uint64(v), Hi: v >> 63} }

// Sum is a two's complement integer of 192 bits. No batch has enough records to overflow it.
// It is no array, since the compiler would not keep that in registers.
type Sum struct{ low, middle, high uint64 }

// SumOf returns the same number as a sum.
func SumOf(x column.Int128) Sum { return Sum{x.Lo, uint64(x.Hi), uint64(x.Hi >> 63)} }

// Plus returns the two together.
func (s Sum) Plus(o Sum) Sum {
	low, carry := bits.Add64(s.low, o.low, 0)
	middle, carry := bits.Add64(s.middle, o.middle, carry)
	return Sum{low, middle, s.high + o.high + carry}
}

// Minus returns the difference.
func (s Sum) Minus(o Sum) Sum {
	low, borrow := bits.Sub64(s.low, o.low, 0)
	middle, borrow := bits.Sub64(s.middle, o.middle, borrow)
	return Sum{low, middle, s.high - o.high - borrow}
}

// Add adds another sum.
func (s *Sum) Add(o Sum) { *s = s.Plus(o) }

// AddInt adds a number.
func (s *Sum) AddInt(v int64) { s.Add(Sum{uint64(v), uint64(v >> 63), uint64(v >> 63)}) }

// AddRows adds the values of an exact column from a row on. A null is held as zero.
func (s *Sum) AddRows(v *column.Vector, from int) {
	for _, x := range v.Ints[min(from, len(v.Ints)):] {
		s.AddInt(x)
	}
	for _, x := range v.Wide[min(from, len(v.Wide)):] {
		s.Add(SumOf(x))
	}
}

// AddRange adds the values of an exact column from one row up to another.
func (s *Sum) AddRange(v *column.Vector, from, to int) {
	s.AddRows(&column.Vector{Ints: v.Ints[:min(to, len(v.Ints))], Wide: v.Wide[:min(to, len(v.Wide))]}, from)
}

// ValueAt returns one row of an exact column.
func ValueAt(v *column.Vector, row int) Sum {
	if len(v.Wide) > row {
		return SumOf(v.Wide[row])
	}
	return SumOf(Widen(v.Ints[row]))
}

// Negated returns the sum with the other sign.
func (s Sum) Negated() Sum { return Sum{}.Minus(s) }

// Shifted returns the same amount at a scale that is larger by some places.
func (s Sum) Shifted(places int) Sum {
	for range places {
		once := s
		for range 9 {
			s.Add(once)
		}
	}
	return s
}

// Decimal returns the sum with so many of its digits after the point.
func (s *Sum) Decimal(scale int) decimal.Decimal {
	n := big.NewInt(int64(s.high))
	for _, w := range []uint64{s.middle, s.low} {
		n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(w))
	}
	return decimal.NewFromBigInt(n, int32(-scale))
}
