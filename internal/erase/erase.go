// Package erase takes a subject out of a warehouse. An erasure is recorded first,
// without the value, and each later step can be taken again from that record alone.
// Until it is done nothing else is published and nothing is rolled back to.
package erase

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/progress"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// Request asks for a subject's records to be erased.
type Request struct {
	Subject, Value string
	// Reason goes into every later receipt.
	Reason string
	// DryRun says what would happen, down to the verdict on the new release, and changes nothing.
	DryRun bool
}

// Result is what an erasure did, or would do. The report is on the release that it built.
type Result struct {
	reconcile.Report
	// Erasure is its number.
	Erasure int  `json:"erasure"`
	DryRun  bool `json:"dry_run,omitempty"`
	// Repeated is true when the subject had been erased before, and nothing was left to do.
	Repeated bool    `json:"repeated,omitempty"`
	Records  int64   `json:"records"`
	Batches  []Batch `json:"batches"`
	// Release is the one that readers see afterwards, or 0. Those up to Withdrawn are deleted.
	Release   int `json:"release"`
	Withdrawn int `json:"withdrawn"`
	// Unreached lists where the value may still be.
	Unreached []string `json:"unreached"`
}

// Batch is a batch that held some of the records.
type Batch struct {
	Number  int    `json:"number"`
	Source  string `json:"source"`
	Path    string `json:"path"`
	Records int64  `json:"records"`
}

// Warehouse is what an erasure works on, under the lock.
type Warehouse struct {
	Store  engine.Store
	Ledger *land.Ledger
	// Sources are the project's as it is now.
	Sources []*contracts.Source
	// Engine starts an engine that has loaded no project.
	Engine   func(context.Context) (engine.Engine, error)
	Progress progress.Reporter
}

// job is one erasure on its way.
type job struct {
	Warehouse
	Result
	erasure   *land.Erasure
	forgotten *contracts.Forgotten
	history   *publish.History
	engine    engine.Engine
	// receipt and files are those of the release to replace, if there is one.
	receipt *publish.Receipt
	files   models.Files
	// hits are the batches to rewrite, and frozen the frozen rows that stay.
	hits   []hit
	frozen models.Frozen
}

// Erase carries out a request. If the gate refuses the new release the erasure is
// complete all the same: readers have no release, and the error is a [problem.Refusal].
func (w Warehouse) Erase(ctx context.Context, r Request) (Result, error) {
	r.Subject, r.Value = strings.ToLower(strings.TrimSpace(r.Subject)), strings.TrimSpace(r.Value)
	values, err := w.spellings(r)
	if err != nil {
		return Result{}, err
	}
	var marks []contracts.Mark
	for _, value := range values {
		marks = append(marks, contracts.NewMark(w.Ledger.Season(), r.Subject, value))
	}
	forgotten := contracts.Forget(w.Ledger.Salt, marks, values...)
	if err := checkReason(r, forgotten); err != nil {
		return Result{}, err
	}
	same := func(e land.Erasure) bool { return slices.Equal(e.Marks, marks) }
	if cut := w.Ledger.Unfinished(); cut != nil && !r.DryRun {
		if same(*cut) {
			return w.run(ctx, cut, forgotten, (*job).complete)
		}
		if err := w.Finish(ctx); err != nil {
			return Result{}, err
		}
	}

	h, err := publish.ReadHistory(ctx, w.Store)
	if err != nil {
		return Result{}, err
	}
	erasure := &land.Erasure{Marks: marks, Fields: w.marked(r.Subject), Replaces: h.Current, Withdraws: h.Newest, Request: land.Request{
		Number: len(w.Ledger.Erasures) + 1, Subject: r.Subject, Reason: r.Reason, At: time.Now().UTC().Truncate(time.Second)}}
	earlier := slices.IndexFunc(w.Ledger.Erasures, func(e land.Erasure) bool { return e.Done && same(e) })
	return w.run(ctx, erasure, forgotten, func(j *job, ctx context.Context) error {
		j.DryRun = r.DryRun
		switch {
		case earlier >= 0 && len(j.hits)+len(j.Batches) == 0:
			j.Erasure, j.Repeated, j.Release, j.Withdrawn = earlier+1, true, h.Current, h.Withdrawn.Through
			if j.OK = !h.Bare(); !j.OK && !r.DryRun {
				return problem.Refusal(noRelease)
			}
			return nil
		case r.DryRun:
			return j.rehearse(ctx)
		}
		w.Ledger.Erasures = append(w.Ledger.Erasures, *erasure)
		if err := w.Ledger.Save(ctx, w.Store); err != nil {
			return err
		}
		j.erasure = w.Ledger.Unfinished()
		return j.complete(ctx)
	})
}

// Finish completes an erasure that was cut short, if there is one. A refused release is no error here.
func (w Warehouse) Finish(ctx context.Context) error {
	cut := w.Ledger.Unfinished()
	if cut == nil {
		return nil
	}
	_, err := w.run(ctx, cut, contracts.Forget(w.Ledger.Salt, cut.Marks), (*job).complete)
	if cut.Done && isRefusal(err) {
		return nil
	}
	return err
}

// marked returns the names of a subject's fields, by source.
func (w Warehouse) marked(subject string) map[string][]string {
	names := map[string][]string{}
	for _, source := range w.Sources {
		for _, f := range source.SubjectFields() {
			if f.Subject == subject {
				names[source.Name] = append(names[source.Name], f.Name)
			}
		}
	}
	return names
}

// spellings returns the value as it may be stored: plain, and as a hash if a source redacts it.
func (w Warehouse) spellings(r Request) ([]string, error) {
	var subjects []string
	redacted := false
	for _, source := range w.Sources {
		for _, f := range source.SubjectFields() {
			hashed := func(b land.Batch) bool { return b.Source == source.Name && f.Among(b.Redacted) }
			subjects = append(subjects, f.Subject)
			redacted = redacted || f.Subject == r.Subject && (f.Among(source.Redact) || slices.ContainsFunc(w.Ledger.Batches, hashed))
		}
	}
	switch {
	case r.Subject == "" || r.Value == "":
		return nil, problem.New("say whom to erase as SUBJECT=VALUE, such as customer=cus_123")
	case len(subjects) == 0:
		return nil, problem.New(fmt.Sprintf("no field says whose a record is; in each source, mark the one that does, as in `customer_id: {type: text, subject: %s}`", r.Subject))
	case !slices.Contains(subjects, r.Subject):
		return nil, problem.New(fmt.Sprintf("no field is marked `subject: %s`; %s", r.Subject, problem.Suggest(r.Subject, slices.Compact(slices.Sorted(slices.Values(subjects))))))
	case !redacted:
		return []string{r.Value}, nil
	}
	key, err := w.Ledger.Key()
	return []string{r.Value, contracts.Redacted(key, r.Value)}, err
}

const noRelease = "the erasure is complete, and readers have no release until `tieout build` makes one, or after a rollback `tieout publish --resume`"

func checkReason(r Request, forgotten *contracts.Forgotten) error {
	switch {
	case strings.TrimSpace(r.Reason) == "" && !r.DryRun:
		return problem.New("an erasure needs a reason, such as --reason \"request 2027-14\"")
	case forgotten.Within(r.Reason):
		return problem.New("the reason holds the value, and reasons are kept for ever in receipts; name the request, not the person")
	}
	return nil
}
