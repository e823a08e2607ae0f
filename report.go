package tieout

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/tieout/tieout/internal/jobs/evidence/report"
	"github.com/tieout/tieout/internal/table"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// Report writes a self-contained HTML page on a release, and returns its number. For 0 that
// is the current one, unless the last candidate was refused or nothing is published: then
// the page is on the candidate, and the number is 0.
func (w *Warehouse) Report(ctx context.Context, release int, to io.Writer) (int, error) {
	s := report.Subject{Name: filepath.Base(w.dir)}
	err := w.take(ctx, (*turn).needWarehouse, func(t *turn) (err error) {
		if s.History, err = publish.ReadHistory(ctx, w.store); err != nil {
			return err
		}
		last, err := publish.LastVerdict(ctx, w.store)
		if err != nil {
			return err
		}
		if release == 0 && (s.History.Current == 0 || last != nil && !last.Report.OK || t.holdsUp()) {
			err = t.describeCandidate(ctx, &s, last)
		} else {
			release = cmp.Or(release, s.History.Current)
			err = t.describeRelease(ctx, &s, release)
		}
		if s.Project, s.Engine = t.project, t.engine; err == nil {
			s.Releases, err = w.history(ctx, s.History)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return release, report.Write(to, s)
}

// holdsUp reports whether a delivery stands in the way of the next release. Without a project that loads, none is known to.
func (t *turn) holdsUp() bool {
	files, err := t.readProject()
	if err != nil {
		return false
	}
	sources, err := files.Sources()
	t.ledger.Review(sources)
	return err == nil && len(reconcile.AccountFor(sources, t.ledger, t.clock()).Findings) > 0
}

func (t *turn) describeCandidate(ctx context.Context, s *report.Subject, last *reconcile.Verdict) (err error) {
	if err := t.load(ctx); err != nil {
		return err
	}
	t.ledger.Review(t.sources)
	if t.state, err = table.ReadState(ctx, t.store); err != nil {
		return err
	}
	verdict, err := reconcile.Reconcile(ctx, t.candidate(), last)
	if err == nil {
		s.Balances, s.Findings, s.Decisions = verdict.Report.Models, verdict.Report.Findings, t.ledger.Decisions
		s.Warnings, s.Notes = verdict.Report.Warnings, verdict.Report.Notes
		s.Waivers, s.Deliveries = verdict.Report.Waivers, verdict.Report.Deliveries
	}
	return err
}

func (t *turn) describeRelease(ctx context.Context, s *report.Subject, release int) (err error) {
	if s.Receipt, err = t.receipt(ctx, s.History, release); err != nil {
		return err
	}
	s.Decisions, s.Warnings, s.Notes = s.Receipt.Decisions, s.Receipt.Warnings, s.Receipt.Notes
	s.Waivers, s.Deliveries = s.Receipt.Waivers, s.Receipt.Deliveries()
	for _, m := range s.Receipt.Models {
		s.Balances = append(s.Balances, m.Balance)
	}
	_, err = t.loadReleased(ctx, s.Receipt)
	return err
}

func (w *Warehouse) history(ctx context.Context, h *publish.History) (lines []report.Release, _ error) {
	project := ""
	for number := 1; number <= h.Newest; number++ {
		release, receipt, err := w.release(ctx, h, number)
		if err != nil {
			return nil, err
		}
		lines, project = append(lines, report.Summarize(receipt, release.Readable, project)), receipt.Project
	}
	slices.Reverse(lines)
	return lines, nil
}
