package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/table"
)

// Mermaid draws the project as a flowchart, with the marked models in bold outline.
// A solid arrow carries rows, and a dotted one is consulted by a header's conditions.
func (p *Project) Mermaid(marked []string) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	// A table's name is letters, digits and underscores: safe in quotes, but not always as an id.
	ids := map[string]string{}
	node := func(table, shape string) {
		ids[table] = fmt.Sprintf("t%d", len(ids)+1)
		fmt.Fprintf(&b, "  %s"+shape+"\n", ids[table], strings.ReplaceAll(strings.ReplaceAll(table, "__", "#95;#95;"), "._", ".#95;"))
	}
	for _, source := range p.Sources {
		node(RawTable(source), `[("%s")]`)
	}
	for _, m := range p.Models {
		node(m.Name, map[table.Layer]string{table.Validated: `["%s"]`, table.Published: `(["%s"])`}[m.Layer])
	}
	for _, m := range p.Models {
		if m.ReadsSource() {
			fmt.Fprintf(&b, "  %s --> %s\n", ids[RawTable(m.Source)], ids[m.Name])
		}
		for _, name := range m.Dependencies() {
			arrow := "-.->"
			if slices.Contains(m.Reads, name) {
				arrow = "-->"
			}
			fmt.Fprintf(&b, "  %s %s %s\n", ids[name], arrow, ids[m.Name])
		}
	}
	for _, name := range marked {
		fmt.Fprintf(&b, "  style %s stroke-width:4px\n", ids[name])
	}
	return b.String()
}
