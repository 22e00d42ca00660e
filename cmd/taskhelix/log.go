package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) logCommand() *cobra.Command {
	var (
		request          messages.ListLog
		follow, activity bool
		limit            uint
	)
	command := &cobra.Command{
		Use:   "log [PROJECT]",
		Short: "Show a project's log, or follow it",
		Long: `Show a project's latest log entries, oldest first. With --json, each is one line of JSON.
--activity shows the agents' calls instead, in every project unless one is named. Only a running server remembers those.

` + defaultProjectHelp,
		Example: `  taskhelix log --follow
  taskhelix log acme/shop --task T03
  taskhelix log --activity --follow`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: first(a.completeProject),
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx := command.Context()
			if activity && (request.Task != "" || request.Guidance) {
				return usagef("--task and --guidance choose among log entries, so they do not go with --activity.")
			}
			if follow {
				err = a.linger(ctx)
			}
			if err == nil {
				request.Target, err = a.target(ctx, args)
			}
			if err == nil && activity {
				err = a.printActivity(ctx, request.Target, limit, follow)
			} else if err == nil {
				err = a.printLog(ctx, request, limit, follow)
			}
			if follow {
				return unlessStopped(ctx, err)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&follow, "follow", "f", false, "keep printing what is new, until Ctrl-C")
	flags.UintVarP(&limit, "limit", "n", 20, "start with at most this `many`; 0 shows all")
	flags.StringVar(&request.Task, "task", "", "only the entries of this `task`")
	flags.BoolVar(&request.Guidance, "guidance", false, "only guidance")
	flags.BoolVar(&activity, "activity", false, "show calls, not log entries")
	return a.withJSON(a.withProject(command))
}

func (a *app) printLog(ctx context.Context, request messages.ListLog, limit uint, follow bool) error {
	var project messages.ProjectRef
	last := 0
	printNew := func() error {
		entries, _, err := gather(window{limit: limit}, func(page messages.Page) ([]messages.Entry, int, error) {
			request.Page = page
			reply, err := ask(ctx, a, request)
			if err != nil {
				return nil, 0, err
			}
			// The working directory may come to mean another project. A backlog has no id before its first write.
			if project, request.Project = reply.Project, reply.Project.ID; project.Backlog {
				request.Project = project.Repo
			}
			if old := slices.IndexFunc(reply.Entries, func(e messages.Entry) bool { return e.Number <= last }); old >= 0 {
				return reply.Entries[:old], 0, nil
			}
			return reply.Entries, reply.Total, nil
		})
		if err != nil {
			return err
		}
		// An entry that arrives between two pages makes them overlap.
		slices.SortFunc(entries, func(a, b messages.Entry) int { return a.Number - b.Number })
		for _, e := range slices.Compact(entries) {
			last = e.Number
			a.printLine(e, e.CreatedAt, e.Kind, e.Agent, e.TaskCode, e.Message)
		}
		limit = 0
		return a.out.failure
	}
	if err := printNew(); err != nil || !follow {
		return err
	}
	return a.watch(ctx, messages.Watch{Project: project.ID, Limit: 1}, true, func(*messages.Feed) error { return printNew() })
}

func (a *app) printActivity(ctx context.Context, target messages.Target, limit uint, follow bool) error {
	watch := messages.Watch{Limit: int(min(cmp.Or(limit, allActivity), allActivity))}
	if target.Project != "" {
		status, err := ask(ctx, a, messages.GetStatus{Target: target})
		if err != nil {
			return err
		}
		watch.Project = status.Project.ID
	}
	return a.watch(ctx, watch, follow, func(feed *messages.Feed) error {
		for _, c := range feed.Activity {
			a.printLine(object{
				"at": c.At, "action": c.Action, "agent": c.Agent, "key": c.Key, "project_id": c.Project,
				"project": c.Name, "subject": c.Subject, "task_code": c.Code, "outcome": c.Outcome, "microseconds": c.Micros,
			}, c.At, c.Action, c.Agent, c.Name, cmp.Or(c.Code, c.Subject), c.Outcome)
		}
		return a.out.failure
	})
}

// allActivity is more than an engine remembers.
const allActivity = 100_000

// watch calls seen with the feed as it stands, and then with each change to it.
func (a *app) watch(ctx context.Context, watch messages.Watch, follow bool, seen func(*messages.Feed) error) error {
	for {
		feed, err := ask(ctx, a, watch)
		if err == nil {
			err = seen(feed)
		}
		if err != nil || !follow {
			return err
		}
		watch.Cursor, watch.Limit, watch.WaitSeconds = feed.Cursor, allActivity, messages.MaxWaitSeconds
	}
}

// printLine prints one record of a stream, whose columns cannot be aligned in advance.
func (a *app) printLine(record any, at messages.Time, cells ...string) {
	if a.json {
		_ = a.out.json(record, "") // kept in a.out.failure
		return
	}
	cells = slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
	a.out.printf("%s  %s\n", localTime(at), strings.TrimSpace(indented(strings.Join(cells, "  "))))
}
