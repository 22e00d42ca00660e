package main

import (
	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) statusCommand() *cobra.Command {
	return a.withJSON(a.withProject(&cobra.Command{
		Use:   "status [PROJECT]",
		Short: "Show a project's progress, who holds what, and what needs you",
		Long:  "Show a project at a glance.\n\n" + defaultProjectHelp,
		Example: `  taskhelix status
  taskhelix status acme/shop --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: first(a.completeProject),
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) error {
			target, err := a.target(command.Context(), args)
			if err != nil {
				return err
			}
			s, err := ask(command.Context(), a, messages.GetStatus{Target: target})
			if err != nil {
				return err
			}
			return a.report(object{
				"project": s.Summary, "order": s.Order, "claims": list(s.Claims), "ready": s.Ready,
				"stranded": s.Stranded, "threads": list(s.Threads), "signals": list(s.Signals),
			}, func() { a.printStatus(s) })
		},
	}))
}

func (a *app) printStatus(s *messages.ProjectStatus) {
	counts := s.Summary.Counts
	a.out.printf("%s: %s\nProgress: %d/%d tasks%s\n", titled(s.Project), s.Summary.State, counts.Completed, counts.Total(), byStatus(counts))
	var signals, claims, threads [][]any
	for _, signal := range s.Signals {
		signals = append(signals, []any{signal.TaskCode, signal.Agent, signal.Reason})
	}
	for _, claim := range s.Claims {
		claims = append(claims, []any{claim.TaskCode, claim.Agent, lease(claim.ExpiresAt, claim.Stale), claim.Title})
	}
	for _, thread := range s.Threads {
		threads = append(threads, []any{thread.ID, thread.Agent, thread.Intent})
	}
	a.section("Stuck; 'taskhelix guide' resumes", signals, s.Summary.Signals)
	a.section("In progress", claims, counts.InProgress)
	a.taskSection("Ready", s.Ready)
	a.taskSection("Waiting on a failed or canceled task", s.Stranded)
	a.section("Recent threads", threads, len(threads))
}

// section prints the first rows of a list under a title, unless it is empty.
func (a *app) section(title string, rows [][]any, total int) {
	if len(rows) == 0 {
		return
	}
	a.out.printf("\n%s:\n", title)
	a.out.table("", rows)
	if total > len(rows) {
		a.out.printf("and %d more\n", total-len(rows))
	}
}

func (a *app) taskSection(title string, some messages.Some) {
	var rows [][]any
	for _, task := range some.Tasks {
		rows = append(rows, []any{task.Code, task.Status, task.Title})
	}
	a.section(title, rows, some.Total)
}
