package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/reconcile"
)

// The graph's measures, in pixels.
const (
	nodeWidth, nodeHeight = 216, 54
	columnGap, rowGap     = 76, 16
	longestLabel          = 24
)

// graph lays the sources and models out in columns, each to the right of all that it depends on.
type graph struct {
	Width, Height int
	Nodes         []*node
	Edges         []edge
}

type node struct {
	Name, Layer, Label, Detail string
	Refused, read              bool
	X, Y                       int
	column                     int
	inputs                     []*node
}

type edge struct {
	Path string
	// Consults is true where the model only checks its rows against the other.
	Consults bool
}

func newGraph(s Subject) graph {
	var g graph
	nodes, balances := map[string]*node{}, map[string]reconcile.Balance{}
	add := func(name string, inputs ...string) *node {
		n := &node{Name: name}
		n.Layer, n.Label, _ = strings.Cut(name, ".")
		n.Detail = n.Layer
		if len([]rune(n.Label)) > longestLabel {
			n.Label = fmt.Sprintf("%.*s…", longestLabel-1, n.Label)
		}
		for _, input := range inputs {
			n.inputs, n.column = append(n.inputs, nodes[input]), max(n.column, nodes[input].column+1)
		}
		nodes[name], g.Nodes = n, append(g.Nodes, n)
		return n
	}
	detail := func(n *node, count int64, noun string) {
		n.Detail = n.Layer + " · " + humanize.Comma(count) + " " + english.PluralWord(int(count), noun, "")
	}
	for _, b := range s.Balances {
		balances[b.Name] = b
	}
	for _, source := range s.Project.Sources {
		add(models.RawTable(source))
	}
	for _, m := range s.Project.Models {
		inputs := m.Dependencies()
		if m.ReadsSource() {
			inputs = append(inputs, models.RawTable(m.Source))
		}
		n := add(m.Name, inputs...)
		n.Refused = slices.ContainsFunc(s.Findings, func(f reconcile.Finding) bool { return f.Model == m.Name })
		if b, built := balances[m.Name]; built {
			detail(n, b.Accepted, "row")
			if m.ReadsSource() {
				detail(nodes[models.RawTable(m.Source)], b.Records, "record")
			}
		}
	}
	// A source stands just before the first model that reads it.
	for _, m := range s.Project.Models {
		if m.ReadsSource() {
			source, before := nodes[models.RawTable(m.Source)], nodes[m.Name].column-1
			if !source.read || before < source.column {
				source.column, source.read = before, true
			}
		}
	}
	g.place()
	for _, n := range g.Nodes {
		for _, from := range n.inputs {
			g.Edges = append(g.Edges, edge{curve(from, n), from.Layer != "raw" && !slices.Contains(s.Project.Model(n.Name).Reads, from.Name)})
		}
	}
	return g
}

// place puts each node about level with its inputs, which keeps edges from crossing.
func (g *graph) place() {
	var columns [][]*node
	for _, n := range g.Nodes {
		for len(columns) <= n.column {
			columns = append(columns, nil)
		}
		columns[n.column] = append(columns[n.column], n)
	}
	for i, column := range columns {
		for _, n := range column {
			for _, input := range n.inputs {
				n.Y += input.Y / len(n.inputs)
			}
		}
		slices.SortStableFunc(column, func(a, b *node) int { return cmp.Or(cmp.Compare(a.Y, b.Y), len(b.inputs)-len(a.inputs)) })
		const step = nodeHeight + rowGap
		lift := 0
		for row, n := range column {
			lift += n.Y - row*step
		}
		for row, n := range column {
			n.X, n.Y = i*(nodeWidth+columnGap), (max(0, lift/len(column))/step+row)*step
			g.Width, g.Height = n.X+nodeWidth, max(g.Height, n.Y+step)
		}
	}
}

// curve joins two nodes. Past other columns it runs along a gap between rows, not through their nodes.
func curve(from, to *node) string {
	x, y := from.X+nodeWidth, from.Y+nodeHeight/2
	path := fmt.Sprintf("M%d %d", x, y)
	bend := func(level int) {
		path += fmt.Sprintf(" C%[1]d %[2]d %[1]d %[3]d %[4]d %[3]d", x+columnGap/2, y, level, x+columnGap)
		y = level
	}
	if to.column > from.column+1 {
		bend(max(from.Y, to.Y-nodeHeight-rowGap) + nodeHeight + rowGap/2)
		x = to.X - columnGap
		path += fmt.Sprintf(" H%d", x)
	}
	bend(to.Y + nodeHeight/2)
	return path
}
