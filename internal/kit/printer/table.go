package printer

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/words"
)

// tableRows is the most rows that a table shows. The other formats have no limit.
const tableRows = 10_000

// Grid lines up text in columns for a terminal.
type Grid struct {
	Header []string
	// Figures is true for the columns that are aligned to the right.
	Figures []bool
	Rows    [][]string
	Indent  string
}

// Add adds a row.
func (g *Grid) Add(cells ...string) { g.Rows = append(g.Rows, cells) }

func (g *Grid) String() string {
	t := table.NewWriter()
	style := table.StyleLight
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	t.SetStyle(style)
	var aligns []table.ColumnConfig
	for i, right := range g.Figures {
		if right {
			aligns = append(aligns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
		}
	}
	t.SetColumnConfigs(aligns)
	for _, cells := range append([][]string{g.Header}, g.Rows...) {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			row[i] = words.Visible(cell)
		}
		if len(row) > 0 {
			t.AppendRow(row)
		}
	}
	var b strings.Builder
	for line := range strings.Lines(t.Render()) {
		b.WriteString(g.Indent + strings.TrimRight(line, " \n") + "\n")
	}
	return b.String()
}

type tablePrinter struct {
	out  *bufio.Writer
	grid Grid
	rows int64
}

func (p *tablePrinter) Columns(columns []engine.Column) error {
	for _, c := range columns {
		p.grid.Header, p.grid.Figures = append(p.grid.Header, c.Name), append(p.grid.Figures, isNumber(c))
	}
	return nil
}

func (p *tablePrinter) Row(row engine.Row) error {
	p.rows++
	if p.rows > tableRows {
		return nil
	}
	cells := make([]string, len(row))
	for i, value := range row {
		cells[i] = value.String
		if !value.Valid {
			cells[i] = "NULL"
		}
	}
	p.grid.Add(cells...)
	return nil
}

func (p *tablePrinter) Close() error {
	fmt.Fprint(p.out, &p.grid)
	if p.rows > tableRows {
		fmt.Fprintf(p.out, "… and %s; --format csv prints them all\n", words.Count(p.rows-tableRows, "more row"))
	}
	return p.out.Flush()
}
