package main

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/words"
)

func init() { commands = append(commands, (*cli).gcCommand) }

func (c *cli) gcCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "gc",
		GroupID: groupKeep,
		Short:   "Apply retention, and drop old releases and leftovers",
		Long: `Drop the raw bytes of batches that are past their source's retention, once their
validated rows are frozen. Redact batches that landed before a field was redacted.
Delete the tables of releases beyond keep_releases, and what killed commands left.`,
		Args: cobra.NoArgs,
		RunE: c.on(func(ctx context.Context, w *tieout.Warehouse, _ []string) error {
			result, err := w.Collect(ctx, dryRun)
			if err == nil {
				show(c, result, c.printCollected)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would go, and change nothing")
	return cmd
}

func (c *cli) printCollected(r tieout.Collected) {
	dropped, redacted := "Dropped", "Redacted"
	if r.DryRun {
		dropped, redacted = "Would drop", "Would redact"
	}
	if len(r.Expired) > 0 {
		c.printf("%s the raw bytes of %s past retention (%s); validated rows stay, frozen.\n",
			dropped, words.Count(len(r.Expired), "batch"), humanize.IBytes(uint64(r.Bytes)))
	}
	if len(r.Redacted) > 0 {
		c.printf("%s %s that landed before `redact`; tables keep the plain values until the next build.\n", redacted, words.Count(len(r.Redacted), "batch"))
	}
	if len(r.Releases) > 0 {
		c.printf("%s the tables of %s; receipts stay.\n", dropped, words.Count(len(r.Releases), "old release"))
	}
	if len(r.Leftovers) > 0 {
		c.printf("%s %s.\n", dropped, words.Count(len(r.Leftovers), "leftover"))
	}
	for _, kept := range r.Kept {
		c.printf("Batch %d is due and stays as it is: %s.\n", kept.Batch, words.Visible(kept.Why))
	}
	if !c.stdout.used {
		c.printf("Nothing to drop.\n")
	}
}
