package contracts

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"
)

// Totals are the control totals of one batch. They hold nothing from the data but sums, currency codes and the names of keys.
type Totals struct {
	Batch int `json:"batch"`
	// Records is how many this source took: Typed plus all rejects.
	Records int64 `json:"records,omitempty"`
	Typed   int64 `json:"typed,omitempty"`
	// Numbered is true for a JSON array, where a record's position is its element's number and not its line.
	Numbered bool `json:"numbered,omitempty"`
	// Positions is the sum of the typed records' positions.
	Positions decimal.Decimal `json:"positions,omitzero"`
	// Sums covers the typed records, for every top-level decimal, integer and bigint field.
	Sums map[string]decimal.Decimal `json:"sums,omitempty"`
	// Currencies split the sums of the amounts that have one.
	Currencies ByCurrency `json:"currencies,omitempty"`
	Rejects    []Rejected `json:"rejects,omitempty"` // sorted by reason
	// Ignored records were left to a sibling source, or named by ignore here or in a sibling.
	Ignored int64 `json:"ignored,omitempty"`
	// Unclaimed records are those that no source takes or ignores.
	Unclaimed      int64   `json:"unclaimed,omitempty"`
	UnclaimedLines []int64 `json:"unclaimed_lines,omitempty"` // the first few
	// NewFields are the keys or columns that no field reads, sorted and capped.
	NewFields []string `json:"new_fields,omitempty"`
	// Unread stands in for NewFields in a table whose contract ignores them, so that a renamed column still shows.
	Unread []string `json:"unread,omitempty"`
	// Lacking are the optional fields that have no column, or in JSON no value.
	Lacking []string `json:"lacking,omitempty"`
	// Nameless gives, by its number, the first line with a value in each column that has no name and that no field reads.
	Nameless map[int]int64 `json:"nameless,omitempty"`
	// Signs gives, for each field without mixed_signs, the first typed line with each currency sign.
	Signs map[string]map[string]int64 `json:"signs,omitempty"`
	// Held has the verdict of each of the source's controls, and Stray a total line that none of them picks.
	Held  []Held `json:"held,omitempty"`
	Stray *Stray `json:"stray,omitempty"`
}

// Rejected is a batch's rejects that have one reason.
type Rejected struct {
	Reason string  `json:"reason"`
	Count  int64   `json:"count"`
	Lines  []int64 `json:"lines,omitempty"` // the first few
	// Sums holds the amounts that could be read, and Unreadable counts by field those that could not.
	Sums       map[string]decimal.Decimal `json:"sums,omitempty"`
	Unreadable map[string]int64           `json:"unreadable,omitempty"`
	Currencies ByCurrency                 `json:"currencies,omitempty"`
}

// Totals returns each input's totals, in order, once the feed is drained.
func (sc *Scan) Totals() []Totals {
	totals := make([]Totals, len(sc.streams))
	for i, st := range sc.streams {
		totals[i] = sc.source.totals(st, sc.tallies(st))
		if st.audit != nil {
			totals[i].Held, totals[i].Stray = st.audit.verdict()
		}
	}
	return totals
}

func (sc *Scan) tallies(st *stream) (tallies []*tally) {
	for _, c := range sc.cursors {
		if t := c.tallies[st]; t != nil {
			tallies = append(tallies, t)
		}
	}
	return tallies
}

func (s *Source) totals(st *stream, parts []*tally) Totals {
	all := newTally(s)
	for _, t := range parts {
		all.typed += t.typed
		all.ignored += t.ignored
		all.positions.add(t.positions)
		all.unclaimed.merge(t.unclaimed)
		addSums(all.sums, t.sums)
		all.split.add(t.split)
		for i, n := range t.nulls {
			all.nulls[i] += n
		}
		for _, name := range t.newFields {
			all.noteField(name)
		}
	}
	rows := rowsOf(st.file, s)
	if rows != nil {
		for _, name := range rows.unreadColumns() {
			all.noteField(name)
		}
	}
	totals := Totals{
		Batch: st.Batch, Numbered: st.shape.numbered, Records: all.typed, Typed: all.typed, Positions: all.positions.decimal(0),
		Sums: s.amounts(all.sums), Rejects: s.rejected(parts), Signs: firstSigns(parts),
		Ignored: all.ignored, Unclaimed: all.unclaimed.count, UnclaimedLines: all.unclaimed.first,
	}
	totals.Currencies = all.split.totals(s.Fields)
	for _, r := range totals.Rejects {
		totals.Records += r.Count
	}
	totals.Lacking = s.lacking(rows, all)
	switch {
	case !s.ignoreUnknown:
		totals.NewFields, totals.Nameless = all.newFields, firstNameless(parts)
	case rows != nil:
		totals.Unread = all.newFields
	}
	return totals
}

func (s *Source) rejected(parts []*tally) (rejects []Rejected) {
	groups := map[string]*rejectGroup{}
	for _, t := range parts {
		for why, part := range t.rejects {
			reason := why.reason()
			if groups[reason] == nil {
				groups[reason] = newRejectGroup(len(s.Fields))
			}
			g := groups[reason]
			g.merge(part.lineCount)
			addSums(g.sums, part.sums)
			g.split.add(part.split)
			for i, n := range part.unreadable {
				g.unreadable[i] += n + part.malformed
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(groups)) {
		g := groups[reason]
		r := Rejected{Reason: reason, Count: g.count, Lines: g.first, Sums: s.amounts(g.sums), Currencies: g.split.totals(s.Fields)}
		for i, n := range g.unreadable {
			if n > 0 && s.Fields[i].isAmount() {
				r.Unreadable = with(r.Unreadable, s.Fields[i].Name, n)
			}
		}
		rejects = append(rejects, r)
	}
	return rejects
}

func firstSigns(parts []*tally) (signs map[string]map[string]int64) {
	for _, t := range parts {
		for met, line := range t.signs {
			lines := signs[met.field.label]
			if first, known := lines[met.String()]; !known || line < first {
				signs = with(signs, met.field.label, with(lines, met.String(), line))
			}
		}
	}
	return signs
}

func firstNameless(parts []*tally) (lines map[int]int64) {
	for _, t := range parts {
		for number, line := range t.nameless {
			if first, known := lines[number]; !known || line < first {
				lines = with(lines, number, line)
			}
		}
	}
	return lines
}

func addSums(to, from []sum) {
	for i := range to {
		to[i].add(from[i])
	}
}

func (s *Source) amounts(sums []sum) (amounts map[string]decimal.Decimal) {
	for i := range s.Fields {
		if f := &s.Fields[i]; f.isAmount() {
			amounts = with(amounts, f.Name, sums[i].decimal(f.Type.Scale))
		}
	}
	return amounts
}

// with sets a key in a map that may be nil. Empty maps stay nil, as they come back from JSON.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
