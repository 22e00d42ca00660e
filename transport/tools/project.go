package tools

import (
	"strconv"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

var projectStatus = &Tool{
	Name:        "project_status",
	Description: "A project at a glance: progress, who holds what, ready and stranded tasks, recent threads, stuck signals.",
	manual:      "`Progress: 3/8 tasks` counts the completed tasks, out of all but the canceled. JSON: `{status, progress, counts, order, claims, ready, stranded, threads, signals}`.",
	params:      []param{projectID},
	handle: func(c *call) error {
		status, err := ask(c, messages.GetStatus{Target: c.target()})
		if err != nil {
			return err
		}
		c.rest = "task-read, claim-manage and project_logs show each part in full."
		if c.json {
			c.putStatus(status)
		} else {
			c.status(status)
		}
		return nil
	},
}

func (r *reply) putStatus(s *messages.ProjectStatus) {
	r.put("status", s.Summary.State)
	r.putProgress(s.Summary.Counts)
	r.put("order", s.Order)
	r.put("pending_handoffs", s.Summary.Handoffs)
	r.put("claims", orEmpty(s.Claims))
	r.putSome("ready", s.Ready)
	r.putSome("stranded", s.Stranded)
	r.put("threads", orEmpty(s.Threads))
	r.put("signals", orEmpty(s.Signals))
}

func (r *reply) status(s *messages.ProjectStatus) {
	counts := s.Summary.Counts
	r.line("Status: ", string(s.Summary.State))
	r.progress(counts)
	separator := "Counts: "
	for _, status := range messages.Statuses {
		if n := *counts.Of(status); n > 0 {
			r.add(separator, strconv.Itoa(n), " ", string(status))
			separator = ", "
		}
	}
	if separator == ", " {
		r.line()
	}
	r.body()
	if len(s.Signals) > 0 {
		r.line("Stuck signals (", strconv.Itoa(s.Summary.Signals), "; project_stuck with resume: true clears them):")
		for _, signal := range s.Signals {
			r.add("- ", signal.Agent)
			r.optional(" on ", signal.TaskID, "")
			r.line(" at ", signal.CreatedAt.String(), ": ", signal.Reason)
		}
	}
	if len(s.Claims) > 0 {
		r.line("Held:")
		for i := range s.Claims {
			r.held(&s.Claims[i])
		}
		r.more(counts.InProgress - len(s.Claims))
	}
	r.some("Ready, best first", s.Ready)
	r.some("Waiting on a failed or canceled task", s.Stranded)
	if s.Summary.Handoffs > 0 {
		r.line("Pending handoffs: ", strconv.Itoa(s.Summary.Handoffs), "; handoff-read lists them.")
	}
	if len(s.Threads) > 0 {
		r.line("Recent threads:")
		for _, thread := range s.Threads {
			state := "open"
			if thread.Done {
				state = "done"
			}
			r.line("- ", thread.ID, " (", thread.Agent, ", ", state, "): ", clip.Marked(thread.Intent, 200))
		}
	}
	if s.Summary.State != messages.Merged && !s.Summary.Backlog && counts.Open()+counts.Failed == 0 {
		r.line("Next: project_merge closes the project.")
	}
}

var projectList = &Tool{
	Name:        "project_list",
	Description: "List projects, latest activity first.",
	manual:      "Shows every project that the caller may see. JSON: `{projects, total, offset}`.",
	params:      []param{{name: "status", kind: aWord, enum: asStrings(messages.States), doc: "Only projects in this state."}, limit, offset},
	handle: func(c *call) error {
		list, err := ask(c, messages.ListProjects{Page: c.page(), State: messages.State(anyIfAll(c.text("status")))})
		if err != nil {
			return err
		}
		if c.json {
			c.putPage("projects", list.Paging, len(list.Projects), func(i int) any { return &list.Projects[i] })
			return nil
		}
		c.paged("Projects", list.Paging, len(list.Projects), func(i int) {
			p := &list.Projects[i]
			c.add("[", string(p.State), "] ")
			c.project(p.Ref())
			c.line(": ", strconv.Itoa(p.Counts.Completed), "/", strconv.Itoa(p.Counts.Total()), " tasks, last active ", p.UpdatedAt.String())
		})
		return nil
	},
}

func anyIfAll(filter string) string {
	if filter == "all" {
		return ""
	}
	return filter
}

var projectMerge = &Tool{
	Name:        "project_merge",
	Description: "Close a project once no task is open.",
	Effect:      Adds,
	manual:      "Is `not_ready`, naming them, while any task is open, or failed without `allow_failed`. It does not touch git. JSON: `{status, progress, counts}`.",
	params:      []param{projectID, {name: "allow_failed", kind: aFlag, doc: "Merge even though some tasks failed."}},
	handle: func(c *call) error {
		standing, err := ask(c, messages.MergeProject{Target: c.target(), AllowFailed: c.flag("allow_failed")})
		if err != nil {
			return err
		}
		counts := standing.Summary.Counts
		if c.json {
			c.put("status", standing.Summary.State)
			c.putProgress(counts)
		} else {
			c.line("Project merged successfully. ", strconv.Itoa(counts.Completed), " tasks completed, ", strconv.Itoa(counts.Failed), " tasks failed.")
		}
		return nil
	},
}

var projectStuck = &Tool{
	Name:        "project_stuck",
	Description: "Signal that you need a person; with task_id, also block that task. resume: true clears the signals, unblocks their tasks and keeps reason as guidance.",
	Effect:      Adds,
	manual:      "A signal stops no other work and fails no task. JSON: `{status, stuck_signals, cleared, tasks}`, where `tasks` were blocked or unblocked.",
	params: []param{
		projectID,
		{name: "reason", required: true, doc: "What stands in the way; with `resume`, how to go on."},
		{name: "task_id", doc: "The task to block; with `resume`, the only one to unblock."},
		{name: "resume", kind: aFlag, doc: "Clear signals instead of raising one."},
		claim,
	},
	handle: func(c *call) error {
		resume := c.flag("resume")
		var request messages.Expecting[messages.Standing]
		if resume {
			request = messages.ResumeProject{Target: c.target(), Guidance: c.text("reason"), Task: c.text("task_id")}
		} else {
			request = messages.RaiseSignal{Target: c.target(), Reason: c.text("reason"), Task: c.text("task_id"), Claim: c.text("claim")}
		}
		standing, err := ask(c, request)
		if err != nil {
			return err
		}
		switch summary := &standing.Summary; {
		case c.json:
			c.put("status", summary.State)
			c.put("stuck_signals", summary.Signals)
			c.put("cleared", standing.Cleared)
			c.putSome("tasks", standing.Moved)
		case resume:
			c.line("Resumed: ", count(standing.Cleared, "stuck signal"), " cleared, ", strconv.Itoa(summary.Signals), " left. The project is ", string(summary.State), ".")
			c.some("Back to pending", standing.Moved)
		default:
			c.line("Stuck signal raised. Tell the user what you need; other tasks can go on. To clear it, call project_stuck with resume: true.")
			c.some("Blocked", standing.Moved)
		}
		return nil
	},
}
