package printer

import (
	"bufio"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// csvPrinter writes null as nothing and empty text as "", which encoding/csv cannot tell apart.
type csvPrinter struct {
	out     *bufio.Writer
	exact   bool
	numbers []bool
}

func (p *csvPrinter) Columns(columns []engine.Column) error {
	header := make(engine.Row, len(columns))
	p.numbers = make([]bool, len(columns))
	for i, c := range columns {
		header[i].String, header[i].Valid = c.Name, true
	}
	err := p.Row(header)
	for i, c := range columns {
		p.numbers[i] = isNumber(c)
	}
	return err
}

func (p *csvPrinter) Row(row engine.Row) error {
	line := p.out.AvailableBuffer()
	for i, value := range row {
		if i > 0 {
			line = append(line, ',')
		}
		text := value.String
		if !p.exact && !p.numbers[i] && isFormula(text) {
			text = "'" + text
		}
		// A lone null is quoted too, or its row would be a blank line.
		if text == "" && (value.Valid || len(row) == 1) || strings.ContainsAny(text, ",;\"\r\n\t") {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(line, text...)
	}
	_, err := p.out.Write(append(line, '\n'))
	return err
}

func isFormula(text string) bool {
	text = strings.TrimLeft(text, " ")
	return text != "" && strings.IndexByte("=+-@\t\r\n", text[0]) >= 0
}

func (p *csvPrinter) Close() error { return p.out.Flush() }
