package models

import (
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/engine"
)

// carriedPrefix marks a source's field that is stored beside a model's output.
const carriedPrefix = "_in."

// Amount is a money column in the balance of a model that reads a source.
type Amount struct {
	Name  string
	Scale int32
	// Column is the stored column that is added up by outcome.
	Column string
	// Field is the source's field whose control total it must reach. Without
	// one it must reach the sum of There, an expression over the source.
	Field, There string
}

// findAmounts balances the sums that the header ties to the source, and then every decimal field that is left.
func (c *check) findAmounts() {
	fields := c.sourceColumns()
	var carried, tiedFields []string
	tiedHere := slices.Clone(c.untied)
	for _, tie := range c.Ties {
		if tie.From != RawTable(c.Source) {
			continue
		}
		carried = union(carried, tie.names)
		for _, sum := range tie.Sum {
			if !strings.EqualFold(sum.field, sum.Here.Name) {
				tiedHere = append(tiedHere, sum.Here.Name)
			}
			if tie.Where != AllRows || tie.Here != AllRows || c.balances(sum.Here.Name) {
				continue
			}
			amount := Amount{Name: sum.Here.Name, Scale: sum.Scale(), Column: sum.Here.Name, There: sum.There}
			if field, ok := engine.Find(fields[:len(c.Source.Fields)], sum.field); ok {
				amount.Field, tiedFields = field.Name, append(tiedFields, field.Name)
			}
			c.Amounts = append(c.Amounts, amount)
		}
	}

	for _, field := range fields {
		if !field.IsDecimal() || slices.Contains(tiedFields, field.Name) {
			continue
		}
		scale, _ := field.Scale()
		output, _ := engine.Find(c.Columns, field.Name)
		amount := Amount{Name: field.Name, Scale: scale, Column: output.Name, Field: field.Name}
		if outputScale, exact := output.Scale(); exact && !slices.Contains(tiedHere, output.Name) {
			amount.Scale = max(scale, outputScale)
		} else {
			amount.Column, carried = carriedPrefix+field.Name, append(carried, strings.ToLower(field.Name))
			if exact {
				amount.Name = RawTable(c.Source) + "." + field.Name
			}
		}
		c.Amounts = append(c.Amounts, amount)
	}

	for _, field := range fields {
		if field.Name != RowColumn && slices.Contains(carried, strings.ToLower(field.Name)) {
			c.carried = append(c.carried, field)
		}
	}
}

func (m *Model) balances(column string) bool {
	return slices.ContainsFunc(m.Amounts, func(a Amount) bool { return a.Column == column })
}

// Scale returns the decimal places in which both sides of a sum are exact.
func (p Pair) Scale() int32 {
	here, _ := p.Here.Scale()
	there, _ := p.ThereType.Scale()
	return max(here, there)
}

// Untied returns the decimal columns that no check holds against anything.
func (m *Model) Untied() []string {
	var untied []string
	for _, column := range m.Columns {
		tied := m.balances(column.Name) || slices.ContainsFunc(m.Ties, func(tie Tie) bool { return tie.holds(column) })
		if !tied && (column.IsDecimal() || slices.Contains(m.untied, column.Name)) {
			untied = append(untied, column.Name)
		}
	}
	return untied
}
