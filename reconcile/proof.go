package reconcile

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/models"
)

// Proof is the outcome of one model's checks, with the totals that they proved.
// Stored rows never change, so a later check adds only new rows to those totals.
type Proof struct {
	// Key covers the model's checks and every table that they read.
	Key        string     `json:"key"`
	CheckPrint string     `json:"check_print"`
	Mark       table.Mark `json:"mark"`
	Balance    Balance    `json:"balance"`
	Findings   []Finding  `json:"-"`
	Warnings   []Finding  `json:"warnings,omitempty"`
	// Tallies add up the rows of a model that reads a source, by outcome.
	Tallies []Tally `json:"tallies,omitempty"`
	// Derived has, for each amount without a control total, the total of its expression over the source.
	Derived []decimal.Decimal `json:"derived,omitempty"`
	// Totals has, for each tie, its groups there.
	Totals []Totals `json:"totals,omitempty"`
}

// Totals are the figures there of one tie. Mark is zero if there were too many to keep.
type Totals struct {
	Mark table.Mark `json:"mark"`
	// Groups are rows of SQL literals: the keys, then the figures.
	Groups []string `json:"groups,omitempty"`
	// Currencies has, for each of the tie's blends, the first few that went into it.
	Currencies [][]string `json:"currencies,omitempty"`
}

// covered returns how many of a table's parts are as they were when it was proved.
func covered(proved, now table.Mark) int {
	if proved.Epoch != now.Epoch || proved.Parts > now.Parts {
		return 0
	}
	return proved.Parts
}

// ID returns a digest of all that a verdict on the candidate rests on.
func (c Candidate) ID() string {
	texts := append(c.notes(), fmt.Sprint(len(c.Ledger.Decisions)))
	if c.State.Candidate != nil {
		texts = append(texts, c.State.Candidate.SHA256)
	}
	for _, m := range c.Project.Models {
		texts = append(texts, c.key(m))
	}
	for _, source := range c.Project.Sources {
		texts = append(texts, c.stated(source)...)
	}
	return digest.Of(texts...)
}

// stated returns what a source's controls are, and what its manifests say.
func (c Candidate) stated(source *contracts.Source) (texts []string) {
	for _, control := range source.Controls {
		texts = append(texts, control.Name, control.Print, control.SHA256, string(source.Overlap))
		for _, b := range c.Batches[source.Name] {
			if manifest := b.Manifests[control.Name]; manifest != nil {
				texts = append(texts, fmt.Sprint(b.Number, manifest.Values))
			}
		}
	}
	return texts
}

func (c Candidate) key(m *models.Model) string {
	texts := []string{m.Name, m.CheckPrint, fmt.Sprint(len(c.Ledger.Decisions))}
	if m.ReadsSource() {
		texts = append(texts, m.Source.Dated.Text)
	}
	if m.ComparesRecords() {
		for _, b := range c.Copies[m.Source.Name] {
			texts = append(texts, fmt.Sprint(b.Number))
		}
	}
	for _, name := range m.Involved() {
		if t := c.State.Tables[name]; t != nil {
			texts = append(texts, fmt.Sprint(t.Mark))
		}
		if table.IsPublished(name) && c.State.Candidate != nil {
			texts = append(texts, c.State.Candidate.SHA256)
		}
	}
	return digest.Of(texts...)
}
