package contracts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
	"github.com/tieout/tieout/internal/kit/zones"
	"github.com/tieout/tieout/internal/record/column"
)

// Source is the contract for what arrives. Only [ParseSource] makes one that can read files.
type Source struct {
	Name, Path         string
	Owner, Description string
	Files              []string
	Format             Format
	Fields             []Field
	Deliveries
	Controls      []Control
	RefuseUnknown bool
	// Forbid and Redact are dotted paths of keys, in lower case and in order.
	Forbid, Redact []string
	// Retention is how long a batch keeps its bytes, or 0 for ever.
	Retention time.Duration
	// Keys says where each key that the file has stands.
	Keys map[string]problem.Position

	encoding     encoding.Encoding // nil for UTF-8
	encodingName string
	syntax
	header        bool
	decimalMark   byte           // 0 unless declared
	zone          *time.Location // nil unless declared
	zoneRules     *zones.Rules
	match, ignore selector
	// controlLines picks the lines of all the controls.
	controlLines  selector
	ignoreUnknown bool
	// timeField is the index of the field that dates a record, or -1, and figures read each field as an amount.
	timeField int
	figures   []numberCell
	layout    *place
	sharers   []*Source // name the same files
}

// ParseSource reads a source contract. The source holds whatever could be read,
// so that checking can go on, but may read files only when there are no problems.
func ParseSource(path string, text []byte) (*Source, problem.List) {
	s := &Source{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Path: path, header: true}
	problems := unanswered(path, text)
	if problems == nil {
		problems = yamlfile.Read(path, 1, text, s.Shape())
	}
	if s.Snapshot && !s.declares("min_records") {
		s.MinRecords = 1
	}
	if s.Format == TSV && s.delimiter == "" {
		s.delimiter = "\t"
	}
	s.check(&problems)
	s.checkPrivacy(&problems)
	s.arrange()
	s.arrangeControls(&problems)
	return s, problems
}

// Shape declares the keys of a source contract, bound to s.
func (s *Source) Shape() yamlfile.Shape {
	key := yamlfile.Optional
	var unknown string
	keys := []yamlfile.Key{
		key("owner", "who answers for the source", yamlfile.Text(&s.Owner)),
		key("description", "what the files hold", yamlfile.Text(&s.Description)),
		yamlfile.Required("format", "jsonl or csv", yamlfile.Enum(&s.Format, formatNames()...)),
		key("files", "the globs to land when no file is named", yamlfile.List(&s.Files, yamlfile.Text)),
		yamlfile.Required("fields", "each field's name and type, as in `amount: decimal(18,2)`", fields(&s.Fields)),
		key("encoding", "the encoding of files with no byte order mark", yamlfile.Scalar(s.parseEncoding)),
		key("delimiter", "the character or characters between CSV cells", yamlfile.Scalar(s.parseDelimiter)),
		key("quote", "the character around a CSV cell, or none", yamlfile.Scalar(s.parseQuote).Like("none", `"`, `'`)),
		key("escape", "how a CSV cell holds a quote or a delimiter", yamlfile.Enum(&s.escape, byDoubling, byBackslash)),
		key("multiline", "true when a quoted cell may hold lines that look like records", yamlfile.Bool(&s.multiline)),
		key("trailing_delimiter", "true when CSV rows or their header may end in a delimiter", yamlfile.Bool(&s.trailingDelimiter)),
		key("header", "false when CSV columns go by position", yamlfile.Bool(&s.header)),
		key("decimal_mark", "the point or comma before a number's fraction", yamlfile.Scalar(s.parseDecimalMark)),
		key("timezone", "the zone of times that have no offset", yamlfile.Scalar(s.parseZone)),
		key("match", "the records that this source takes", s.match.shape()),
		key("ignore", "the records that are left out on purpose", s.ignore.shape()),
		key("controls", "totals that the sender states, each under a name", yamlfile.Map(&s.Controls, (*Control).shape)),
		key("unknown_fields", "what a key or column that no field reads does", yamlfile.Enum(&unknown, "report", "refuse", "ignore").Then(func() error {
			s.RefuseUnknown, s.ignoreUnknown = unknown == "refuse", unknown == "ignore"
			return nil
		})),
		key("forbid", "keys or columns that refuse a file before any of it is stored", yamlfile.List(&s.Forbid, yamlfile.Text)),
		key("redact", "fields, keys or columns that are stored as a keyed hash", yamlfile.List(&s.Redact, yamlfile.Text)),
		key("retention", "how long after landing a batch keeps its raw bytes, such as 90d", yamlfile.Scalar(s.parseRetention)),
	}
	return yamlfile.Object(append(keys, s.Deliveries.keys()...)...).KeysAt(&s.Keys)
}

