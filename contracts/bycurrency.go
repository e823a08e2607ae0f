package contracts

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/record/column"
)

// Totals are kept for ever, so they name a currency only by what can be a code, and put any other text, or none, together.
const (
	LongestCurrency = 5
	OtherCurrency   = "other"
)

// CurrencyLabel returns the name under which amounts in a currency are added up.
func CurrencyLabel(written string) string {
	code := strings.Trim(written, " ")
	if code == "" || utf8.RuneCountInString(code) > LongestCurrency {
		return OtherCurrency
	}
	return strings.ToUpper(code)
}

// ByCurrency holds sums by the name of an amount, and then by [CurrencyLabel].
type ByCurrency map[string]map[string]decimal.Decimal

// Add adds to one sum.
func (b *ByCurrency) Add(amount, currency string, sum decimal.Decimal) {
	sums := (*b)[amount]
	*b = with(*b, amount, with(sums, currency, sums[currency].Add(sum)))
}

// Plus returns the sums of both, and changes neither.
func (b ByCurrency) Plus(more ByCurrency) (total ByCurrency) {
	for _, each := range []ByCurrency{b, more} {
		for amount, sums := range each {
			for currency, sum := range sums {
				total.Add(amount, currency, sum)
			}
		}
	}
	return total
}

// Currencies returns those that an amount has sums in, in order.
func (b ByCurrency) Currencies(amount string) []string { return slices.Sorted(maps.Keys(b[amount])) }

// split adds up the amounts that have a currency, by field.
type split map[int]*currencySums

// currencySums are those of one field.
type currencySums struct {
	byLabel map[string]*sum
	// recent spares most records the making of a label. It holds three-letter codes by a hash of their bytes.
	recent [256]struct {
		code uint32
		sum  *sum
	}
}

func (s split) of(field int) *currencySums {
	if s[field] == nil {
		s[field] = &currencySums{byLabel: map[string]*sum{}}
	}
	return s[field]
}

func (c *currencySums) in(written []byte) *sum {
	if len(written) != 3 {
		return c.labelled(CurrencyLabel(string(written)))
	}
	const spread = 0x9e3779b1
	code := uint32(written[0])<<16 | uint32(written[1])<<8 | uint32(written[2])
	recent := &c.recent[code*spread>>24]
	if recent.sum == nil || recent.code != code {
		recent.code, recent.sum = code, c.labelled(CurrencyLabel(string(written)))
	}
	return recent.sum
}

func (c *currencySums) labelled(label string) *sum {
	if c.byLabel[label] == nil {
		c.byLabel[label] = &sum{}
	}
	return c.byLabel[label]
}

// addRow adds a row of an amount to the sum of its currency. Zero, which a null is held as, is in no currency.
func (c *currencySums) addRow(amounts *column.Vector, row int, currency []byte) {
	if len(amounts.Wide) == 0 {
		if x := amounts.Ints[row]; x != 0 {
			c.in(currency).addInt(x)
		}
	} else if x := amounts.Wide[row]; x != (column.Int128{}) {
		c.in(currency).add(sum{x.Lo, uint64(x.Hi), uint64(x.Hi >> 63)})
	}
}

// currencyAt returns a code as it is written, or nothing for a null or a row that the vector lacks.
func currencyAt(v *column.Vector, row int) []byte {
	if len(v.Ends) > row {
		return v.Text(row)
	}
	if _, isNull := slices.BinarySearch(v.Nulls, uint32(row)); isNull || len(v.Ints) <= row {
		return nil
	}
	return strconv.AppendInt(nil, v.Ints[row], 10)
}

func (s split) add(other split) {
	for field, sums := range other {
		for label, sum := range sums.byLabel {
			s.of(field).labelled(label).add(*sum)
		}
	}
}

func (s split) totals(fields []Field) (totals ByCurrency) {
	for i, sums := range s {
		for label, sum := range sums.byLabel {
			totals.Add(fields[i].Name, label, sum.decimal(fields[i].Type.Scale))
		}
	}
	return totals
}

// splitTyped adds up by currency the rows of the chunk from one on.
func (c *cursor) splitTyped(first int) {
	for i := range c.source.Fields {
		f := &c.source.Fields[i]
		if f.Currency == "" {
			continue
		}
		sums, amounts, currencies := c.tally.split.of(i), &c.chunk.Vectors[i], &c.chunk.Vectors[f.currencyField]
		for row := first; row < c.chunk.Rows; row++ {
			sums.addRow(amounts, row, currencyAt(currencies, row))
		}
	}
}

// splitRejected adds an amount of a rejected record, which has just been read, to the sum of its currency.
func (c *cursor) splitRejected(to split, field int, record []byte, cells []cell) {
	amount := &c.source.Fields[field]
	if amount.Currency == "" {
		return
	}
	holder := &c.source.Fields[amount.currencyField]
	// The currency may come after the flaw, or be the flaw.
	var read column.Vector
	if c.put(holder, record, cells[holder.slot], &read) != sound {
		read = column.Vector{}
	}
	to.of(field).addRow(&c.chunk.Vectors[field], c.chunk.Rows, currencyAt(&read, 0))
}
