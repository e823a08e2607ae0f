package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/printer"
	"github.com/tieout/tieout/land"
)

func init() { commands = append(commands, (*cli).batchCommand) }

func (c *cli) batchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "batch",
		GroupID: groupEvidence,
		Short:   "List landed batches, get one's bytes back, or exclude, include or accept one",
		Long:    "A batch is named by its number, or by eight or more digits of its SHA-256.",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "list",
		Short: "List what has landed",
		Args:  cobra.NoArgs,
		RunE: c.on(func(ctx context.Context, w *tieout.Warehouse, _ []string) error {
			batches, err := w.Batches(ctx)
			if err == nil {
				show(c, batches, c.printBatches)
			}
			return err
		}),
	}, &cobra.Command{
		Use:   "cat ID",
		Short: "Write a batch's bytes as they were delivered",
		Args:  cobra.ExactArgs(1),
		RunE: c.on(func(ctx context.Context, w *tieout.Warehouse, args []string) error {
			return w.Cat(ctx, args[0], c.stdout)
		}),
	},
		c.decisionCommand(land.Exclude, "Take a batch out of every table, and keep its bytes",
			"A batch that it had replaced counts again. Readers see the change after the next build."),
		c.decisionCommand(land.Include, "Bring an excluded batch back",
			"It takes its old place in landing order. Readers see the change after the next build."),
		c.decisionCommand(land.Accept, "Stop the rejects that a batch has now from refusing the release",
			"They stay unpublished and in every balance. A record of the batch that is rejected later is not covered."),
	)
	return cmd
}

func (c *cli) printBatches(batches []tieout.Batch) {
	if len(batches) == 0 {
		c.printf("Nothing has landed.\n")
		return
	}
	grid := printer.Grid{
		Header:  []string{"batch", "source", "state", "records", "size", "sha256", "landed", "path"},
		Figures: []bool{true, false, false, true, true},
	}
	for _, b := range batches {
		grid.Add(fmt.Sprint(b.Number), b.Source, string(b.State), fmt.Sprint(b.Records), humanize.IBytes(uint64(b.Size)),
			b.SHA256[:12], instant(b.LandedAt), b.Path)
	}
	c.printf("%s", &grid)
}
