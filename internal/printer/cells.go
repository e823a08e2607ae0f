package printer

import "github.com/tieout/tieout/internal/engine"

// GridOf starts a grid for rows of these columns, each with a label in front.
func GridOf(label string, columns []engine.Column) *Grid {
	grid := &Grid{Header: []string{label}, Figures: []bool{false}}
	for _, c := range columns {
		grid.Header, grid.Figures = append(grid.Header, c.Name), append(grid.Figures, isNumber(c))
	}
	return grid
}

// Cells returns a row as a grid shows it.
func Cells(row engine.Row) []string {
	cells := make([]string, len(row))
	for i, value := range row {
		if cells[i] = value.String; !value.Valid {
			cells[i] = "NULL"
		}
	}
	return cells
}
