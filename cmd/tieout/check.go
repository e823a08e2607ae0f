package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/kit/words"
)

func init() { commands = append(commands, (*cli).checkCommand) }

type checked struct {
	OK      bool `json:"ok"`
	Sources int  `json:"sources"`
	Models  int  `json:"models"`
}

func (c *cli) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		GroupID: groupBuild,
		Short:   "Find every mistake in the project, without any data",
		Args:    cobra.NoArgs,
		RunE: c.on(func(ctx context.Context, w *tieout.Warehouse, _ []string) error {
			project, err := w.Check(ctx)
			if err != nil {
				return err
			}
			show(c, checked{true, len(project.Sources), len(project.Models)}, func(r checked) {
				c.printf("No mistakes in %s and %s.\n", words.Count(r.Sources, "source"), words.Count(r.Models, "model"))
			})
			return nil
		}),
	}
}
