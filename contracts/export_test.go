package contracts

import (
	"testing"

	"github.com/tieout/tieout/internal/format"
)

// AddFormat gives the table of formats one more line until the test ends.
func AddFormat(t *testing.T, name Format, reader format.Format) {
	known := formats
	formats = append(formats, known[0])
	formats[len(known)].name, formats[len(known)].reader = name, reader
	t.Cleanup(func() { formats = known })
}
