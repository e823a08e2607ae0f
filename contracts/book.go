package contracts

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/words"
)

// Held is what came of holding one batch against one control.
type Held struct {
	// Print is that of the control.
	Print string `json:"print"`
	// Landed is what the records that it covers come to, and Stated what the file says. A manifest's figures are not in the file.
	Landed Figures `json:"landed"`
	Stated Figures `json:"stated"`
	// Breaches are the first few.
	Breaches   []Breach    `json:"breaches,omitempty"`
	Statements []Statement `json:"statements,omitempty"`
}

// Figures are a count of records, and a sum for each of a control's addends. A control of balances has one sum: their movement.
type Figures struct {
	Records int64             `json:"records"`
	Sums    []decimal.Decimal `json:"sums,omitempty"`
}

// Breach is a place where a file is not as its sender says.
type Breach struct {
	What string `json:"what"`
	Line int64  `json:"line,omitempty"`
	// Want is the sender's figure, and Got the records'.
	Want decimal.Decimal `json:"want"`
	Got  decimal.Decimal `json:"got"`
	// Scale is 0 for a count.
	Scale int32 `json:"scale,omitempty"`
}

// Statement is an account's balance before and after some of a file's records.
type Statement struct {
	// Account is a digest of the values of by.
	Account string          `json:"account,omitempty"`
	Opening decimal.Decimal `json:"opening"`
	Closing decimal.Decimal `json:"closing"`
	// Lines are the first and the last that it covers.
	Lines [2]int64 `json:"lines"`
	// During is the first and last time of its records, in the unit of their field, unless they have none.
	During []int64 `json:"during,omitempty"`

	// account is only at hand in the scan that found it.
	account string
}

// book follows one control through a file.
type book struct {
	*Control
	accounts map[string]*account
	order    []*account
	last     *account
	held     Held
}

// account is the rows that have the same values of by.
type account struct {
	name string
	// since is the records after the last line, and all those of the file.
	since, all section
	lines      []controlLine
	// forward and backward follow a running balance as if the oldest record came first, or last.
	forward, backward direction
}

// section adds up some records.
type section struct {
	records, unreadable int64
	sums                []sum
	firstLine, lastLine int64
	// first and last are the times of the first and last record that has one.
	first, last, earliest, latest int64
}

// controlLine is a line with the sender's figures, and the records between the line before and it.
type controlLine struct {
	notedRow
	values []sum
	above  section
}

func newBook(c *Control) *book {
	return &book{Control: c, accounts: map[string]*account{}, held: Held{Print: c.Print}}
}

func (b *book) newSection() section {
	return section{sums: make([]sum, len(b.Sum)), first: undated, last: undated, earliest: undated, latest: undated}
}

func (s *section) add(other *section) {
	s.records += other.records
	s.unreadable += other.unreadable
	addSums(s.sums, other.sums)
	s.firstLine, s.lastLine = cmp.Or(s.firstLine, other.firstLine), max(s.lastLine, other.lastLine)
	for _, when := range []int64{other.first, other.earliest, other.latest, other.last} {
		s.noteTime(when)
	}
}

func (s *section) noteTime(when int64) {
	switch {
	case when == undated:
	case s.first == undated:
		s.first, s.last, s.earliest, s.latest = when, when, when, when
	default:
		s.last, s.earliest, s.latest = when, min(s.earliest, when), max(s.latest, when)
	}
}

func (b *book) account(name []byte) *account {
	if b.last != nil && b.last.name == string(name) {
		return b.last
	}
	b.last = b.accounts[string(name)]
	if b.last == nil {
		b.last = &account{name: string(name), since: b.newSection(), all: b.newSection()}
		b.accounts[b.last.name], b.order = b.last, append(b.order, b.last)
	}
	return b.last
}

