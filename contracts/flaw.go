package contracts

import (
	"fmt"

	"github.com/tieout/tieout/internal/record/column"
)

// flaw is why a record or a value does not fit. It becomes words once for each
// field, so rejects cost no allocation and a reason can hold no data.
type flaw uint8

const (
	sound flaw = iota

	badJSON
	cutJSON
	trailingJSON
	bareNaN
	notObject
	tooDeep
	badEncoding
	halfSurrogate
	tooManyCells
	tooFewCells
	rowTrails
	headerTrails
	strayQuote
	backslashEscape
	longDelimiter
	notRecord
	totalLine
	disputedClaim
	withheld

	missing
	renamedKey
	otherColumn
	backslashNull
	repeatedKey
	blockedPath
	notScalar
	notList
	notObjects
	notBoolean

	notNumber
	noNumber
	debitOrCredit
	lettersBeside
	onlySign
	unknownSign
	noSign
	signedTwice
	lostDigits
	wrongMark
	unsureMark
	tooPrecise
	tooLarge

	notTime
	noTime
	tooEarly
	tooLate
	leapSecond
	foreignZone
	offFormat
	noSuchTime
	dayOrMonth
	formatsDisagree
	subMicrosecond
	hasClock
	hasOffset
	noOffset
	timeCameTwice
	timeNeverCame
)

var flawTexts = [...]string{
	badJSON:         "is not valid JSON",
	cutJSON:         "is JSON that is cut short",
	trailingJSON:    "has more text after its JSON value",
	bareNaN:         "is not valid JSON, as it holds NaN or Infinity without quotes; have the sender write null, or put them in quotes",
	notObject:       "is not a JSON object",
	tooDeep:         fmt.Sprintf("is nested more than %d levels deep", MaxNesting),
	badEncoding:     "holds bytes that are not valid text; declare the file's encoding",
	halfSurrogate:   `holds half of a \u surrogate pair`,
	tooManyCells:    "has more cells than there are columns; quote a value that holds the delimiter, or name the row under `ignore` or `controls` if it is a trailer",
	tooFewCells:     "has fewer cells than there are columns; correct it, or name it under `ignore` or `controls` if it is a trailer",
	rowTrails:       "has more cells than there are columns, and ends in a delimiter; quote a value that holds the delimiter, or if none does declare `trailing_delimiter: true`",
	headerTrails:    "has fewer cells than the header, which ends in a delimiter; if no value is missing, declare `trailing_delimiter: true`",
	strayQuote:      "has text after a closing quote; declare `quote: none` if quotes are text in this file, or double a quote inside a quoted cell",
	backslashEscape: "cannot be split into its columns, and has a backslash before a quote or a delimiter; declare `escape: backslash`",
	longDelimiter:   `has more cells than the header, whose names stand two delimiters apart; declare both as one, as in ` + "`delimiter: \"||\"`",
	notRecord:       "looks like a heading or a footer; if it is one, add the `ignore` line that `tieout rejects` gives for it",
	totalLine:       "looks like a total of other records; if it is one, declare it under `controls`",
	disputedClaim:   "repeats a key that match or ignore reads, so it is ambiguous",
	withheld:        "could not be parsed, and so not be redacted; only its keyed hash was kept",

	missing:       "is missing; declare optional if it may be",
	renamedKey:    "is missing, and a key that no field reads holds a number; if that is this amount, name the key under `also` or `from`",
	otherColumn:   "is missing, and a column that no field reads holds a number; give that column a field first, as it may be this record's amount",
	backslashNull: "is \\N, which database dumps write for null; declare `escape: backslash`",
	repeatedKey:   "appears twice in the record, so it is ambiguous",
	blockedPath:   "cannot be reached, because a key in its from holds no object",
	notScalar:     "is an object or a list; declare json or list, or reach into it with from",
	notList:       "is not a list",
	notObjects:    "holds something other than objects; declare of in place of fields",
	notBoolean:    "is not true, false, yes, no, 1 or 0; read it as text, or declare null_if for a text that means no value",

	notNumber:     "is not a number; correct it, or read it as text and convert it in a model",
	noNumber:      "is not a number; declare null_if for texts that mean no value",
	debitOrCredit: "is not a number alone, but has a mark for debit or credit; declare what each mark does, as in `signs: {CR: -1, DR: 1}`",
	lettersBeside: "is not a number alone, but has letters beside it; if they give its sign or name its currency, declare them, as in `signs: {kr: 1}`",
	onlySign:      "is not a number but a mark for debit or credit; read it as text, and give the amount `sign_from` and `signs`",
	unknownSign:   "has a mark that `signs` lacks; add it there",
	noSign:        "has no mark where sign_from looks; if such an amount is right as it is written, add `\"\": 1` to `signs`",
	signedTwice:   "has both a minus and a mark, which may agree or cancel out; remove `signs`, and work out the sign in a model",
	lostDigits:    "has an exponent in place of its last digits, as a spreadsheet writes a long number; have it exported again with every digit",
	wrongMark:     "has a point or comma out of place; declare the file's decimal_mark",
	unsureMark:    "has a mark that could set off thousands or decimals; declare decimal_mark",

	notTime:         "is not a date or time in a known spelling; declare format",
	noTime:          "is not a date or time in any format; declare null_if for texts that mean no value",
	tooEarly:        "would fall in the first months of 1970, so it counts a larger unit than its format says; declare `format: unix_s` for seconds, or unix_ms",
	tooLate:         "would fall in a year that does not exist, so it counts a smaller unit than its format says; declare `format: unix_ms` for milliseconds, or unix_us",
	leapSecond:      "is a leap second, which no timestamp holds; declare round to take the instant after it",
	foreignZone:     "names a zone that is not the source's timezone at that time; declare the timezone that uses this abbreviation",
	offFormat:       "does not fit the declared format",
	noSuchTime:      "is a date or time that does not exist",
	dayOrMonth:      "could have the day or the month first; declare format",
	formatsDisagree: "fits several formats that disagree; keep one format",
	subMicrosecond:  "is finer than a microsecond; declare round",
	hasClock:        "has a time of day, which a date would lose; declare timestamp",
	hasOffset:       "has a time zone offset, which its type would lose; declare timestamptz",
	noOffset:        "has no time zone offset; declare timezone",
	timeCameTwice:   "came twice in the declared timezone, when the clocks went back; it needs an offset",
	timeNeverCame:   "never came in the declared timezone, because the clocks went forward",
}

