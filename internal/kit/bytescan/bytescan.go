package bytescan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Nearby is [IndexFrom] for a byte that is seldom far away.
func Nearby(b []byte, i int, c byte) int {
	for ; i+8 <= len(b); i += 8 {
		w := Word(b, i) ^ uint64(c)*Ones
		if marks := (w - Ones) &^ w & HighBits; marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(b) && b[i] != c {
		i++
	}
	return i
}

// IndexFrom returns the index of the next c, or len(b).
func IndexFrom(b []byte, from int, c byte) int {
	if i := bytes.IndexByte(b[from:], c); i >= 0 {
		return from + i
	}
	return len(b)
}

// A word of eight bytes is searched at once. Subtracting ones sets the high bit
// of a byte that is zero; later bytes may be set wrongly, so only the first counts.
const (
	Ones     = 0x0101010101010101
	HighBits = 0x8080808080808080
)

// Word returns the eight bytes from i, the first as the lowest.
func Word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8]) }

// Peek returns the byte at i, or 0 beyond the end.
func Peek(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

// IsSpace is true for the white space of JSON.
func IsSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

// IsDigit is true for 0 to 9.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// SkipSpace returns the index of the next byte that is no white space.
func SkipSpace(b []byte, i int) int {
	for i < len(b) && IsSpace(b[i]) {
		i++
	}
	return i
}

// SkipDigits returns the index of the next byte that is no digit.
func SkipDigits(b []byte, i int) int {
	for i < len(b) && IsDigit(b[i]) {
		i++
	}
	return i
}
