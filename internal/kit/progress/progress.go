// Package progress lets long work be watched.
package progress

import "io"

// Meter follows one task. Its methods are called from several goroutines.
type Meter interface {
	// Add counts bytes that are done.
	Add(bytes int64)
	Done()
}

// Reporter returns a meter for a task of so many bytes, or of 0 when that is not known.
type Reporter func(task string, bytes int64) Meter

// Start begins a task. A nil Reporter reports nothing.
func (r Reporter) Start(task string, bytes int64) Meter {
	if r == nil {
		return Silent{}
	}
	return r(task, bytes)
}

// Silent is a meter that nobody watches.
type Silent struct{}

// Add implements [Meter].
func (Silent) Add(int64) {}

// Done implements [Meter].
func (Silent) Done() {}

// Reader counts what is read through it.
type Reader struct {
	io.ReadCloser
	Meter Meter
}

func (r Reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.Meter.Add(int64(n))
	return n, err
}
