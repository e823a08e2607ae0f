package typing

import (
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/kit/bytescan"
)

// timeText reads a text into the parts of a moment. After a mismatch, failed
// stays set and whatever is read means nothing.
type timeText struct {
	moment
	rest   []byte
	failed bool
}

// follow reads as much as a strftime format describes.
func (t *timeText) follow(format string) {
	for i := 0; i < len(format) && !t.failed; i++ {
		switch c := format[i]; c {
		case ' ':
			t.need(t.spaces())
		case '%':
			// Digits that touch other digits must have their full width, or 2025111 would have two readings.
			tight := i >= 2 && isNumeric(format[i-2:])
			i++
			if format[i] == '-' {
				i++
			}
			t.directive(format[i], tight || isNumeric(format[i+1:]))
		default:
			t.need(t.skip(c))
		}
	}
}

func isNumeric(format string) bool {
	return len(format) >= 2 && format[0] == '%' && strings.IndexByte("YymdHIMS", format[1]) >= 0
}

func (t *timeText) directive(d byte, tight bool) {
	least := 1
	if tight {
		least = 2
	}
	switch d {
	case 'Y':
		t.year = t.digits(4, 4)
	case 'y':
		t.year = 1969 + (t.digits(2, 2)+31)%100
	case 'm':
		t.month = t.digits(least, 2)
	case 'd', 'e':
		t.spaces()
		t.day = t.digits(least, 2)
	case 'b', 'B':
		t.month = 1 + t.name(monthNames)
	case 'a', 'A':
		t.name(dayNames)
	case 'H', 'I':
		t.hour = t.digits(least, 2)
	case 'M':
		t.minute = t.digits(2, 2)
	case 'S':
		t.second = t.digits(2, 2)
	case 'f':
		t.readFraction()
	case 'p':
		t.need(t.readMeridiem())
	case 'z', 'Z':
		t.need(t.readOffset() || t.readAbbreviation())
	case 'F':
		t.follow("%Y-%m-%d")
	case 'T':
		t.follow("%H:%M:%S")
	default:
		t.need(t.skip(d))
	}
}

// readClock reads whatever time of day follows a date that has no declared format.
func (t *timeText) readClock() {
	if t.failed || len(t.rest) == 0 {
		return
	}
	t.skip(',')
	t.need(t.spaces() || t.word("t"))
	t.follow("%H:%M")
	if t.skip(':') {
		t.second = t.digits(2, 2)
		if t.skip('.') || t.skip(',') {
			t.readFraction()
		}
	}
	t.spaces()
	t.readMeridiem()
	t.spaces()
	if !t.readOffset() {
		t.readAbbreviation()
	}
}

// readAbbreviation reads a zone's name such as PST or CEST, which only the source's timezone can give a meaning.
func (t *timeText) readAbbreviation() bool {
	const shortest, longest = 3, 5
	n := 0
	for n < longest && (bytescan.Peek(t.rest, n)|0x20)-'a' < 26 {
		n++
	}
	if n < shortest {
		return false
	}
	t.abbreviation, t.rest = t.rest[:n], t.rest[n:]
	return true
}

func (t *timeText) readFraction() {
	n := bytescan.SkipDigits(t.rest, 0)
	t.need(n > 0)
	t.fraction, t.rest = t.rest[:n], t.rest[n:]
}

func (t *timeText) readMeridiem() bool {
	afternoon := t.word("pm")
	if !afternoon && !t.word("am") {
		return false
	}
	t.need(t.hour >= 1 && t.hour <= 12)
	t.hour %= 12
	if afternoon {
		t.hour += 12
	}
	return true
}

func (t *timeText) readOffset() bool {
	t.zoned = t.word("z") || t.word("utc") || t.word("gmt")
	if t.zoned {
		return true
	}
	west := t.skip('-')
	if !west && !t.skip('+') {
		return false
	}
	hours, minutes := t.digits(2, 2), 0
	if t.skip(':') || bytescan.IsDigit(bytescan.Peek(t.rest, 0)) {
		minutes = t.digits(2, 2)
	}
	t.need(hours < 24 && minutes < 60)
	t.zoned, t.offset = true, hours*3600+minutes*60
	if west {
		t.offset = -t.offset
	}
	return true
}

var (
	monthNames = lowerNames(time.January, time.December)
	dayNames   = lowerNames(time.Sunday, time.Saturday)
)

func lowerNames[T time.Month | time.Weekday](first, last T) (names []string) {
	for v := first; v <= last; v++ {
		names = append(names, strings.ToLower(fmt.Sprint(v)))
	}
	return names
}

// name reads an English name, whole or its first three letters, and returns its index.
func (t *timeText) name(names []string) int {
	if !bytescan.IsDigit(bytescan.Peek(t.rest, 0)) {
		for i, name := range names {
			if t.word(name) || name == "september" && t.word("sept") || t.word(name[:3]) {
				return i
			}
		}
	}
	t.failed = true
	return 0
}

func (t *timeText) digits(least, most int) (value int) {
	n := 0
	for ; n < most && bytescan.IsDigit(bytescan.Peek(t.rest, n)); n++ {
		value = value*10 + int(t.rest[n]-'0')
	}
	t.need(n >= least)
	t.rest = t.rest[n:]
	return value
}

// word skips lower-case letters, in either case.
func (t *timeText) word(lower string) bool {
	for i := range len(lower) {
		if bytescan.Peek(t.rest, i)|0x20 != lower[i] {
			return false
		}
	}
	t.rest = t.rest[len(lower):]
	return true
}

func (t *timeText) skip(c byte) bool {
	if len(t.rest) == 0 || t.rest[0] != c {
		return false
	}
	t.rest = t.rest[1:]
	return true
}

func (t *timeText) spaces() (found bool) {
	for t.skip(' ') {
		found = true
	}
	return found
}

func (t *timeText) need(ok bool) { t.failed = t.failed || !ok }
