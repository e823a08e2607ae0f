package record

import (
	"bytes"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/kit/bytescan"
)

// Notation is how numbers are written.
type Notation struct {
	Mark byte // before the fraction
	// Unsure is set for a file split by semicolons that declares no mark. Such
	// files mostly come from places where 1.250 is more than a thousand.
	Unsure bool
}

// PointNotation is that of JSON, and of most files.
var PointNotation = Notation{Mark: '.'}

// PlainNumber is the fast path for digits with at most a minus and a mark. It
// returns the value times 10^scale, and leaves all else to [Number.Parse].
func PlainNumber(text []byte, style Notation, scale int) (value int64, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	whole := len(text)
	for i, c := range text {
		switch {
		case bytescan.IsDigit(c):
			value = value*10 + int64(c-'0')
		case c == style.Mark && whole == len(text):
			whole = i
		default:
			return 0, false
		}
	}
	places := max(0, len(text)-whole-1)
	if whole == 0 || places > scale || whole+scale >= len(PowersOfTen) || style.Unsure && places == 3 {
		return 0, false
	}
	if negative {
		value = -value
	}
	return value * PowersOfTen[scale-places], true
}

// PowersOfTen has all that fit in 64 bits.
var PowersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Number is digits times 10^exponent. Parsing into the same one again reuses its memory.
type Number struct {
	Negative bool
	Digits   []byte // without leading zeros, so empty for zero
	Exponent int
	Currency []byte // a code, or else a symbol
	// scientific is true when an exponent was written, and bySpreadsheet when it was written as in 4.2E+15.
	scientific, bySpreadsheet bool
}

// Parse reads a number as people type it: -$1,250.00, (5.00), 12,50 €, 5.00-, 700 EUR, 1e3.
func (n *Number) Parse(text []byte, style Notation) Flaw {
	*n = Number{Digits: n.Digits[:0]}
	if bytescan.Peek(text, 0) == '\'' { // it keeps a spreadsheet from taking -20 for a formula
		text = text[1:]
	}
	first := bytes.IndexFunc(text, func(r rune) bool { return r >= '0' && r <= '9' || r == rune(style.Mark) })
	last := bytes.LastIndexFunc(text, func(r rune) bool { return r >= '0' && r <= '9' })
	if last < 0 {
		return NotNumber
	}
	if bytescan.Peek(text, last+1) == style.Mark {
		last++
	}
	abbreviated := first > 0 && text[first] == style.Mark && text[first-1]-'A' < 26 // INR.500 is not a half
	if abbreviated || !n.parseSigns(text[:first], text[last+1:]) {
		return NotNumber
	}
	body := text[first : last+1]
	if e := bytes.IndexAny(body, "eE"); e >= 0 {
		if !n.parseExponent(body[e+1:]) {
			return NotNumber
		}
		n.scientific, n.bySpreadsheet = true, body[e] == 'E' && body[e+1] == '+'
		body = body[:e]
	}
	return n.parseDigits(body, style)
}

// parseSigns accepts, around the digits, one currency, by its symbol, its code or both, and one way of saying plus or minus.
func (n *Number) parseSigns(before, after []byte) bool {
	signs, open := 0, false
	var symbol, code []byte
	for side, text := range [][]byte{before, after} {
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			switch {
			case unicode.IsSpace(r):
			case r == '+' || r == '-' || r == '−' || r == '(' && side == 0:
				n.Negative, open = r != '+', r == '('
				signs++
			case r == ')' && side == 1 && open:
				open = false
			case code == nil && startsWithCode(text):
				size, code = codeLength, text[:codeLength]
			default:
				size = currencySymbol(text)
				if size == 0 || symbol != nil {
					return false
				}
				symbol = text[:size]
			}
			text = text[size:]
		}
	}
	n.Currency = symbol
	if code != nil {
		n.Currency = code
		if meant, known := symbolCodes[string(symbol)]; known && meant != string(code) {
			return false
		}
	}
	return signs <= 1 && !open
}

// longNumber is the count of digits from which spreadsheets write a number with an exponent, and keep only six of them.
const longNumber = 12

// HasLostDigits reports whether an exponent stands for digits that were probably not zeros. Programs write
// round amounts so too, as 1.5e12, but nobody writes an id or a count that way on purpose.
func (n *Number) HasLostDigits(whole bool) bool {
	if !n.scientific || n.Exponent <= 0 || len(n.Digits) == 0 {
		return false
	}
	long := len(n.Digits)+n.Exponent >= longNumber
	if whole {
		return long || n.bySpreadsheet
	}
	return long && n.bySpreadsheet
}

func (n *Number) parseExponent(text []byte) bool {
	sign := bytescan.Peek(text, 0)
	if sign == '+' || sign == '-' {
		text = text[1:]
	}
	for _, c := range text {
		// The cap is more than the digits of any record could make up for.
		n.Exponent = min(n.Exponent*10+int(c-'0'), 4*MaxRecordBytes)
	}
	if sign == '-' {
		n.Exponent = -n.Exponent
	}
	return len(text) > 0 && bytescan.SkipDigits(text, 0) == len(text)
}

func (n *Number) parseDigits(body []byte, style Notation) Flaw {
	whole, fraction, marked := bytes.Cut(body, []byte{style.Mark})
	if len(whole)+len(fraction) == 0 {
		return NotNumber
	}
	groups, ok := countGroups(whole)
	if !ok || bytescan.SkipDigits(fraction, 0) < len(fraction) {
		if len(bytes.Trim(body, "0123456789., '")) == 0 && bytes.ContainsAny(body, ".,") {
			return wrongMark
		}
		return NotNumber
	}
	if style.Unsure && (groups == 2 && !marked && bytes.IndexByte(whole, ',') >= 0 ||
		groups == 1 && len(fraction) == 3 && len(whole) <= 3 && bytescan.Peek(whole, 0) > '0') {
		return unsureMark
	}
	for _, c := range body {
		if bytescan.IsDigit(c) && (c != '0' || len(n.Digits) > 0) {
			n.Digits = append(n.Digits, c)
		}
	}
	n.Exponent -= len(fraction)
	return Sound
}

// countGroups checks the digits before the mark. They may be grouped by one
// separator in threes, or in twos before the last three as in India.
func countGroups(whole []byte) (groups int, ok bool) {
	lead := bytescan.SkipDigits(whole, 0)
	if lead == len(whole) {
		return 1, true
	}
	separator, size := utf8.DecodeRune(whole[lead:])
	if lead == 0 || lead > 3 || whole[0] == '0' || !bytes.ContainsRune([]byte(",. '’\u00a0\u202f"), separator) {
		return 0, false
	}
	width := 0
	for i, groups := lead, 2; bytes.HasPrefix(whole[i:], whole[lead:lead+size]); groups++ {
		end := bytescan.SkipDigits(whole, i+size)
		digits := end - i - size
		if end == len(whole) {
			return groups, digits == 3
		}
		if width == 0 {
			width = digits
		}
		if digits != width || width != 3 && (width != 2 || lead > 2 || separator != ',') {
			break
		}
		i = end
	}
	return 0, false
}

// Float returns the nearest double, and uses n up.
func (n *Number) Float() (float64, Flaw) {
	f := 0.0
	if len(n.Digits) > 0 {
		n.Digits = strconv.AppendInt(append(n.Digits, 'e'), int64(n.Exponent), 10)
		var err error
		f, err = strconv.ParseFloat(string(n.Digits), 64)
		if err != nil || f == 0 {
			return 0, TooLarge
		}
	}
	if n.Negative {
		f = math.Copysign(f, -1)
	}
	return f, Sound
}
