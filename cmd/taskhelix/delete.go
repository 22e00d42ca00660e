package main

import (
	"bufio"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) deleteCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "delete PROJECT",
		Short: "Delete a project and all its history, for good",
		Long:  "Delete a project, after asking. 'taskhelix export PROJECT --format json' keeps a copy.\n\n" + projectHelp,
		Example: `  taskhelix delete Checkout
  taskhelix delete acme/shop --yes`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: first(a.completeProject),
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			target, err := a.target(ctx, args)
			if err != nil {
				return err
			}
			status, err := ask(ctx, a, messages.GetStatus{Target: target})
			if err != nil {
				return err
			}
			counts := status.Summary.Counts
			what := titled(status.Project) + " and its " + plural(counts.Total()+counts.Canceled, "task")
			if !yes {
				a.err.printf("Delete %s for good? [y/N] ", what)
				answer, _ := interruptible(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
				if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
					return errors.New("Nothing was deleted. Answer yes, or pass --yes.")
				}
			}
			deletion := messages.DeleteProject{Target: messages.Target{Project: status.Project.ID}, CreatedAt: status.Summary.CreatedAt}
			if _, err := ask(ctx, a, deletion); err != nil {
				return err
			}
			return a.report(object{"deleted": status.Summary}, func() { a.out.printf("Deleted %s.\n", what) })
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return a.withJSON(command)
}
