package contracts

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/record/column"
)

// Erased is what is left of a batch's erased records: enough to balance the books.
type Erased struct {
	Records int64 `json:"records,omitempty"`
	// Sums holds the amounts by field, and Read counts the records that are in each sum.
	Sums       map[string]decimal.Decimal `json:"sums,omitempty"`
	Read       map[string]int64           `json:"read,omitempty"`
	Currencies ByCurrency                 `json:"currencies,omitempty"`
	// Gaps are the positions in the file from which records were taken.
	Gaps []int64 `json:"gaps,omitempty"`
	// Versions has, by model, the records that competed with others for a key.
	Versions map[string][]Version `json:"versions,omitempty"`
}

// Plus returns the totals of both.
func (e Erased) Plus(more Erased) Erased {
	sum := Erased{e.Records + more.Records, maps.Clone(e.Sums), maps.Clone(e.Read), e.Currencies.Plus(more.Currencies), slices.Concat(e.Gaps, more.Gaps), maps.Clone(e.Versions)}
	for model, versions := range more.Versions {
		sum.Versions = with(sum.Versions, model, slices.Concat(sum.Versions[model], versions))
	}
	for field, amount := range more.Sums {
		sum.Sums = with(sum.Sums, field, sum.Sums[field].Add(amount))
		sum.Read = with(sum.Read, field, sum.Read[field]+more.Read[field])
	}
	return sum
}

// farewell types records on their way out, by the code that would have typed them in a build.
type farewell struct {
	*cursor
	gaps []int64
}

func (s *Source) newFarewell(f openFile) farewell {
	scan := s.Scan([]Input{{}}, false)
	st := scan.streams[0]
	st.file, st.shape = f, f.shape()
	c := newCursor(scan)
	scan.cursors = append(scan.cursors, c)
	c.turnTo(st)
	return farewell{cursor: c}
}

func (c *farewell) add(record []byte, at span) error {
	c.gaps = append(c.gaps, at.position)
	c.chunk.Rows, c.bytes = 0, 0
	c.dropPartialRow()
	at.start, at.end = 0, uint32(len(record))
	c.block.data, c.pending = record, []span{at}
	return c.typePending()
}

// total keeps only what a balance can hold: an id that is a number must not live on as a sum.
func (c *farewell) total() Erased {
	totals := c.scan.Totals()[0]
	erased := Erased{Records: totals.Records, Currencies: totals.Currencies, Gaps: c.gaps}
	for _, r := range totals.Rejects {
		erased.Currencies = erased.Currencies.Plus(r.Currencies)
	}
	for _, f := range c.source.Fields {
		if !f.isAmount() || f.Subject != "" || erased.Records == 0 {
			continue
		}
		sum, read := totals.Sums[f.Name], totals.Records
		for _, r := range totals.Rejects {
			sum, read = sum.Add(r.Sums[f.Name]), read-r.Unreadable[f.Name]
		}
		erased.Sums, erased.Read = with(erased.Sums, f.Name, sum), with(erased.Read, f.Name, read)
	}
	return erased
}

// seeker finds forgotten values in the subject fields of one source.
type seeker struct {
	typist
	source    *Source
	forgotten *Forgotten
	fields    []Field
	// splitter is nil for a file that is read as plain lines.
	splitter splitter
	// numbers is true when a field is one, and so has spellings that a search for its text would miss.
	numbers bool
}

func (s *Source) seekers(f openFile, screen Screen) (seekers []*seeker) {
	for _, source := range s.holders(screen) {
		k := &seeker{typist: newTypist(source), source: source, forgotten: screen.Forgotten}
		k.fields = slices.DeleteFunc(source.SubjectFields(), func(f Field) bool { return !screen.Forgotten.covers(f.Subject) })
		k.numbers = slices.ContainsFunc(k.fields, func(f Field) bool { return f.isAmount() })
		k.notation = source.reading().notation(f.shape().notation.unsure)
		rows := rowsOf(f, source)
		cannotRead := source != s && rows != nil && !rows.fitsContract()
		if len(k.fields) == 0 || cannotRead {
			continue
		}
		if !screen.Lines {
			k.splitter = f.splitter(judgedReading(source), &k.unread)
		}
		seekers = append(seekers, k)
	}
	return seekers
}

// holders returns the sources whose subject fields count in a file of s.
func (s *Source) holders(screen Screen) []*Source {
	holders := []*Source{s}
	for _, other := range slices.Concat(s.sharers, screen.Siblings) {
		if other.Format.reader() == s.Format.reader() && !slices.Contains(holders, other) {
			holders = append(holders, other)
		}
	}
	return holders
}

// finds reports whether a record is a forgotten subject's. Where it cannot be told
// what a subject field holds, the value counts anywhere in the record.
func (k *seeker) finds(record []byte) bool {
	if !k.numbers && !k.forgotten.mayBeIn(record) {
		return false
	}
	if k.splitter == nil {
		return k.anywhere(record)
	}
	cells, fl := k.splitter.split(record)
	if fl != sound {
		return k.anywhere(record)
	}
	for i := range k.fields {
		f := &k.fields[i]
		switch c := cells[f.slot]; {
		case c.form >= jsonEscaped:
			if k.holds(f, record, c) {
				return true
			}
		case c.form <= null && (f.Optional || k.claim(k.source, record, cells) != taken):
		case k.forgotten.tokenIn(f.Subject, record):
			return true
		}
	}
	return false
}

func (k *seeker) holds(f *Field, record []byte, c cell) bool {
	text := bytes.TrimSpace(unescape(record, c, &k.scratch))
	if k.forgotten.has(f.Subject, text) {
		return true
	}
	if !f.isAmount() || len(text) == 0 || text[0] != '0' && skipDigits(text, 0) == len(text) {
		return false
	}
	v := column.NewVector(&f.Type)
	k.signs = k.signs[:0]
	if k.put(f, record, c, &v) != sound {
		return k.forgotten.tokenIn(f.Subject, text)
	}
	var number sum
	number.addRows(&v, 0)
	return !f.meansNull(text) && k.forgotten.has(f.Subject, strconv.AppendInt(nil, number.decimal(0).IntPart(), 10))
}

func (k *seeker) anywhere(text []byte) bool {
	return slices.ContainsFunc(k.fields, func(f Field) bool { return k.forgotten.tokenIn(f.Subject, text) })
}
