package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) projectsCommand() *cobra.Command {
	var status string
	var shown window
	command := &cobra.Command{
		Use:   "projects",
		Short: "List the projects, latest activity first",
		Example: `  taskhelix projects
  taskhelix projects --status stuck --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			state, err := choose("status", status, messages.States)
			if err != nil {
				return err
			}
			projects, total, err := gather(shown, func(page messages.Page) ([]messages.Summary, int, error) {
				reply, err := ask(command.Context(), a, messages.ListProjects{Page: page, State: state})
				if err != nil {
					return nil, 0, err
				}
				return reply.Projects, reply.Total, nil
			})
			if err != nil {
				return err
			}
			return a.report(object{"projects": projects, "total": total}, func() {
				if len(projects) == 0 {
					a.err.printf("No projects to show in %s. 'taskhelix import FILE' starts one.\n", a.place)
					return
				}
				var rows [][]any
				for _, p := range projects {
					done := fmt.Sprintf("%d/%d", p.Counts.Completed, p.Counts.Total())
					rows = append(rows, []any{p.ID, p.State, done, localTime(p.UpdatedAt), p.Repo, p.Name})
				}
				a.out.table("ID\tSTATUS\tDONE\tUPDATED\tREPOSITORY\tNAME", rows)
				a.sayIfMore(shown, len(projects), total)
			})
		},
	}
	command.Flags().StringVar(&status, "status", "", "only projects in this `state`")
	choices(command, "status", messages.States)
	shown.flags(command.Flags(), 50)
	return a.withJSON(command)
}