func (b *book) read(n *controlNotes) {
	width, start := len(b.Sum)+1, uint32(0)
	for i := range n.rows {
		row, values := &n.rows[i], n.values[i*width:(i+1)*width]
		a := b.account(n.accounts[start:row.accountEnd])
		start = row.accountEnd
		if row.role != aRecord {
			a.all.add(&a.since)
			a.lines, a.since = append(a.lines, controlLine{*row, slices.Clone(values), a.since}), b.newSection()
			continue
		}
		s := &a.since
		s.records++
		if row.unreadable {
			s.unreadable++
		}
		s.firstLine, s.lastLine = cmp.Or(s.firstLine, row.line), row.line
		s.noteTime(row.when)
		addSums(s.sums, values)
		if b.Kind == Running && !row.blank {
			b.followBalance(a, row, values)
		}
	}
}

// close gives the verdict, once the whole file has been read.
func (b *book) close() Held {
	landed := b.newSection()
	b.held.Stated = b.figures(&landed)
	if len(b.order) == 0 && (b.Kind == TotalLine || b.Kind == Balances) {
		b.account(nil)
	}
	for _, a := range b.order {
		a.all.add(&a.since)
		landed.add(&a.all)
		switch b.Kind {
		case TotalLine:
			b.closeTotals(a)
		case Balances:
			b.closeBalances(a)
		case Running:
			b.closeRunning(a)
		case Manifest:
		}
	}
	b.held.Landed = b.figures(&landed)
	if b.Kind == Manifest {
		b.held.Landed.Records += b.extraLines
	}
	return b.held
}

func (b *book) figures(s *section) Figures {
	f := Figures{Records: s.records}
	if b.Chains() {
		net := b.net(s.sums)
		f.Sums = []decimal.Decimal{net.decimal(b.scale)}
		return f
	}
	for i, a := range b.Sum {
		f.Sums = append(f.Sums, s.sums[i].decimal(a.own.Type.Scale))
	}
	return f
}

// net adds amounts together by their signs.
func (c *Control) net(amounts []sum) (net sum) {
	for i := range c.Sum {
		a := &c.Sum[i]
		amount := amounts[i].shifted(c.scale - a.own.Type.Scale)
		if a.Negative {
			amount = amount.negated()
		}
		net.add(amount)
	}
	return net
}

// breach notes one, with figures that have their own scale.
func (b *book) breach(what string, line int64, want, got decimal.Decimal) {
	if len(b.held.Breaches) < shownLines {
		b.held.Breaches = append(b.held.Breaches, Breach{what, line, want, got, -min(want.Exponent(), got.Exponent(), 0)})
	}
}

// missing notes a line that is not there, near another.
func (b *book) missing(what string, near, want, got int64) {
	b.breach(fmt.Sprintf("its %s is missing, so the file may have been cut", what), near, decimal.NewFromInt(want), decimal.NewFromInt(got))
}

// unsure adds to a breach that some amounts are in no sum.
func unsure(what string, s *section) string {
	if s.unreadable == 0 {
		return what
	}
	return what + ", and an amount cannot be read in " + words.Count(s.unreadable, "record")
}

// readable reports whether all of a line's figures are numbers.
func (b *book) readable(line *controlLine) bool {
	if line.unreadable || line.blank {
		b.breach("a figure on this line is missing or cannot be read", line.line, decimal.NewFromInt(1), decimal.Zero)
	}
	return !line.unreadable && !line.blank
}

func (b *book) state(a *account, opening, closing decimal.Decimal, s *section) {
	statement := Statement{Opening: opening, Closing: closing, Lines: [2]int64{s.firstLine, s.lastLine}, Account: accountDigest(a.name), account: a.name}
	if s.earliest != undated {
		statement.During = []int64{s.earliest, s.latest}
	}
	b.held.Statements = append(b.held.Statements, statement)
	b.held.Stated.Sums[0] = b.held.Stated.Sums[0].Add(closing.Sub(opening))
}

func accountDigest(name string) string {
	if name == "" {
		return ""
	}
	return digest.Of(name)[:16]
}
