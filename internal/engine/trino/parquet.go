package trino

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/tieout/tieout/internal/record/column"
)

// groupBytes is about how much a row group holds before it is compressed, and so bounds a writer's memory.
const groupBytes = 64 << 20

// int32Digits is the greatest precision of a decimal that Parquet wants in 32 bits.
const int32Digits = 9

// parquetFile writes chunks of typed records, value for value.
type parquetFile struct {
	writer *parquet.GenericWriter[any]
	defs   []column.Def
	// leaves has the values of the chunk at hand, for each of Parquet's columns.
	leaves   [][]parquet.Value
	buffered int
}

func newParquetFile(to io.Writer, defs []column.Def) *parquetFile {
	schema := parquet.NewSchema("records", groupOf(defs))
	return &parquetFile{
		writer: parquet.NewGenericWriter[any](to, schema, parquet.Compression(&parquet.Snappy)),
		defs:   defs, leaves: make([][]parquet.Value, len(schema.Columns())),
	}
}

func groupOf(defs []column.Def) parquet.Group {
	group := parquet.Group{}
	for i, def := range defs {
		group[positional(i)] = parquet.Optional(nodeOf(def.Type))
	}
	return group
}

func nodeOf(t column.Type) parquet.Node {
	switch t.Kind {
	case column.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case column.Integer:
		return parquet.Int(32)
	case column.Bigint:
		return parquet.Int(64)
	case column.Double:
		return parquet.Leaf(parquet.DoubleType)
	case column.Date:
		return parquet.Date()
	case column.Timestamp, column.Timestamptz:
		return parquet.TimestampAdjusted(parquet.Microsecond, false)
	case column.Decimal:
		if t.IsWide() {
			return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(16))
		}
		if t.Precision <= int32Digits {
			return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type)
		}
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type)
	case column.List:
		return parquet.List(parquet.Optional(nodeOf(t.Children[0].Type)))
	case column.Struct:
		return groupOf(t.Children)
	default:
		return parquet.String()
	}
}

// levels place a value in Parquet's nesting: how much of its path is defined, at which list it repeats, and how many lists hold it.
type levels struct{ definition, repetition, lists int }

func (f *parquetFile) write(chunk *column.Chunk) error {
	leaf := 0
	for i := range f.defs {
		t := &f.defs[i].Type
		for row := range chunk.Rows {
			f.shred(leaf, t, &chunk.Vectors[i], row, levels{})
		}
		leaf += leavesOf(t)
	}
	for i, writer := range f.writer.ColumnWriters() {
		if _, err := writer.WriteRowValues(f.leaves[i]); err != nil {
			return err
		}
		f.buffered, f.leaves[i] = f.buffered+8*len(f.leaves[i]), f.leaves[i][:0]
	}
	if f.buffered < groupBytes {
		return nil
	}
	f.buffered = 0
	return f.writer.Flush()
}

func (f *parquetFile) close() error { return f.writer.Close() }

func leavesOf(t *column.Type) int {
	leaves := 0
	for i := range t.Children {
		leaves += leavesOf(&t.Children[i].Type)
	}
	return max(leaves, 1)
}

// shred adds one value to the columns from leaf on.
func (f *parquetFile) shred(leaf int, t *column.Type, v *column.Vector, row int, at levels) {
	if _, null := slices.BinarySearch(v.Nulls, uint32(row)); null {
		f.absent(leaf, t, at)
		return
	}
	at.definition++
	switch t.Kind {
	case column.Struct:
		for i := range t.Children {
			f.shred(leaf, &t.Children[i].Type, &v.Children[i], row, at)
			leaf += leavesOf(&t.Children[i].Type)
		}
	case column.List:
		start, end := span(v, row)
		if start == end {
			f.absent(leaf, t, at)
		}
		at.definition, at.lists = at.definition+1, at.lists+1
		for element := start; element < end; element++ {
			f.shred(leaf, &t.Children[0].Type, &v.Children[0], element, at)
			at.repetition = at.lists
		}
	default:
		f.leaves[leaf] = append(f.leaves[leaf], f.value(t, v, row).Level(at.repetition, at.definition, leaf))
	}
}

// absent adds a null or an empty list, which each column below it has to note.
func (f *parquetFile) absent(leaf int, t *column.Type, at levels) {
	for end := leaf + leavesOf(t); leaf < end; leaf++ {
		f.leaves[leaf] = append(f.leaves[leaf], parquet.NullValue().Level(at.repetition, at.definition, leaf))
	}
}

func span(v *column.Vector, row int) (start, end int) {
	if row > 0 {
		start = int(v.Ends[row-1])
	}
	return start, int(v.Ends[row])
}

func (f *parquetFile) value(t *column.Type, v *column.Vector, row int) parquet.Value {
	switch {
	case t.Kind == column.Text || t.Kind == column.JSON:
		start, end := span(v, row)
		f.buffered += end - start
		return parquet.ByteArrayValue(v.Bytes[start:end])
	case t.Kind == column.Boolean:
		return parquet.BooleanValue(v.Ints[row] != 0)
	case t.Kind == column.Integer || t.Kind == column.Date || t.Kind == column.Decimal && t.Precision <= int32Digits:
		return parquet.Int32Value(int32(v.Ints[row]))
	case t.Kind == column.Double:
		return parquet.DoubleValue(v.Floats[row])
	case t.IsWide():
		high := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(v.Wide[row].Hi))
		return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(high, v.Wide[row].Lo))
	default:
		return parquet.Int64Value(v.Ints[row])
	}
}
