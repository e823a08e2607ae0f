package models

import (
	"fmt"

	"github.com/tieout/tieout/internal/digest"
)

// fingerprint digests a model three ways, each taking in the last. None sees a
// comment, white space, an owner or a description.
func (c *check) fingerprint() {
	query := []string{c.Syntax.Canonical, fmt.Sprint(c.Columns), fmt.Sprint(c.carried)}
	if c.Source != nil {
		query = append(query, c.Source.Fingerprint())
	}
	c.queryPrint = digest.Of(query...)

	var conditions []string
	for _, condition := range c.Conditions {
		conditions = append(conditions, string(condition.Kind), condition.Name, condition.canonical)
	}
	judgement := digest.Of(conditions...)
	switch {
	case c.Source != nil:
		c.Fingerprint = digest.Of(c.queryPrint, judgement, string(c.Contract.OnConflict.Policy), digest.Of(c.latest...))
	case c.Layer == Published:
		c.Fingerprint = digest.Of(c.queryPrint, c.Order)
	default:
		c.Fingerprint = c.queryPrint
	}

	checks := []string{c.Fingerprint, judgement, fmt.Sprint(c.Contract.Version), fmt.Sprint(c.Contract.MaxRejects), c.Contract.Unreconciled}
	if c.Source != nil {
		checks = append(checks, fmt.Sprint(c.Source.RefuseUnknown))
	}
	for _, tie := range c.Ties {
		checks = append(checks, tie.Print)
	}
	for _, audit := range c.Contract.Audits {
		checks = append(checks, audit.Name, c.syntax[audit.Text].Canonical)
	}
	c.CheckPrint = digest.Of(checks...)
}
