package contracts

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

	// A compressed file may inflate to inflationAllowance plus maxInflation times
	// the bytes read so far, so a bomb is refused early however large it is.
	inflationAllowance = 512 << 20
	maxInflation       = 200
	maxZstdWindow      = 128 << 20

	// A CSV header lies within both of these.
	headBytes = 1 << 20
	headLines = 1000

	maxDelimiterBytes = 16

	maxNewFields    = 100
	maxNewFieldName = 200
	shownLines      = 5
)
