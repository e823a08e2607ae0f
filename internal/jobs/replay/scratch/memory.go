package scratch

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/store"
)

// InMemory returns a store and an engine for one small build of the area's project, which
// waits for no disk and sees no other such build. Closing the engine frees it.
func (a *Area) InMemory(ctx context.Context) (store.Store, engine.Engine, error) {
	e, err := a.Engine.(engine.Transient).Transient(ctx)
	return &memoryStore{Store: a.Store}, e, err
}

// memoryStore leaves uploads, which are large and named for their content, to the store beneath it.
type memoryStore struct {
	store.Store
	files sync.Map
}

func (s *memoryStore) Write(_ context.Context, name string, data []byte) error {
	s.files.Store(name, bytes.Clone(data))
	return nil
}

func (s *memoryStore) Read(ctx context.Context, name string) ([]byte, error) {
	if data, ok := s.files.Load(name); ok {
		return data.([]byte), nil
	}
	return s.Store.Read(ctx, name)
}

func (s *memoryStore) Open(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	if data, ok := s.files.Load(name); ok {
		return io.NopCloser(io.NewSectionReader(bytes.NewReader(data.([]byte)), offset, size)), nil
	}
	return s.Store.Open(ctx, name, offset, size)
}
