package record

// The stated limits.
const (
	// MaxRecordBytes is the longest record; a longer one refuses its file.
	MaxRecordBytes = 32 << 20
	// MaxNesting is the most JSON objects and arrays inside one another; a deeper record is rejected.
	MaxNesting = 256
	// MaxColumns is the widest CSV header, and as wide as a spreadsheet gets.
	MaxColumns = 16384
	// MaxDigits is the greatest precision of a decimal.
	MaxDigits = 38

	// A CSV header lies within both of these.
	HeadBytes = 1 << 20
	HeadLines = 1000

	MaxNewFields    = 100
	MaxNewFieldName = 200
	ShownLines      = 5
)
