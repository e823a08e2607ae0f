package column

// ChunkRows is the most rows that a [Chunk] holds.
const ChunkRows = 2048

// Int128 is a two's complement integer, low word first.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Vector holds one column's values. Its [Kind] says which buffers are in use.
// A null takes a slot in them like any other value: zero, or an empty range.
type Vector struct {
	Ints   []int64
	Wide   []Int128
	Floats []float64
	// Ends[i] is where value i stops, in Bytes or in a list's child. It starts
	// at Ends[i-1], or at 0.
	Ends     []uint32
	Bytes    []byte
	Children []Vector
	// Nulls lists the rows that are null, in order.
	Nulls []uint32
}

// Chunk is some rows, with one vector for each column.
type Chunk struct {
	Rows    int
	Vectors []Vector
}

// Feed is a stream of rows that several threads read together, once.
type Feed interface {
	Columns() []Def
	// Cursor returns a reader for one thread. Each row goes to just one cursor.
	Cursor() Cursor
}

// Cursor is one thread's share of a [Feed].
type Cursor interface {
	// Next returns at least one row, or io.EOF. The chunk is valid until the next call.
	Next() (*Chunk, error)
}
