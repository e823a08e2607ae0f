package forget

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
)

// Mark recognises a subject's value without holding it.
type Mark struct {
	Subject string `json:"subject"`
	// AnyCase is true when it stands for the value in every letter case.
	AnyCase bool `json:"any_case,omitempty"`
	// Length, in bytes, lets the value be found in a line that cannot be parsed.
	Length int `json:"length"`
	// Digest is the SHA-256 of the salt, the subject and a sign, followed by the value, which for AnyCase is in lower case.
	Digest string `json:"digest"`
}

func appendPrefix(to []byte, salt, subject string, anyCase bool) []byte {
	to = append(append(to, salt...), subject...)
	if anyCase {
		return append(to, '~')
	}
	return append(to, '=')
}

// NewMark returns the mark of a value as it is spelt.
func NewMark(salt, subject, value string) Mark { return newMark(salt, subject, value, false) }

// AnyCaseMark returns the mark of a value in every letter case.
func AnyCaseMark(salt, subject, value string) Mark { return newMark(salt, subject, value, true) }

func newMark(salt, subject, value string, anyCase bool) Mark {
	digest := markDigest(salt, subject, []byte(value), anyCase)
	return Mark{Subject: subject, AnyCase: anyCase, Length: len(value), Digest: string(digest[:])}
}

func markDigest(salt, subject string, value []byte, anyCase bool) (digest [2 * sha256.Size]byte) {
	if anyCase {
		value = bytes.ToLower(value)
	}
	var room [128]byte
	sum := sha256.Sum256(append(appendPrefix(room[:0], salt, subject, anyCase), value...))
	hex.Encode(digest[:], sum[:])
	return digest
}
