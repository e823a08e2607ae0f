package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tieout/tieout"
)

func init() { commands = append(commands, (*cli).initCommand) }

func (c *cli) initCommand() *cobra.Command {
	var from []string
	cmd := &cobra.Command{
		Use:     "init [--from FILE...]",
		GroupID: groupBuild,
		Short:   "Write a working sample project, or draft one from real files",
		Example: "  tieout init -C demo\n  tieout init --from exports/*.csv",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && len(from) == 0 {
				return errors.New("name data files after --from, and the project's folder after -C")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			c.started = true
			from = append(from, args...)
			for i, arg := range from {
				from[i] = c.path(arg)
			}
			files, err := tieout.Init(c.dir, from...)
			if err != nil {
				return err
			}
			show(c, map[string][]string{"files": files}, func(map[string][]string) {
				next := "tieout build"
				if c.dir != "." {
					next += " -C " + c.dir
				}
				if c.printf("wrote %s\n\n", strings.Join(files, "\nwrote ")); len(from) > 0 {
					c.printf("Each guess is marked in a comment; read them before you rely on the figures.\n")
				}
				c.printf("Next: %s\n", next)
			})
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&from, "from", nil, "draft contracts and models from this `file`, and any named after it")
	return cmd
}
