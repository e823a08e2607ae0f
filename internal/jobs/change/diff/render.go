package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/printer"
	"github.com/tieout/tieout/internal/kit/words"
)

// widestCell keeps one long value from drowning a table. JSON has it whole.
const widestCell = 80

// page is a way to lay a report out. Every text that it is given may be a user's.
type page interface {
	title(text string)
	heading(text string)
	// item is a line of a list, after a label that is tieout's own and may be empty.
	item(label, text string)
	grid(*printer.Grid)
	fmt.Stringer
}

// Text lays the report out for a terminal.
func (r Report) Text() string { return r.render(&terminal{}) }

// Markdown lays the report out for a pull request.
func (r Report) Markdown() string { return r.render(&markdown{}) }

func (r Report) render(p page) string {
	var same []string
	for _, t := range r.Tables {
		if t.Same {
			same = append(same, t.Name)
		}
	}
	summary := fmt.Sprintf("%d of %s changed", len(r.Tables)-len(same), words.Count(len(r.Tables), "table"))
	if r.Same {
		summary = "no differences"
	}
	p.title(fmt.Sprintf("From %s to %s: %s", r.Before, r.After, summary))
	for _, block := range r.Blocks {
		p.item("Cannot be published", block)
	}
	for _, note := range r.Notes {
		p.item("Note", note)
	}
	if same != nil {
		p.item("Unchanged", strings.Join(same, ", "))
	}
	for _, t := range r.Tables {
		if !t.Same {
			t.render(p)
		}
	}
	return p.String()
}

func (t Table) render(p page) {
	p.heading(t.Name)
	for _, change := range t.Schema {
		p.item(map[bool]string{true: "Breaking"}[change.Breaking], change.What)
	}
	p.item("", fmt.Sprintf("rows: %d → %d (%d added, %d removed, %d changed)", t.RowsBefore, t.RowsAfter, t.Added, t.Removed, t.Changed))
	if t.Unmatched != "" {
		p.item("", t.Unmatched+", so whole rows are compared, in the columns that both sides have")
	}
	var columns []string
	for _, change := range t.Columns {
		columns = append(columns, change.Column+" in "+words.Count(change.Rows, "row"))
	}
	if columns != nil {
		p.item("", "changed: "+strings.Join(columns, ", "))
	}

	if len(t.Totals) > 0 {
		grid := &printer.Grid{Header: []string{"total", "before", "after", "difference"}, Figures: []bool{false, true, true, true}}
		for _, total := range t.Totals {
			if total.Difference[0] != '-' && strings.Trim(total.Difference, "0.") != "" {
				total.Difference = "+" + total.Difference
			}
			grid.Add(strings.TrimSuffix(total.Column+", "+total.Group, ", "), total.Before, total.After, total.Difference)
		}
		p.grid(grid)
	}
	if len(t.Samples) > 0 {
		grid := printer.GridOf("sample", t.shown)
		for _, sample := range t.Samples {
			cells := []string{string(sample.Kind)}
			for _, column := range t.shown {
				cells = append(cells, sample.cell(column))
			}
			grid.Add(cells...)
		}
		p.grid(grid)
	}
}

func (s Sample) cell(column engine.Column) string {
	var texts []string
	for _, values := range []Values{s.Before, s.After} {
		for name, value := range values {
			if !strings.EqualFold(name, column.Name) {
				continue
			}
			texts = append(texts, "NULL")
			if value != nil {
				texts[len(texts)-1] = printer.Distinct(*value, true)
			}
		}
	}
	texts = slices.Compact(texts)
	for i, text := range texts {
		if runes := []rune(text); len(runes) > widestCell {
			texts[i] = string(runes[:widestCell]) + "…"
		}
	}
	return strings.Join(texts, " → ")
}

type terminal struct{ strings.Builder }

func (t *terminal) title(text string) { t.WriteString(words.Visible(text) + "\n") }

func (t *terminal) heading(text string) { t.WriteString("\n" + words.Visible(text) + "\n") }

func (t *terminal) item(label, text string) {
	if label != "" {
		text = label + ": " + text
	}
	t.WriteString("  " + words.Visible(text) + "\n")
}

func (t *terminal) grid(g *printer.Grid) {
	g.Indent = "  "
	t.WriteString("\n" + g.String())
}
