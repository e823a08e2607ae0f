package contracts

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/column"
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
	// spellings are the first few met, and spare most records the making of a label.
	spellings []spelling
}

type spelling struct {
	written string
	sum     *sum
}

const mostSpellings = 32

func (s split) of(field int) *currencySums {
	if s[field] == nil {
		s[field] = &currencySums{byLabel: map[string]*sum{}}
	}
	return s[field]
}

func (c *currencySums) in(written []byte) *sum {
	for _, known := range c.spellings {
		if known.written == string(written) {
			return known.sum
		}
	}
	found := c.labelled(CurrencyLabel(string(written)))
	if len(c.spellings) < mostSpellings {
		c.spellings = append(c.spellings, spelling{string(written), found})
	}
	return found
}

func (c *currencySums) labelled(label string) *sum {
	if c.byLabel[label] == nil {
		c.byLabel[label] = &sum{}
	}
	return c.byLabel[label]
}

// addRows adds some rows of an amount, each to the sum of its currency. Zero, which a null is held as, is in no currency.
func (c *currencySums) addRows(amounts, currencies *column.Vector, from, to int) {
	for row := from; row < to; row++ {
		if amount := amountAt(amounts, row); amount != (sum{}) {
			c.in(currencyAt(currencies, row)).add(amount)
		}
	}
}

func amountAt(v *column.Vector, row int) sum {
	if len(v.Wide) > 0 {
		return sum{v.Wide[row].Lo, uint64(v.Wide[row].Hi), uint64(v.Wide[row].Hi >> 63)}
	}
	return sum{uint64(v.Ints[row]), uint64(v.Ints[row] >> 63), uint64(v.Ints[row] >> 63)}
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
		if f := &c.source.Fields[i]; f.Currency != "" {
			c.tally.split.of(i).addRows(&c.chunk.Vectors[i], &c.chunk.Vectors[f.currencyField], first, c.chunk.Rows)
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
	if value := amountAt(&c.chunk.Vectors[field], c.chunk.Rows); value != (sum{}) {
		to.of(field).in(currencyAt(&read, 0)).add(value)
	}
}
