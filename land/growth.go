package land

import (
	"bytes"
	"context"
	"io"
	"iter"

	"github.com/tieout/tieout/contracts"
)

// extends reports whether an input starts with all the records of the batch that
// was last seen at its path, though not with its bytes: a file that was compressed
// again, or a JSON array with more elements. Any other file differs at once.
func (l *landing) extends(ctx context.Context, source *contracts.Source, in *intake) (bool, error) {
	if in.known.Records == 0 || in.records < in.known.Records || in.Size == 0 || in.known.Gone() {
		return false, nil
	}
	before, err := Open(ctx, l.store, in.known)
	if err != nil {
		return false, err
	}
	defer before.Close()
	now, err := in.Open(ctx)
	if err != nil {
		return false, err
	}
	defer now.Close()
	return startsWith(source, now, before), nil
}

// startsWith is false for a file that cannot be read under the source's present contract.
func startsWith(source *contracts.Source, file, start io.Reader) bool {
	next, stop := iter.Pull2(source.Records(file))
	defer stop()
	for old, err := range source.Records(start) {
		record, failure, more := next()
		if err != nil || failure != nil || !more || record.Position != old.Position || !bytes.Equal(bytes.TrimSpace(record.Text), bytes.TrimSpace(old.Text)) {
			return false
		}
	}
	return true
}
