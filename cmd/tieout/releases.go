package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/kit/printer"
)

func init() { commands = append(commands, (*cli).releasesCommand) }

func (c *cli) releasesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "releases",
		GroupID: groupRead,
		Short:   "List the releases",
		Args:    cobra.NoArgs,
		RunE: c.on(func(ctx context.Context, w *tieout.Warehouse, _ []string) error {
			releases, err := w.Releases(ctx)
			if err != nil {
				return err
			}
			show(c, releases, c.printReleases)
			return nil
		}),
	}
}

func (c *cli) printReleases(releases []tieout.Release) {
	if len(releases) == 0 {
		c.printf("Nothing has been published.\n")
		return
	}
	grid := printer.Grid{Header: []string{"release", "published", "batches", "tables", "rows"}, Figures: []bool{true, false, true, true, true}}
	for _, r := range releases {
		var rows int64
		for _, table := range r.Tables {
			rows += table.Rows
		}
		remark := ""
		switch {
		case r.Current:
			remark = "current"
		case r.Withdrawn:
			remark = "withdrawn"
		case !r.Readable:
			remark = "receipt only"
		}
		grid.Add(fmt.Sprint(r.Number), instant(r.PublishedAt), fmt.Sprint(r.Batches), fmt.Sprint(len(r.Tables)), fmt.Sprint(rows), remark)
	}
	c.printf("%s", &grid)
}
