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
		return silent{}
	}
	return r(task, bytes)
}

type silent struct{}

func (silent) Add(int64) {}
func (silent) Done()     {}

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
