package jsontext

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/kit/bytescan"
	"github.com/tieout/tieout/internal/record"
)

// The functions here check JSON strictly. Each takes the index where something
// starts and returns the index after it, or else a negated flaw.

// notPlain marks the first quote, backslash, control character or byte beyond ASCII.
func notPlain(w uint64) uint64 {
	return (w | (w - ' '*bytescan.Ones) | ((w ^ '"'*bytescan.Ones) - bytescan.Ones) | ((w ^ '\\'*bytescan.Ones) - bytescan.Ones)) & bytescan.HighBits
}

// SkipPlain stops at the first byte of a string that is not plain, or near the end of b.
func SkipPlain(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if marks := notPlain(bytescan.Word(b, i)); marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	return i
}

// skipString starts after the opening quote.
func skipString(b []byte, i int) (int, record.Form) {
	found := record.JSONString
	for {
		i = SkipPlain(b, i)
		switch c := bytescan.Peek(b, i); {
		case c == '"':
			return i + 1, found
		case c == '\\':
			_, i = record.ReadEscape(b, i)
			if i < 0 {
				return i, record.Absent
			}
			found = record.JSONEscaped
		case c < ' ':
			return record.Unexpected(b, i), record.Absent
		case c < utf8.RuneSelf:
			i++
		default:
			for bytescan.Peek(b, i) >= utf8.RuneSelf {
				_, size := utf8.DecodeRune(b[i:])
				if size == 1 {
					return -int(record.BadEncoding), record.Absent
				}
				i += size
			}
		}
	}
}

// SkipNumber checks the number at i.
func SkipNumber(b []byte, i int) int {
	if bytescan.Peek(b, i) == '-' {
		i++
	}
	if bytescan.Peek(b, i) == '0' {
		i++
	} else {
		i = needDigits(b, i)
	}
	if i < 0 {
		return i
	}
	if bytescan.Peek(b, i) == '.' {
		i = needDigits(b, i+1)
	}
	if bytescan.Peek(b, i)|0x20 == 'e' {
		if c := bytescan.Peek(b, i+1); c == '+' || c == '-' {
			i++
		}
		i = needDigits(b, i+1)
	}
	return i
}

func needDigits(b []byte, i int) int {
	if end := bytescan.SkipDigits(b, i); end > i {
		return end
	}
	return record.Unexpected(b, i)
}

func skipWord(b []byte, i int, want string) int {
	for j := range len(want) {
		if bytescan.Peek(b, i+j) != want[j] {
			return record.Unexpected(b, i+j)
		}
	}
	return i + len(want)
}

// SkipValue checks a value that lies inside depth objects and arrays.
func SkipValue(b []byte, i, depth int) (int, record.Form) {
	switch bytescan.Peek(b, i) {
	case '"':
		return skipString(b, i+1)
	case '{':
		return skipContainer(b, i, depth+1, '}'), record.JSONObject
	case '[':
		return skipContainer(b, i, depth+1, ']'), record.JSONArray
	case 't':
		return skipWord(b, i, "true"), record.JSONBoolean
	case 'f':
		return skipWord(b, i, "false"), record.JSONBoolean
	case 'n':
		return skipWord(b, i, "null"), record.Null
	case 'N', 'I', '-':
		if bytes.HasPrefix(b[i:], []byte("NaN")) || bytes.HasPrefix(b[i:], []byte("Inf")) || bytes.HasPrefix(b[i:], []byte("-Inf")) {
			return -int(record.BareNaN), record.Absent
		}
	}
	return SkipNumber(b, i), record.JSONNumber
}

func skipContainer(b []byte, i, depth int, closer byte) int {
	if depth > record.MaxNesting {
		return -int(record.TooDeep)
	}
	i, more := NextItem(b, i, true, closer)
	for more {
		if closer == '}' {
			_, i = SkipKey(b, i)
			if i < 0 {
				return i
			}
		}
		i, _ = SkipValue(b, i, depth)
		if i < 0 {
			return i
		}
		i, more = NextItem(b, i, false, closer)
	}
	return i
}

// NextItem moves from an opening bracket, or from the end of an item, to the
// start of the next item if there is one, and otherwise past the closing bracket.
func NextItem(b []byte, i int, first bool, closer byte) (next int, more bool) {
	if first {
		i++
	}
	i = bytescan.SkipSpace(b, i)
	switch c := bytescan.Peek(b, i); {
	case c == closer:
		return i + 1, false
	case first:
		return i, true
	case c == ',':
		return bytescan.SkipSpace(b, i+1), true
	}
	return record.Unexpected(b, i), false
}

// SkipKey moves from a key's opening quote to its value.
func SkipKey(b []byte, i int) (name record.Cell, next int) {
	if bytescan.Peek(b, i) != '"' {
		return name, record.Unexpected(b, i)
	}
	end, written := skipString(b, i+1)
	if end < 0 {
		return name, end
	}
	colon := bytescan.SkipSpace(b, end)
	if bytescan.Peek(b, colon) != ':' {
		return name, record.Unexpected(b, colon)
	}
	return record.Cell{Start: uint32(i + 1), End: uint32(end - 1), Form: written}, bytescan.SkipSpace(b, colon+1)
}

// ending judges a text whose one value stopped at end.
func ending(b []byte, end int) record.Flaw {
	switch {
	case end < 0:
		return record.Flaw(-end)
	case bytescan.SkipSpace(b, end) < len(b):
		return record.TrailingJSON
	}
	return record.Sound
}

// Check returns the flaw of a text that should be one JSON value.
func Check(b []byte) record.Flaw {
	end, _ := SkipValue(b, bytescan.SkipSpace(b, 0), 0)
	return ending(b, end)
}
