package contracts

// Format is the name of the format of a source's files.
type Format string

// The formats. JSON is read as JSONL is, and TSV is CSV split by tabs.
const (
	JSONL Format = "jsonl"
	JSON  Format = "json"
	CSV   Format = "csv"
	TSV   Format = "tsv"
)

// formats has a line for each name, in the order in which messages offer them.
var formats = []struct {
	name   Format
	reader fileFormat
}{
	{JSONL, jsonFormat{}},
	{CSV, csvFormat{}},
	{JSON, jsonFormat{}},
	{TSV, csvFormat{}},
}

func formatNames() (names []Format) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// reader returns the first format for a name that is unknown, so that checking can go on.
func (f Format) reader() fileFormat {
	for _, known := range formats {
		if known.name == f {
			return known.reader
		}
	}
	return formats[0].reader
}

// Flat reports whether every record has the same columns.
func (f Format) Flat() bool { return f.reader().traits().flat }

// reading returns what the source's format must know. It has no judge, since that types values.
func (s *Source) reading() *reading {
	c := &reading{syntax: s.syntax, encoding: s.encoding, header: s.header, decimalMark: s.decimalMark, layout: s.layout, selects: s.match != nil || s.ignore != nil}
	for _, f := range s.Fields {
		c.renames = c.renames || f.from != nil
		if f.isAmount() {
			c.amounts = append(c.amounts, f.slot)
		}
	}
	return c
}
