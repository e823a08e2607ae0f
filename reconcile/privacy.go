package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/land"
)

// unredacted finds batches that landed before a field was redacted. Their values would be published, and would not join.
func (c Candidate) unredacted() (findings []Finding) {
	for _, source := range c.Project.Sources {
		for _, b := range c.Batches[source.Name] {
			if plain := b.Plain(source); len(plain) > 0 && len(findings) < mostAlike {
				f := Finding{Check: Unredacted, Mend: []string{exclude(b.Number)},
					Message: fmt.Sprintf("batch %d (%s) landed before %s redacted %s", b.Number, b.Path, source.Path, strings.Join(plain, ", "))}
				if !b.Gone() {
					f.Mend = slices.Insert(f.Mend, 0, "tieout gc, which redacts what is stored, with the key in "+land.KeyVariable)
				}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// PrivacyRefusals says why the batches cannot be published, whatever is built from them, and what to do.
func (c Candidate) PrivacyRefusals() (reasons []string) {
	for _, f := range c.unredacted() {
		reasons = append(reasons, f.Message+"; run "+f.Mend[0])
	}
	return reasons
}
