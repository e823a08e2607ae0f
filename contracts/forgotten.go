package contracts

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mark recognises a subject's value without holding it.
type Mark struct {
	Subject string `json:"subject"`
	// Length, in bytes, lets the value be found in a line that cannot be parsed.
	Length int `json:"length"`
	// Digest is the SHA-256 of [MarkPrefix] followed by the value.
	Digest string `json:"digest"`
}

// MarkPrefix returns what stands before a value when it is hashed.
func MarkPrefix(salt, subject string) string { return salt + subject + "=" }

// NewMark returns the mark of a value.
func NewMark(salt, subject, value string) Mark {
	sum := sha256.Sum256([]byte(MarkPrefix(salt, subject) + value))
	return Mark{subject, len(value), hex.EncodeToString(sum[:])}
}

// Forgotten is a set of erased values. Looking one up costs the same however many there are.
type Forgotten struct {
	salt    string
	digests map[string]bool
	lengths map[string][]int // by subject
	// values are the values themselves, while they are at hand.
	values [][]byte
}

// Forget returns the set of marked values. If the values are given too, finding them is quicker.
func Forget(salt string, marks []Mark, values ...string) *Forgotten {
	f := &Forgotten{salt: salt, digests: map[string]bool{}, lengths: map[string][]int{}}
	for _, m := range marks {
		if f.digests[m.Digest] = true; !slices.Contains(f.lengths[m.Subject], m.Length) {
			f.lengths[m.Subject] = append(f.lengths[m.Subject], m.Length)
		}
	}
	for _, value := range values {
		f.values = append(f.values, []byte(value))
	}
	return f
}

// Values returns the values, if they are at hand.
func (f *Forgotten) Values() (values []string) {
	for _, value := range f.values {
		values = append(values, string(value))
	}
	return values
}

func (f *Forgotten) covers(subject string) bool { return f != nil && f.lengths[subject] != nil }

func (f *Forgotten) has(subject string, value []byte) bool {
	if !slices.Contains(f.lengths[subject], len(value)) {
		return false
	}
	var room [128]byte
	sum := sha256.Sum256(append(append(append(append(room[:0], f.salt...), subject...), '='), value...))
	return f.digests[string(hex.AppendEncode(room[:0], sum[:]))]
}

// mayBeIn is false for text that is sure not to spell any of the values, in any escaped form.
func (f *Forgotten) mayBeIn(text []byte) bool {
	return f.values == nil || bytes.IndexByte(text, '\\') >= 0 ||
		slices.ContainsFunc(f.values, func(v []byte) bool { return bytes.Contains(text, v) || bytes.IndexByte(v, '"') >= 0 })
}

// In reports whether text holds one of the values as a whole token.
func (f *Forgotten) In(text []byte) bool {
	for subject := range f.lengths {
		if f.mayBeIn(text) && f.tokenIn(subject, text) {
			return true
		}
	}
	return false
}

// telling is the length from which a value is recognised even inside a longer word.
const telling = 5

// Within is [Forgotten.In] for a name or a sentence: a value that is at hand also counts inside a word, in any letter case.
func (f *Forgotten) Within(text string) bool {
	return f.In([]byte(text)) || slices.ContainsFunc(f.values, func(v []byte) bool {
		return len(v) >= telling && bytes.Contains(bytes.ToLower([]byte(text)), bytes.ToLower(v))
	})
}

func (f *Forgotten) tokenIn(subject string, text []byte) bool {
	return anyToken(text, f.lengths[subject], func(token []byte) bool { return f.has(subject, token) })
}

// anyToken tries each whole token of these lengths, in text as it is written and with its escapes read.
func anyToken(text []byte, lengths []int, is func([]byte) bool) bool {
	readings := [][]byte{text}
	if bytes.IndexByte(text, '\\') >= 0 {
		readings = append(readings, readEscapes(text))
	}
	if bytes.Contains(text, []byte(`""`)) {
		readings = append(readings, bytes.ReplaceAll(text, []byte(`""`), []byte(`"`)))
	}
	for _, text := range readings {
		for start := range text {
			if continues(text[:start], true) {
				continue
			}
			for _, length := range lengths {
				if end := start + length; end <= len(text) && !continues(text[end:], false) && is(text[start:end]) {
					return true
				}
			}
		}
	}
	return false
}

// continues reports whether a token would run on into the text beside it. A joiner
// between letters or digits is part of a token, so 12 is not found in 12.50.
func continues(side []byte, before bool) bool {
	take := func() rune {
		r, size := utf8.DecodeRune(side)
		if before {
			r, size = utf8.DecodeLastRune(side)
			side = side[:len(side)-size]
		} else {
			side = side[size:]
		}
		return r
	}
	r := take()
	if strings.ContainsRune("-.@+", r) {
		r = take()
	}
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// readEscapes replaces the sound JSON escapes in text that need not be JSON.
func readEscapes(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		if text[i] == '\\' {
			if r, next := readEscape(text, i); next > 0 {
				out, i = utf8.AppendRune(out, r), next
				continue
			}
		}
		out, i = append(out, text[i]), i+1
	}
	return out
}
