package printer

import (
	"bufio"
	"bytes"
	"encoding/json"

	"github.com/tieout/tieout/internal/engine"
)

// jsonPrinter writes an object for each row. Decimals are strings, so that no reader takes them through a float.
type jsonPrinter struct {
	out   *bufio.Writer
	array bool
	keys  [][]byte
	// bare is true for the columns whose text is JSON already.
	bare    []bool
	rows    int64
	line    bytes.Buffer
	encoder *json.Encoder
}

func (p *jsonPrinter) Columns(columns []engine.Column) error {
	p.encoder = json.NewEncoder(&p.line)
	p.encoder.SetEscapeHTML(false)
	for _, c := range columns {
		p.line.Reset()
		p.quote(c.Name)
		p.keys = append(p.keys, append(bytes.Clone(p.line.Bytes()), ':'))
		p.bare = append(p.bare, isNumber(c) && !c.IsDecimal() || c.IsNested() || c.Type == "BOOLEAN" || c.Type == "JSON")
	}
	return nil
}

func (p *jsonPrinter) Row(row engine.Row) error {
	p.line.Reset()
	switch {
	case p.array && p.rows == 0:
		p.line.WriteString("[\n")
	case p.array:
		p.line.WriteString(",\n")
	}
	p.rows++
	p.line.WriteByte('{')
	for i, value := range row {
		if i > 0 {
			p.line.WriteByte(',')
		}
		p.line.Write(p.keys[i])
		switch {
		case !value.Valid:
			p.line.WriteString("null")
		// JSON has no word for a float that is not finite, so that becomes text.
		case !p.bare[i] || json.Compact(&p.line, []byte(value.String)) != nil:
			p.quote(value.String)
		}
	}
	p.line.WriteByte('}')
	if !p.array {
		p.line.WriteByte('\n')
	}
	_, err := p.out.Write(p.line.Bytes())
	return err
}

func (p *jsonPrinter) quote(text string) {
	_ = p.encoder.Encode(text) // a string into a buffer cannot fail
	p.line.Truncate(p.line.Len() - len("\n"))
}

func (p *jsonPrinter) Close() error {
	end := ""
	switch {
	case p.array && p.rows == 0:
		end = "[]\n"
	case p.array:
		end = "\n]\n"
	}
	if _, err := p.out.WriteString(end); err != nil {
		return err
	}
	return p.out.Flush()
}
