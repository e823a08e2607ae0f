package store

import (
	"context"
	"fmt"
)

// ErrChanged means that a file was written by someone else since it was read.
var ErrChanged = fmt.Errorf("%w, and changed it meanwhile", ErrBusy)

// Version tells one content of a file from another. It is empty for a file that is missing.
type Version string

// Shared is a store that several machines land in at once, without its lock. They
// add files whose names follow from their content, and agree through Replace.
type Shared interface {
	Store
	// Create makes the warehouse if there is none, as Lock does.
	Create(ctx context.Context) error
	ReadVersion(ctx context.Context, name string) ([]byte, Version, error)
	// Replace writes a file if it still has a version, and is otherwise [ErrChanged].
	Replace(ctx context.Context, name string, data []byte, old Version) (Version, error)
}

// Guard returns a store for one file that several machines may write. In a [Shared]
// store a read notes the file's version, and a write holds only if it still has it.
func Guard(store Store, version *Version) Files {
	if shared, ok := store.(Shared); ok {
		return guarded{shared, version}
	}
	return store
}

type guarded struct {
	Shared
	version *Version
}

func (g guarded) Read(ctx context.Context, name string) (data []byte, err error) {
	data, *g.version, err = g.ReadVersion(ctx, name)
	return data, err
}

func (g guarded) Write(ctx context.Context, name string, data []byte) error {
	version, err := g.Replace(ctx, name, data, *g.version)
	if err == nil {
		*g.version = version
	}
	return err
}
