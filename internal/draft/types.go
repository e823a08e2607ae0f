package draft

import (
	"fmt"
	"slices"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/column"
)

// mostly lets a few mangled values become rejects rather than turn their whole field into text.
func (p *profile) mostly(r reading) bool { return r.fits > 0 && 10*r.fits >= 9*p.values }

func (d *draft) chooseScalar(f *field) {
	p := f.profile
	switch {
	case p.scalars == 0:
		f.typ, f.optional, f.guess = "text", true, "there are no values to go by"
		return
	case p.values > 0 && p.booleans == p.values:
		f.typ = "boolean"
	case dateName.MatchString(f.name) && f.chooseTime(), d.chooseNumber(f), f.chooseTime():
	case 2*max(p.timestamp.fits, p.timestamptz.fits, p.dayFirst.fits, p.monthFirst.fits) > p.values:
		f.typ, f.guess = "text", "many values are dates, but not in one spelling; give a time type and a list of formats"
	default:
		f.typ = "text"
	}
	if f.typ != "text" && p.values < p.scalars {
		f.optional, f.nullIf = true, slices.Sorted(slices.Values(p.nullWords))
		if f.nullIf != nil {
			f.alsoGuess("the null_if texts mean no value")
		}
	}
}

func (f *field) alsoGuess(guess string) {
	if f.guess != "" {
		f.guess += "; "
	}
	f.guess += guess
}

func (f *field) isMoney() bool {
	return moneyName.MatchString(f.name) && !keyName.MatchString(f.name) && !countName.MatchString(f.name)
}

func (d *draft) chooseNumber(f *field) bool {
	p := f.profile
	n, other := p.point, p.comma
	if d.DecimalMark == "," {
		n, other = other, n
	}
	money, whole := f.isMoney(), n.Places == 0
	label := !money && (labelName.MatchString(f.name) && whole || keyName.MatchString(f.name) && p.decorated)
	twoReadings := d.DecimalMark == "" && other.fits == n.fits && other.Digits != n.Digits
	switch {
	case money && 2*n.fits <= p.values, !money && (!p.mostly(n.reading) || whole && n.fits < p.values):
		return false
	case whole && !money && p.leadingZero:
		f.typ, f.guess = "text", "a number would lose the leading zeros"
	case label, whole && !money && p.strings > 0 && !p.decorated && !countName.MatchString(f.name):
		f.typ, f.guess = "text", "digits that label rather than count"
	case twoReadings && d.Delimiter == ';':
		f.typ, f.guess = "text", "the mark could set off thousands or decimals; declare decimal_mark, then make this a decimal"
	case n.Whole+n.Places > contracts.MaxDigits:
		f.typ, f.guess = "text", "too many digits for a decimal"
	case whole && !money && n.Whole <= column.NarrowDigits && !p.decorated:
		f.typ, f.guess = "bigint", "only whole numbers so far"
	default:
		f.chooseDecimal(n.Digits, money)
		if twoReadings {
			f.alsoGuess("the decimal mark is taken to be a point, though a comma would fit too; declare decimal_mark")
		}
	}
	return true
}

func (f *field) chooseDecimal(seen contracts.Digits, money bool) {
	const cents, headroom = 2, 2
	precision, scale := column.NarrowDigits, seen.Places
	if money && seen.Whole+cents <= contracts.MaxDigits {
		scale = max(scale, cents)
	}
	if seen.Whole+headroom+scale > precision {
		precision = contracts.MaxDigits
	}
	f.typ, f.guess = fmt.Sprintf("decimal(%d,%d)", precision, scale), fmt.Sprintf("decimal places so far: %d", seen.Places)
	if money && seen.Places == 0 {
		f.guess = "named like money, though only whole numbers so far"
	}
}

func (f *field) chooseTime() bool {
	p := f.profile
	f.typ = "date"
	free := p.date
	if p.hasClock {
		f.typ, free = "timestamp", p.timestamp
	}
	declared, order := p.dayFirst, "day"
	if p.monthFirst.fits > declared.fits {
		declared, order = p.monthFirst, "month"
	}
	useFormat := p.mostly(declared.reading) && declared.fits >= free.fits
	switch {
	case p.mostly(p.timestamptz.reading):
		f.typ = "timestamptz"
	case useFormat && p.dayFirst.fits == p.monthFirst.fits:
		f.guess = fmt.Sprintf("the day or the month could come first; write {type: %s, format: %q} or %q",
			f.typ, p.dayFirst.formats[0], p.monthFirst.formats[0])
		f.typ = "text"
	case useFormat:
		f.format, f.guess = declared.formats[0], "some dates exist only with the "+order+" first"
	case !p.mostly(free.reading):
		return false
	case p.hasClock:
		f.guess = "no zone is given; for instants, declare timezone and timestamptz"
	}
	return true
}
