package record

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"

	"github.com/tieout/tieout/internal/kit/bytescan"
)

const codeLength = 3

// newerCodes came into ISO 4217 after the list in x/text was made.
var newerCodes = []string{"MRU", "SLE", "UYW", "VED", "VES", "XCG", "ZWG"}

// currencySymbol returns the length of a sign such as € or R$ at the start of text, or 0.
func currencySymbol(text []byte) int {
	letters := capitals(text, 2)
	r, size := utf8.DecodeRune(text[letters:])
	if !unicode.Is(unicode.Sc, r) || r == '¢' || r == '￠' { // cents are another unit
		return 0
	}
	return letters + size
}

// startsWithCode reports whether text starts with a currency's code, such as EUR. Letter case counts: GBp is pence.
func startsWithCode(text []byte) bool {
	if capitals(text, codeLength+1) != codeLength {
		return false
	}
	code := string(text[:codeLength])
	unit, err := currency.ParseISO(code)
	return err == nil && unit != currency.XXX || slices.Contains(newerCodes, code)
}

func capitals(text []byte, most int) (count int) {
	for count < most && bytescan.Peek(text, count)-'A' < 26 {
		count++
	}
	return count
}

// symbolCodes holds the symbols that only one currency uses.
var symbolCodes = map[string]string{
	"€": "EUR", "₹": "INR", "₪": "ILS", "₺": "TRY", "₽": "RUB", "₴": "UAH", "₦": "NGN", "₫": "VND", "฿": "THB",
	"US$": "USD", "CA$": "CAD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "MX$": "MXN", "R$": "BRL",
}

// CurrencyOf returns the code for a sign that only one currency uses, and any other sign as it is.
func CurrencyOf(sign string) string {
	if code, known := symbolCodes[sign]; known {
		return code
	}
	return sign
}
