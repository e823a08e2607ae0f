package models

import (
	"fmt"

	"github.com/tieout/tieout/internal/kit/digest"
)

// fingerprint digests a model three ways, each taking in the last. None sees a
// comment, white space, an owner or a description.
func (c *check) fingerprint() {
	query := []string{c.Syntax.Canonical, fmt.Sprint(c.Columns), fmt.Sprint(c.carried)}
	if c.Source != nil {
		query = append(query, c.Source.Fingerprint())
	}
	zone := c.project.zone()
	if zone != "" && c.queryCuts {
		query = append(query, zone)
	}
	c.queryPrint = digest.Of(query...)

	var conditions []string
	for _, condition := range c.Conditions {
		conditions = append(conditions, string(condition.Kind), condition.Name, condition.canonical)
	}
	if zone != "" && c.cutsAt.File != "" {
		conditions = append(conditions, zone)
	}
	judgement := digest.Of(conditions...)
	switch {
	case c.Source != nil:
		c.Fingerprint = digest.Of(c.queryPrint, judgement, string(c.Contract.OnConflict.Policy), digest.Of(c.latest...))
		if c.feelsOverlap() && c.Source.Overlap != "" {
			c.Fingerprint = digest.Of(c.Fingerprint, string(c.Source.Overlap))
		}
	case c.Layer == Published:
		c.Fingerprint = digest.Of(c.queryPrint, c.Order)
	default:
		c.Fingerprint = c.queryPrint
	}

	checks := []string{c.Fingerprint, judgement, c.project.zoneRules, fmt.Sprint(c.Contract.Version), fmt.Sprint(c.Contract.MaxRejects), c.Contract.Unreconciled}
	if c.Source != nil {
		checks = append(checks, fmt.Sprint(c.Source.RefuseUnknown))
	}
	for _, tie := range c.Ties {
		checks = append(checks, tie.Print, tie.implied())
	}
	checks = append(checks, fmt.Sprint(c.splits(), c.untied, c.SummedLater, c.Grain, c.Nullable))
	for _, audit := range c.Contract.Audits {
		checks = append(checks, audit.Name, c.syntax[audit.Text].Canonical)
	}
	c.CheckPrint = digest.Of(checks...)
}

// implied describes what a tie checks that its own text does not say.
func (t Tie) implied() string {
	text := fmt.Sprint(t.byCurrency)
	for _, sum := range t.Sum {
		text += fmt.Sprintln(sum.Here.Name, sum.Nullable, sum.Optional, sum.Currency, sum.Currencies)
	}
	for _, blend := range t.Blends {
		text += fmt.Sprintln(blend.Column, blend.Currency)
	}
	return text
}

// splits describes the amounts in the balance, with their currencies.
func (m *Model) splits() (text string) {
	for _, amount := range m.Amounts {
		text += fmt.Sprintln(amount.Name, amount.Currency, amount.KeepsCurrency)
	}
	return text
}
