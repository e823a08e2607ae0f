package typing

import (
	"fmt"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
)

// Cause is a flaw, and the field that has it unless it is the whole record's.
type Cause struct {
	Field *contracts.Field
	Flaw  record.Flaw
}

// Reason returns what a reject is told. It holds nothing from the data.
func (c Cause) Reason() string {
	if c.Field == nil {
		return "the record " + record.FlawTexts[c.Flaw]
	}
	text, t := record.FlawTexts[c.Flaw], c.Field.Type
	switch {
	case c.Flaw == record.Missing && c.Field.Name == "":
		text = "has an element that is null; declare `of: {type: …, optional: true}` if it may"
	case c.Flaw == record.TooPrecise && t.Kind == column.Decimal:
		text = fmt.Sprintf("has more than %d decimal places; declare round or a larger scale", t.Scale)
	case c.Flaw == record.TooPrecise:
		text = "is not a whole number; declare round or a decimal"
	case c.Flaw == record.TooLarge && t.Kind == column.Decimal:
		text = fmt.Sprintf("is too large for decimal(%d,%d); declare a larger precision", t.Precision, t.Scale)
	case c.Flaw == record.TooLarge && t.Kind == column.Integer:
		text = "is too large for integer; declare bigint"
	case c.Flaw == record.TooLarge && t.Kind == column.Bigint:
		text = "is too large for bigint; declare decimal(38,0)"
	case c.Flaw == record.TooLarge:
		text = "is out of range for double"
	}
	return c.Field.Label + ": " + text
}
