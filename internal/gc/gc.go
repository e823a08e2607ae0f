// Package gc gives disk space back. It drops raw bytes only once their rows are
// frozen, and otherwise deletes nothing that a build or a kept release needs.
package gc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// Options adjust a collection.
type Options struct {
	DryRun bool
	// Keep is how many releases keep their tables.
	Keep int
	Now  time.Time
}

// Result is what a collection did, or would do.
type Result struct {
	DryRun bool `json:"dry_run,omitempty"`
	// Expired are the batches whose bytes retention dropped, and Bytes is the room that those took.
	Expired []int `json:"expired"`
	Bytes   int64 `json:"bytes"`
	// Redacted are the batches that had landed before a field was redacted.
	Redacted []int `json:"redacted"`
	// Kept are the batches that were due and had to be left as they are.
	Kept []Kept `json:"kept"`
	// Releases lost their tables.
	Releases []int `json:"releases"`
	// Leftovers are files that nothing refers to.
	Leftovers []string `json:"leftovers"`
}

// Kept is a batch that was left, and why.
type Kept struct {
	Batch int    `json:"batch"`
	Why   string `json:"why"`
}

// collection is one call of [Collect].
type collection struct {
	reconcile.Candidate
	Options
	Result  Result
	store   engine.Store
	history *publish.History
}

// Collect applies retention and redaction to what is stored, and drops old releases and leftovers.
func Collect(ctx context.Context, store engine.Store, candidate reconcile.Candidate, o Options) (_ Result, err error) {
	c := &collection{Candidate: candidate, Options: o, store: store,
		Result: Result{DryRun: o.DryRun, Expired: []int{}, Redacted: []int{}, Kept: []Kept{}, Releases: []int{}, Leftovers: []string{}}}
	if c.history, err = publish.ReadHistory(ctx, store); err != nil {
		return c.Result, err
	}
	for _, step := range []func(context.Context) error{c.dropLeftovers, c.dropReleases, c.expire, c.redact} {
		if err := step(ctx); err != nil {
			return c.Result, err
		}
	}
	if o.DryRun {
		return c.Result, nil
	}
	return c.Result, c.State.Sweep(ctx, store, c.Engine)
}

func (c *collection) dropLeftovers(ctx context.Context) error {
	raw, err1 := c.Ledger.Leftovers(ctx, c.store)
	unswapped, err2 := c.store.List(ctx, c.history.Unswapped())
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if c.Result.Leftovers = append(c.Result.Leftovers, raw...); len(unswapped) > 0 {
		c.Result.Leftovers = append(c.Result.Leftovers, c.history.Unswapped())
	}
	if c.DryRun {
		return nil
	}
	return c.Ledger.Discard(ctx, c.store, c.Result.Leftovers)
}

func (c *collection) dropReleases(ctx context.Context) error {
	for _, number := range c.history.Old(c.Keep) {
		held, err := c.store.Holds(ctx, number)
		if err != nil {
			return err
		}
		if held {
			c.Result.Releases = append(c.Result.Releases, number)
		}
	}
	if c.DryRun {
		return nil
	}
	return c.history.Prune(ctx, c.store, c.Keep)
}

func (c *collection) redact(ctx context.Context) error {
	var batches []land.Batch
	for _, b := range c.Ledger.Batches {
		source := c.source(b)
		if source == nil || b.Gone() || len(b.Plain(source)) == 0 || slices.Contains(c.Result.Expired, b.Number) {
			continue
		}
		if !c.DryRun {
			redacted, err := c.Ledger.Redact(ctx, c.store, b, source)
			if refusal, refused := errors.AsType[problem.Refusal](err); refused {
				c.keep(b, "it cannot be redacted: "+refusal.Error())
				continue
			}
			if err != nil {
				return fmt.Errorf("redact batch %d: %w", b.Number, err)
			}
			batches = append(batches, redacted)
		}
		c.Result.Redacted = append(c.Result.Redacted, b.Number)
	}
	if len(batches) == 0 {
		return nil
	}
	return c.Ledger.Amend(ctx, c.store, batches)
}

func (c *collection) source(b land.Batch) *contracts.Source {
	if i := slices.IndexFunc(c.Project.Sources, func(s *contracts.Source) bool { return s.Name == b.Source }); i >= 0 {
		return c.Project.Sources[i]
	}
	return nil
}

func (c *collection) keep(b land.Batch, why string) {
	c.Result.Kept = append(c.Result.Kept, Kept{b.Number, why})
}