func (fl flaw) isTrailingDelimiter() bool { return fl == rowTrails || fl == headerTrails }

// cause is a flaw, and the field that has it unless it is the whole record's.
type cause struct {
	field *Field
	flaw  flaw
}

func (c cause) reason() string {
	if c.field == nil {
		return "the record " + flawTexts[c.flaw]
	}
	text, t := flawTexts[c.flaw], c.field.Type
	switch {
	case c.flaw == missing && c.field.Name == "":
		text = "has an element that is null; declare `of: {type: …, optional: true}` if it may"
	case c.flaw == tooPrecise && t.Kind == column.Decimal:
		text = fmt.Sprintf("has more than %d decimal places; declare round or a larger scale", t.Scale)
	case c.flaw == tooPrecise:
		text = "is not a whole number; declare round or a decimal"
	case c.flaw == tooLarge && t.Kind == column.Decimal:
		text = fmt.Sprintf("is too large for decimal(%d,%d); declare a larger precision", t.Precision, t.Scale)
	case c.flaw == tooLarge && t.Kind == column.Integer:
		text = "is too large for integer; declare bigint"
	case c.flaw == tooLarge && t.Kind == column.Bigint:
		text = "is too large for bigint; declare decimal(38,0)"
	case c.flaw == tooLarge:
		text = "is out of range for double"
	}
	return c.field.label + ": " + text
}

// isOfRecord reports whether a flaw that a field showed is in truth the whole record's.
func (fl flaw) isOfRecord() bool { return fl == notRecord || fl == totalLine }
