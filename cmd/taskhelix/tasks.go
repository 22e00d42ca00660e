package main

import (
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) tasksCommand() *cobra.Command {
	var (
		request  messages.ListTasks
		statuses string
		ready    bool
		shown    window
	)
	command := &cobra.Command{
		Use:   "tasks [PROJECT]",
		Short: "List or search a project's tasks",
		Long:  "List a project's open tasks by priority, then plan order; or search them, best match first.\n\n" + defaultProjectHelp,
		Example: `  taskhelix tasks --ready
  taskhelix tasks acme/shop --status failed,blocked
  taskhelix tasks --search "login expires too early"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: first(a.completeProject),
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if request.Statuses, err = parseStatuses(statuses); err != nil {
				return err
			}
			if command.Flags().Changed("ready") {
				request.Ready = &ready
			}
			if request.Target, err = a.target(command.Context(), args); err != nil {
				return err
			}
			var last *messages.TaskList
			tasks, total, err := gather(shown, func(page messages.Page) (_ []messages.Task, _ int, err error) {
				request.Page = page
				if last, err = ask(command.Context(), a, request); err != nil {
					return nil, 0, err
				}
				return last.Tasks, last.Total, nil
			})
			if err != nil {
				return err
			}
			if last.KeywordOnly != "" {
				a.err.printf("Searched by keyword only: %s\n", last.KeywordOnly)
			}
			return a.report(object{"project": last.Project, "tasks": tasks, "total": total, "offset": shown.offset}, func() {
				a.printTasks(last.Project, tasks)
				a.sayIfMore(shown, len(tasks), total)
			})
		},
	}
	flags := command.Flags()
	flags.StringVarP(&request.Query, "search", "q", "", "search for these `words`")
	flags.StringVar(&request.Issue, "issue", "", "only tasks linked to this issue `number`")
	flags.StringVar(&statuses, "status", "", "only these `statuses`, separated by commas")
	flags.StringVar(&request.Phase, "phase", "", "only tasks of this `phase`")
	flags.IntVar(&request.Priority, "priority", 0, "only tasks of this `priority`, 1 (highest) to 5")
	flags.StringSliceVar(&request.Tags, "tag", nil, "only tasks with all these `tags`")
	flags.StringVar(&request.Parent, "parent", "", "only the subtasks of this `task`")
	flags.BoolVar(&ready, "ready", false, "only tasks that an agent could pick now")
	choices(command, "status", append([]messages.Status{"all"}, messages.Statuses...))
	shown.flags(flags, 50)
	return a.withJSON(a.withProject(command))
}

func parseStatuses(given string) (statuses []messages.Status, _ error) {
	for _, word := range commaSeparated(given) {
		if strings.EqualFold(word, "all") {
			return messages.Statuses, nil
		}
		status, err := choose("status", word, messages.Statuses)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func (a *app) printTasks(project messages.ProjectRef, tasks []messages.Task) {
	if len(tasks) == 0 {
		a.err.printf("No tasks to show in %s.\n", titled(project))
		return
	}
	var rows [][]any
	for _, task := range tasks {
		holder := task.Assignee
		if task.Status == messages.InProgress {
			holder = task.Agent
		}
		rows = append(rows, []any{task.Code, standing(task), task.Priority, holder, task.Title})
	}
	a.out.table("CODE\tSTATUS\tPRIORITY\tAGENT\tTITLE", rows)
}
