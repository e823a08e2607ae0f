// Package printer writes query results. Every value stays exact, and users' text stays text.
package printer

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/problem"
)

// Format is a way to write rows.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSON  Format = "json"
	JSONL Format = "jsonl"
)

// Formats lists them.
var Formats = []string{string(Table), string(CSV), string(JSON), string(JSONL)}

// Printer is an [engine.Printer] that has to be closed once it has every row.
type Printer interface {
	engine.Printer
	Close() error
}

// New returns a printer. Unless exact is set, CSV text that a spreadsheet would run as a formula is made inert.
func New(w io.Writer, format Format, exact bool) (Printer, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	switch format {
	case Table:
		return &tablePrinter{out: out}, nil
	case CSV:
		return &csvPrinter{out: out, exact: exact}, nil
	case JSON, JSONL:
		return &jsonPrinter{out: out, array: format == JSON}, nil
	}
	return nil, problem.New(fmt.Sprintf("there is no format %q; choose from %s", format, strings.Join(Formats, ", ")))
}

func isNumber(c engine.Column) bool {
	_, exact := c.Scale()
	return exact || c.HasFloat() && !c.IsNested()
}
