package main

import (
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) guideCommand() *cobra.Command {
	var request messages.ResumeProject
	command := &cobra.Command{
		Use:   "guide [PROJECT] ADVICE",
		Short: "Advise a project's agents, and resume it if it is stuck",
		Long: `Add advice to every later brief and prompt. The project's stuck signals are cleared,
and the tasks that they blocked return to pending.

` + defaultProjectHelp,
		Example: `  taskhelix guide "Use the staging database"
  taskhelix guide Checkout --task T03 "The API key is in the vault"`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: first(a.completeProject),
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx := command.Context()
			args, request.Guidance = args[:len(args)-1], args[len(args)-1]
			if len(args) == 0 && a.project == "" && !strings.Contains(request.Guidance, " ") {
				if _, err := a.resolve(ctx, request.Guidance); err == nil {
					return usagef("The advice is missing. Put it in quotes, after the project.")
				}
			}
			if request.Target, err = a.target(ctx, args); err != nil {
				return err
			}
			reply, err := ask(ctx, a, request)
			if err != nil {
				return err
			}
			return a.report(object{"project": reply.Summary, "cleared": reply.Cleared, "resumed": reply.Moved}, func() {
				a.out.printf("Guidance added to %s.\n", titled(reply.Project))
				if reply.Cleared > 0 {
					a.out.printf("Cleared %s; the project is %s.\n", plural(reply.Cleared, "stuck signal"), reply.Summary.State)
				}
				a.taskSection("Pending again", reply.Moved)
			})
		},
	}
	command.Flags().StringVar(&request.Task, "task", "", "clear only the signals of this `task`")
	return a.withJSON(a.withProject(command))
}
