package contracts

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// The functions here check JSON strictly. Each takes the index where something
// starts and returns the index after it, or else a negated flaw.

// A word of eight bytes is searched at once. Subtracting ones sets the high bit
// of a byte that is zero; later bytes may be set wrongly, so only the first counts.
const ones, highBits = 0x0101010101010101, 0x8080808080808080

func word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8]) }

// notPlain marks the first quote, backslash, control character or byte beyond ASCII.
func notPlain(w uint64) uint64 {
	return (w | (w - ' '*ones) | ((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones)) & highBits
}

func unexpected(b []byte, i int) int {
	if i >= len(b) {
		return -int(cutJSON)
	}
	return -int(badJSON)
}

// peek returns 0 beyond the end, which no rule accepts.
func peek(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipSpace(b []byte, i int) int {
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	return i
}

func skipDigits(b []byte, i int) int {
	for i < len(b) && isDigit(b[i]) {
		i++
	}
	return i
}

// skipPlain stops at the first byte of a string that is not plain, or near the end of b.
func skipPlain(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if marks := notPlain(word(b, i)); marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	return i
}

// skipString starts after the opening quote.
func skipString(b []byte, i int) (int, form) {
	found := jsonString
	for {
		i = skipPlain(b, i)
		switch c := peek(b, i); {
		case c == '"':
			return i + 1, found
		case c == '\\':
			if _, i = readEscape(b, i); i < 0 {
				return i, absent
			}
			found = jsonEscaped
		case c < ' ':
			return unexpected(b, i), absent
		case c < utf8.RuneSelf:
			i++
		default:
			for peek(b, i) >= utf8.RuneSelf {
				_, size := utf8.DecodeRune(b[i:])
				if size == 1 {
					return -int(badEncoding), absent
				}
				i += size
			}
		}
	}
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func readEscape(b []byte, i int) (rune, int) {
	if c := escapes[peek(b, i+1)]; c != 0 {
		return rune(c), i + 2
	}
	r, i := readCodeUnit(b, i)
	if i < 0 || !utf16.IsSurrogate(r) {
		return r, i
	}
	low, i := readCodeUnit(b, i)
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, -int(halfSurrogate)
	}
	return r, i
}

func readCodeUnit(b []byte, i int) (r rune, next int) {
	if peek(b, i) != '\\' || peek(b, i+1) != 'u' {
		return 0, unexpected(b, i+1)
	}
	for j := i + 2; j < i+6; j++ {
		switch c := peek(b, j); {
		case isDigit(c):
			r = r<<4 | rune(c-'0')
		case c|0x20 >= 'a' && c|0x20 <= 'f':
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, unexpected(b, j)
		}
	}
	return r, i + 6
}

func skipNumber(b []byte, i int) int {
	if peek(b, i) == '-' {
		i++
	}
	if peek(b, i) == '0' {
		i++
	} else if i = needDigits(b, i); i < 0 {
		return i
	}
	if peek(b, i) == '.' {
		i = needDigits(b, i+1)
	}
	if peek(b, i)|0x20 == 'e' {
		if c := peek(b, i+1); c == '+' || c == '-' {
			i++
		}
		i = needDigits(b, i+1)
	}
	return i
}

func needDigits(b []byte, i int) int {
	if end := skipDigits(b, i); end > i {
		return end
	}
	return unexpected(b, i)
}

func skipWord(b []byte, i int, want string) int {
	for j := range len(want) {
		if peek(b, i+j) != want[j] {
			return unexpected(b, i+j)
		}
	}
	return i + len(want)
}

// skipValue checks a value that lies inside depth objects and arrays.
func skipValue(b []byte, i, depth int) (int, form) {
	switch peek(b, i) {
	case '"':
		return skipString(b, i+1)
	case '{':
		return skipContainer(b, i, depth+1, '}'), jsonObject
	case '[':
		return skipContainer(b, i, depth+1, ']'), jsonArray
	case 't':
		return skipWord(b, i, "true"), jsonBoolean
	case 'f':
		return skipWord(b, i, "false"), jsonBoolean
	case 'n':
		return skipWord(b, i, "null"), null
	case 'N', 'I', '-':
		if bytes.HasPrefix(b[i:], []byte("NaN")) || bytes.HasPrefix(b[i:], []byte("Inf")) || bytes.HasPrefix(b[i:], []byte("-Inf")) {
			return -int(bareNaN), absent
		}
	}
	return skipNumber(b, i), jsonNumber
}

func skipContainer(b []byte, i, depth int, closer byte) int {
	if depth > MaxNesting {
		return -int(tooDeep)
	}
	i, more := nextItem(b, i, true, closer)
	for more {
		if closer == '}' {
			if _, i = skipKey(b, i); i < 0 {
				return i
			}
		}
		if i, _ = skipValue(b, i, depth); i < 0 {
			return i
		}
		i, more = nextItem(b, i, false, closer)
	}
	return i
}

// nextItem moves from an opening bracket, or from the end of an item, to the
// start of the next item if there is one, and otherwise past the closing bracket.
func nextItem(b []byte, i int, first bool, closer byte) (next int, more bool) {
	if first {
		i++
	}
	i = skipSpace(b, i)
	switch c := peek(b, i); {
	case c == closer:
		return i + 1, false
	case first:
		return i, true
	case c == ',':
		return skipSpace(b, i+1), true
	}
	return unexpected(b, i), false
}

// skipKey moves from a key's opening quote to its value.
func skipKey(b []byte, i int) (name cell, next int) {
	if peek(b, i) != '"' {
		return name, unexpected(b, i)
	}
	end, written := skipString(b, i+1)
	if end < 0 {
		return name, end
	}
	colon := skipSpace(b, end)
	if peek(b, colon) != ':' {
		return name, unexpected(b, colon)
	}
	return cell{start: uint32(i + 1), end: uint32(end - 1), form: written}, skipSpace(b, colon+1)
}

// ending judges a text whose one value stopped at end.
func ending(b []byte, end int) flaw {
	switch {
	case end < 0:
		return flaw(-end)
	case skipSpace(b, end) < len(b):
		return trailingJSON
	}
	return sound
}

func checkJSON(b []byte) flaw {
	end, _ := skipValue(b, skipSpace(b, 0), 0)
	return ending(b, end)
}

// unescape returns a cell's text, which is in scratch if it had to be rewritten.
func unescape(record []byte, c cell, scratch *[]byte) []byte {
	text, out := record[c.start:c.end], (*scratch)[:0]
	switch {
	case c.form < jsonEscaped || c.form >= jsonString:
		return text
	case c.form != jsonEscaped:
		*scratch = unescapeCell(out, record, c)
		return *scratch
	}
	for i := bytes.IndexByte(text, '\\'); i >= 0; i = bytes.IndexByte(text, '\\') {
		r, next := readEscape(text, i)
		out, text = utf8.AppendRune(append(out, text[:i]...), r), text[next:]
	}
	out = append(out, text...)
	*scratch = out
	return out
}
