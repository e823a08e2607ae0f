package printer

import (
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// GridOf starts a grid for rows of these columns, each with a label in front.
func GridOf(label string, columns []engine.Column) *Grid {
	grid := &Grid{Header: []string{label}, Figures: []bool{false}}
	for _, c := range columns {
		grid.Header, grid.Figures = append(grid.Header, c.Name), append(grid.Figures, isNumber(c))
	}
	return grid
}

// Distinct shows a value so that no other looks the same: text that could pass for a null, or that has space at an end, is quoted.
func Distinct(text string, valid bool) string {
	switch {
	case !valid:
		return "NULL"
	case text == "", text == "NULL", text[0] == '"', strings.TrimSpace(text) != text:
		return strconv.Quote(text)
	}
	return text
}
