package engine

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/record/column"
)

var (
	decimalType = regexp.MustCompile(`^DECIMAL\(\d+, ?(\d+)\)$`)
	integerType = regexp.MustCompile(`^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$`)
	nestedType  = regexp.MustCompile(`^(STRUCT|ROW|MAP|ARRAY)\(|\]$`)
	// A type's name ends at a bracket or a comma; a struct member's name is followed by its type.
	floatType   = regexp.MustCompile(`\b(DOUBLE|FLOAT|REAL)([,)\[]|$)`)
	hugeintType = regexp.MustCompile(`\bU?HUGEINT([,)\[]|$)`)
)

// Scale returns the decimal places of an exact number, and false for any other type.
func (c Column) Scale() (int32, bool) {
	if m := decimalType.FindStringSubmatch(c.Type); m != nil {
		scale, err := strconv.ParseInt(m[1], 10, 32)
		return int32(scale), err == nil
	}
	return 0, integerType.MatchString(c.Type)
}

// IsDecimal reports whether the column is a DECIMAL.
func (c Column) IsDecimal() bool { return decimalType.MatchString(c.Type) }

// HasFloat reports whether the column is a float or holds one.
func (c Column) HasFloat() bool { return floatType.MatchString(c.Type) }

// IsNested reports whether the column is a list, a struct or a map.
func (c Column) IsNested() bool {
	return nestedType.MatchString(c.Type)
}

// Portable replaces HUGEINT, which Parquet and most readers would take as a float.
func (c Column) Portable() Column {
	return Column{c.Name, hugeintType.ReplaceAllString(c.Type, "DECIMAL(38,0)$1")}
}

// Find looks a column up as SQL does, ignoring letter case.
func Find(columns []Column, name string) (Column, bool) {
	i := slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return Column{}, false
	}
	return columns[i], true
}

// Names returns the columns' names.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// Columns spells a feed's columns in an engine's types.
func Columns(e Engine, defs []column.Def) []Column {
	columns := make([]Column, len(defs))
	for i, def := range defs {
		columns[i] = Column{def.Name, e.TypeOf(def.Type)}
	}
	return columns
}
