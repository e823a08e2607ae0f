package reconcile

import "context"

// Trusting reports on a build that has just run, taking the rows of some models on
// trust. It gives no verdict, so nothing can be published on its word.
func (c Candidate) Trusting(ctx context.Context, trusted []string) (Report, error) {
	taken := map[string]Proof{}
	for _, name := range trusted {
		taken[name] = Proof{Key: c.key(c.Project.Model(name))}
	}
	proofs, err := c.prove(ctx, taken)
	report := NewReport()
	for i, proof := range proofs {
		if _, skipped := taken[c.Project.Models[i].Name]; !skipped {
			report.Models, report.Findings = append(report.Models, proof.Balance), append(report.Findings, proof.Findings...)
			report.Warnings = append(report.Warnings, proof.Warnings...)
		}
	}
	report.OK = err == nil && len(report.Findings) == 0
	return report, err
}
