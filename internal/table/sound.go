package table

import "github.com/tieout/tieout/internal/engine"

// Sound is [Tables.Rows] together with the rows that only lost to another with their grain, and is cheaper to read.
func (ts *Tables) Sound(table string, skip int) string {
	t := ts.Built[table]
	if t.Source == "" {
		return ts.Rows(table, skip)
	}
	return "select " + engine.Idents(engine.Names(t.Columns)) + " from " + ts.Stored(t, t.Parts[skip:]) + " where _verdict = 0"
}
