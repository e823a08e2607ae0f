package column

import (
	"io"
	"sync/atomic"
)

// Bigints returns a feed with one column.
func Bigints(name string, values []int64) Feed { return &bigints{name: name, values: values} }

type bigints struct {
	name   string
	values []int64
	taken  atomic.Int64
}

func (b *bigints) Columns() []Def { return []Def{{b.name, Type{Kind: Bigint}}} }
func (b *bigints) Cursor() Cursor { return b }

func (b *bigints) Next() (*Chunk, error) {
	start := int(b.taken.Add(ChunkRows)) - ChunkRows
	if start >= len(b.values) {
		return nil, io.EOF
	}
	some := b.values[start:min(start+ChunkRows, len(b.values))]
	return &Chunk{Rows: len(some), Vectors: []Vector{{Ints: some}}}, nil
}
