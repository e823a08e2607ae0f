package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/kit/words"
	"github.com/tieout/tieout/land"
)

func (c *cli) decisionCommand(kind land.Ruling, short, long string) *cobra.Command {
	r := &tieout.Ruling{Kind: kind}
	cmd := c.ruling(r, &cobra.Command{
		Use:     string(kind) + " ID... --reason TEXT",
		Short:   short,
		Long:    short + ".\n" + long + "\nThe decision, its reason and who made it go into the ledger and into later receipts.",
		Example: fmt.Sprintf(`  tieout batch %s 12 20-25 --reason "see ticket 481"`, kind),
	}, func(args []string) {
		r.Batches = args
		if r.Check != "" {
			r.Kind = land.Waive
		}
	})
	cmd.Flags().StringVar(&r.Source, "source", "", "all the batches of the source with this `name`")
	if kind == land.Accept {
		cmd.Flags().StringVar(&r.Check, "waive", "", "the `name` of the control, or of the check, that the finding gives")
	}
	return cmd
}

func (c *cli) absentCommand() *cobra.Command {
	r := &tieout.Ruling{Kind: land.Absent}
	return c.ruling(r, &cobra.Command{
		Use:     "absent SOURCE DATE... --reason TEXT",
		Short:   "Record that a file which a source expects will not come",
		Example: `  tieout batch absent bank 2026-04-03 --reason "Good Friday"`,
		Args:    cobra.MinimumNArgs(2),
	}, func(args []string) { r.Source, r.Days = args[0], args[1:] })
}

// ruling makes a command put a ruling on the record, once it has been completed from the arguments.
func (c *cli) ruling(r *tieout.Ruling, cmd *cobra.Command, complete func(args []string)) *cobra.Command {
	cmd.RunE = c.on(func(ctx context.Context, w *tieout.Warehouse, args []string) error {
		complete(args)
		decided, err := w.Decide(ctx, *r)
		if err == nil {
			show(c, decided, c.printDecided)
		}
		return err
	})
	cmd.Flags().StringVar(&r.Reason, "reason", "", "why, for whoever reads the receipts (required)")
	cmd.Flags().StringVar(&r.By, "by", "", "the `name` of who decides (default: your login name)")
	return cmd
}

func (c *cli) printDecided(d tieout.Decided) {
	if len(d.Decisions) == 0 {
		c.printf("That was decided already; nothing has changed.\n")
		return
	}
	for _, decision := range d.Decisions {
		switch decision.Ruling {
		case land.Exclude, land.Include:
			c.printf("Batch %d is %sd.\n", decision.Batch, decision.Ruling)
		case land.Waive:
			c.printf("Waived %s for batch %d. Every report will say so.\n", decision.Check, decision.Batch)
		case land.Absent:
			c.printf("Source %s has no file for %s.\n", decision.Source, decision.Day)
		case land.Accept:
			for _, model := range slices.Sorted(maps.Keys(decision.Rejects)) {
				c.printf("Accepted %s of batch %d in %s. Rejects stay unpublished.\n",
					words.Count(decision.Rejects[model].Len(), "reject"), decision.Batch, model)
			}
		}
	}
	for _, b := range d.Moved {
		c.printf("Batch %d (%s) is now %s.\n", b.Number, words.Visible(b.Path), b.State)
	}
	for _, note := range d.Notes {
		c.printf("Note: %s.\n", words.Visible(note))
	}
	c.printf("Run `tieout build` to publish the change.\n")
}
