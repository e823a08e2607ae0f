package land

import (
	"context"
	"io"
)

// Input is a file that can be landed.
type Input struct {
	// Path names it in the ledger. Other bytes at the same path are a redelivery.
	Path string
	// Nameless marks a stream, such as standard input, whose path says nothing about its content.
	Nameless bool
	// Size is in bytes, or 0 when it is not known.
	Size int64
	// Stamp, unless empty, is certain to change when the bytes do, such as an ETag.
	// While it stays the same the input is not opened again.
	Stamp string
	// Open returns the bytes. Reading has to fail if they turn out cut short or mixed.
	// It is called once when Size is 0, and otherwise perhaps again.
	Open func(context.Context) (io.ReadCloser, error)
}

// Stream returns an input that reads r once.
func Stream(name string, r io.Reader) Input {
	return Input{Path: name, Nameless: true, Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(r), nil
	}}
}
