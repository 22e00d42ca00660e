package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) showCommand() *cobra.Command {
	var shown window
	command := &cobra.Command{
		Use:   "show TASK",
		Short: "Show a task in full, with its history",
		Long:  "Show a task, named by its id or its code. A code is looked up in --project, else in the working directory's project.",
		Example: `  taskhelix show T03
  taskhelix show T03 --project acme/shop --json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) error {
			target, err := a.target(command.Context(), nil)
			if err != nil {
				return err
			}
			var task messages.Detail
			comments, total, err := gather(shown, func(page messages.Page) ([]messages.Comment, int, error) {
				reply, err := ask(command.Context(), a, messages.GetTasks{Target: target, Tasks: args, Comments: page})
				if err != nil {
					return nil, 0, err
				}
				task = reply.Tasks[0]
				return task.Comments, task.CommentsTotal, nil
			})
			if err != nil {
				return err
			}
			slices.SortFunc(comments, func(a, b messages.Comment) int { return a.ID - b.ID })
			task.Comments = comments
			return a.report(task, func() {
				a.printTask(task)
				a.sayIfMore(shown, len(comments), total)
			})
		},
	}
	shown.flags(command.Flags(), 20)
	command.Flag("limit").Usage = "show at most this `many` of the latest comments; 0 shows all"
	return a.withJSON(a.withProject(command))
}

func (a *app) printTask(task messages.Detail) {
	a.out.printf("%s: %s\n\n", oneLine(task.Code), oneLine(task.Title))
	a.out.table("", taskFields(task))
	if task.Description != "" {
		a.out.printf("\n%s\n", indented(task.Description))
	}
	var checklist [][]any
	for _, item := range task.Checklist {
		box := "[ ]"
		if item.Done {
			box = "[x]"
		}
		checklist = append(checklist, []any{box, item.Text})
	}
	a.section("Checklist", checklist, 0)
	a.taskSection("Depends on", messages.Some{Tasks: task.Dependencies})
	a.taskSection("Needed by", messages.Some{Tasks: task.DependedBy, Total: task.DependedByTotal})
	a.taskSection("Subtasks", messages.Some{Tasks: task.Children, Total: task.ChildrenTotal})
	if len(task.Comments) > 0 {
		a.out.printf("\nHistory:\n")
	}
	for _, comment := range task.Comments {
		move := ""
		if comment.PreviousStatus != comment.NextStatus {
			move = fmt.Sprintf("  %s -> %s", comment.PreviousStatus, comment.NextStatus)
		}
		a.out.printf("#%d  %s  %s%s\n%s\n", comment.ID, localTime(comment.CreatedAt), oneLine(comment.Agent), move, indented(comment.Text))
	}
}

func taskFields(task messages.Detail) (rows [][]any) {
	add := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" && text != "{}" {
			rows = append(rows, []any{label, text})
		}
	}
	add("Id", task.ID)
	add("Status", standing(task.Task))
	add("Waits for", task.WaitsFor)
	if c := task.Coordination; c.ActiveClaimAgent != nil {
		add("Held by", *c.ActiveClaimAgent, lease(c.ClaimExpiresAt, c.Stale))
	}
	if summary := task.Coordination.PendingHandoffSummary; summary != nil {
		add("Handoff", *summary)
	}
	if task.Parent != nil {
		add("Parent", task.Parent.Code+" "+task.Parent.Title)
	}
	add("Priority", fmt.Sprint(task.Priority))
	add("Phase", task.Phase)
	add("Assignee", task.Assignee)
	add("Role", task.Role)
	add("Tags", task.Tags...)
	add("Files", task.Files...)
	add("Issues", task.IssueRefs...)
	add("Decisions", task.DecisionRefs...)
	add("Document", task.DocPath)
	add("Commit", task.CommitID)
	add("Changed", task.ChangedFiles...)
	add("Metadata", string(task.Metadata))
	add("Created", localTime(task.CreatedAt))
	add("Updated", localTime(task.UpdatedAt))
	return rows
}