func (s *Source) declares(key string) bool {
	_, ok := s.Keys[key]
	return ok
}

func (s *Source) parseEncoding(name string, _ problem.Position) (err error) {
	s.encoding, s.encodingName, err = findEncoding(name)
	return err
}

// findEncoding returns an encoding and its standard name, or neither for UTF-8.
func findEncoding(name string) (encoding.Encoding, string, error) {
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, "", fmt.Errorf("unknown encoding %q; write a name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis", name)
	}
	if found == unicode.UTF8 {
		return nil, "", nil
	}
	standard, err := htmlindex.Name(found)
	return found, standard, err
}

func (s *Source) parseDecimalMark(text string, _ problem.Position) error {
	if text != "." && text != "," {
		return errors.New(`write "." or ","`)
	}
	s.decimalMark = text[0]
	return nil
}

func (s *Source) parseZone(name string, _ problem.Position) (err error) {
	s.zone, err = zones.Find(name)
	return err
}

func (s *Source) check(problems *problem.List) {
	s.checkSyntax(problems)
	s.checkOtherNames(problems)
	s.checkDeliveries(problems)
	for _, f := range s.Fields {
		for _, own := range provenance {
			if strings.EqualFold(f.Name, own.Name) {
				problems.Add(f.At, fmt.Sprintf("%s: tieout adds a column of this name; call the field something else and add `from: %[1]s`", f.Name))
			}
		}
		if !s.header && f.from != nil && parseAddress(strings.Join(f.from, ".")).column == 0 {
			problems.Add(f.At, f.Name+": with header: false, columns go by position; remove from, or give the column's number")
		}
	}
	if !s.header {
		s.match.checkNames(s.fieldNames(), problems)
		s.ignore.checkNames(s.fieldNames(), problems)
	}
}

// provenance is the columns that follow a source's fields.
var provenance = []column.Def{
	{Name: "_row", Type: column.Type{Kind: column.Bigint}},
	{Name: "_file", Type: column.Type{Kind: column.Text}},
	{Name: "_batch", Type: column.Type{Kind: column.Bigint}},
	{Name: "_line", Type: column.Type{Kind: column.Bigint}},
	{Name: "_date", Type: column.Type{Kind: column.Date}},
}

// Columns returns the fields in order, then _row, _file, _batch, _line and _date.
func (s *Source) Columns() []column.Def {
	return append(defs(s.Fields), provenance...)
}

// Fingerprint changes when the same bytes could give other rows, rejects or totals.
func (s *Source) Fingerprint() string {
	text := fmt.Appendln(s.describeSyntax(), s.Format.reader().traits().print, s.encodingName, peek([]byte(s.delimiter), 0), s.header, s.decimalMark, s.ignoreUnknown)
	if s.zone != nil {
		text = fmt.Appendln(text, s.zone)
	}
	text = s.ignore.describe(s.match.describe(text))
	if s.controlLines != nil {
		text = s.controlLines.describe(text)
	}
	for i := range s.Fields {
		text = s.Fields[i].describe(text)
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
