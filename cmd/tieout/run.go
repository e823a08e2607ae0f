package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/kit/printer"
	"github.com/tieout/tieout/models"
)

func init() { commands = append(commands, (*cli).runCommand) }

type ran struct {
	OK    bool          `json:"ok"`
	Steps []models.Step `json:"steps"`
}

func (c *cli) runCommand() *cobra.Command {
	var s models.Selection
	cmd := &cobra.Command{
		Use:     "run [MODEL...]",
		GroupID: groupBuild,
		Short:   "Build the models that are out of date; readers see nothing yet",
		Long: `Build the models that are out of date, and say what was done to each and why.
What the chosen models depend on is built first. Readers see nothing until "publish".`,
		Example: "  tieout run\n  tieout run --layer validated\n  tieout run --full published.revenue",
		RunE: c.on(func(ctx context.Context, w *tieout.Warehouse, args []string) error {
			s.Models = args
			steps, err := w.Run(ctx, s)
			if err == nil {
				show(c, ran{true, steps}, func(ran) { c.printSteps(steps) })
			}
			return err
		}),
	}
	cmd.Flags().StringVar((*string)(&s.Layer), "layer", "", "build one `layer`: validated or published")
	cmd.Flags().BoolVar(&s.Full, "full", false, "rebuild from raw, even what is up to date")
	return cmd
}

func (c *cli) printSteps(steps []models.Step) {
	var grid printer.Grid
	for _, step := range steps {
		grid.Add(string(step.Action), step.Model, step.Why)
	}
	c.printf("%s", &grid)
}
