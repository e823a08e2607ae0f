package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/land"
)

func (c *cli) decisionCommand(ruling land.Ruling, short, long string) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     string(ruling) + " ID --reason TEXT",
		Short:   short,
		Long:    short + ".\n" + long + "\nThe decision and its reason go into the ledger and into later receipts.",
		Example: fmt.Sprintf(`  tieout batch %s 12 --reason "see ticket 481"`, ruling),
		Args:    cobra.ExactArgs(1),
		RunE: c.on(func(ctx context.Context, w *tieout.Warehouse, args []string) error {
			decided, err := w.Decide(ctx, ruling, args[0], reason)
			if err == nil {
				show(c, decided, c.printDecided)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for whoever reads the receipts (required)")
	return cmd
}

func (c *cli) printDecided(d tieout.Decided) {
	if len(d.Decisions) == 0 {
		c.printf("That was decided already; nothing has changed.\n")
		return
	}
	for _, decision := range d.Decisions {
		if decision.Ruling != land.Accept {
			c.printf("Batch %d is %sd.\n", decision.Batch, decision.Ruling)
		}
		for _, model := range slices.Sorted(maps.Keys(decision.Rejects)) {
			c.printf("Accepted %s of batch %d in %s. Rejects stay unpublished.\n",
				words.Count(decision.Rejects[model].Len(), "reject"), decision.Batch, model)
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
