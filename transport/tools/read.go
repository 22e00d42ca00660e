package tools

import (
	"slices"
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

var taskRead = &Tool{
	Name:        "task-read",
	Description: "Search tasks (query or issue_ref), show them with their comments (id, code, ids or codes), or else list the open ones.",
	manual: "Search covers title, description, code, tags and comments, and leaves out canceled tasks unless `status` asks for them. Lists go by priority, then plan order. " +
		"In a detail, `limit` and `offset` page the comments, from the newest. " +
		"JSON: `{tasks, total, offset}`; for a detail, the task with `comments`, `children`, `depended_by` and `coordination`, or `{tasks}` for several.",
	params: slices.Concat(
		[]param{
			{name: "query", hint: "Words; may hold status:, phase:, priority:, tag:, agent:"},
			{name: "issue_ref", doc: "Finds the tasks that link to or mention an issue: `#544` or `544`."},
		},
		taskNames,
		[]param{
			{name: "status", kind: someWords, hint: `Comma-separated, or "all"`, doc: "Statuses separated by commas, or `open`, or `all`."},
			{name: "phase", doc: "Only tasks of this phase."},
			{name: "priority", kind: aNumber, span: priority.span, doc: "Only tasks of this priority."},
			{name: "tags", kind: aList, doc: "Only tasks that have all these tags."},
			{name: "parent_id", doc: "Only the subtasks of this task."},
			{name: "ready", kind: aFlag, doc: "Only tasks that are ready, or only those that are not."},
			limit, offset,
			{name: "field", hint: "Read one long field of a task", doc: "Shows one field of one task, whole: `description`, `metadata`, `comments.0.comment`. JSON: `{id, field, value}`."},
			{name: "from", kind: aNumber, doc: "The byte of `field` to read on from."},
		},
	),
	handle: func(c *call) error {
		if !c.has("query") && !c.has("issue_ref") {
			if tasks, several := c.namedTasks(); len(tasks) > 0 {
				return c.showTasks(tasks, several)
			}
		}
		return c.listTasks()
	},
}

func (c *call) filter() messages.Filter {
	filter := messages.Filter{Phase: c.text("phase"), Priority: c.number("priority"), Tags: c.list("tags"), Parent: c.text("parent_id")}
	for _, status := range c.list("status") {
		if status != "all" && status != "open" {
			filter.Statuses = append(filter.Statuses, messages.Status(status))
			continue
		}
		for _, each := range messages.Statuses {
			if status == "all" || each.Open() {
				filter.Statuses = append(filter.Statuses, each)
			}
		}
	}
	if c.has("ready") {
		filter.Ready = new(c.flag("ready"))
	}
	return filter
}

// A row leaves out a task's long fields, so that a full page fits in a reply.
type row struct {
	ID        string          `json:"id"`
	Code      string          `json:"task_code"`
	Title     string          `json:"title"`
	Status    messages.Status `json:"status"`
	Priority  int             `json:"priority"`
	Phase     string          `json:"phase"`
	ParentID  *string         `json:"parent_id"`
	DependsOn []string        `json:"depends_on"`
	Ready     bool            `json:"ready"`
	Stale     bool            `json:"stale,omitempty"`
	Agent     string          `json:"agent"`
	Assignee  string          `json:"assignee"`
	Tags      []string        `json:"tags"`
	IssueRefs []string        `json:"issue_refs"`
	UpdatedAt messages.Time   `json:"updated_at"`
}

func (c *call) listTasks() error {
	list, err := ask(c, messages.ListTasks{Target: c.target(), Filter: c.filter(), Page: c.page(), Query: c.text("query"), Issue: c.text("issue_ref")})
	if err != nil {
		return err
	}
	c.noteKeywordOnly(list.KeywordOnly)
	c.rest = "task-read with an id shows a task."
	if c.json {
		c.putPage("tasks", list.Paging, len(list.Tasks), func(i int) any {
			t := &list.Tasks[i]
			return &row{t.ID, t.Code, t.Title, t.Status, t.Priority, t.Phase, t.ParentID, t.DependsOn, t.Ready, t.Stale, t.Agent, t.Assignee, t.Tags, t.IssueRefs, t.UpdatedAt}
		})
		if len(list.OpenProjects) > 0 {
			c.put("open_projects", list.OpenProjects)
		}
		return nil
	}
	label := "Open tasks"
	if c.has("query") || c.has("issue_ref") || c.has("status") {
		label = "Tasks found"
	}
	c.paged(label, list.Paging, len(list.Tasks), func(i int) { c.row(&list.Tasks[i]) })
	if len(list.OpenProjects) > 0 {
		c.line("Open PRD projects in this repository (give one as project_id to see its tasks):")
		for _, project := range list.OpenProjects {
			c.line("- ", project.ID, ": ", clip.Marked(project.Name, 200))
		}
	}
	return nil
}

func (r *reply) row(t *messages.Task) {
	r.add("[", string(t.Status), "] ", t.ID, ": ", t.Title, " (", t.Code, ", priority ", strconv.Itoa(t.Priority))
	r.optional(", phase ", clip.Marked(t.Phase, shortText), "")
	r.optional(", for ", t.Assignee, "")
	if t.Status == messages.InProgress {
		r.optional(", held by ", t.Agent, "")
	}
	if t.Stale {
		r.add(", stale")
	}
	if t.Ready {
		r.add(", ready")
	}
	r.line(")")
}

func (r *reply) noteKeywordOnly(why string) {
	if why != "" {
		r.note("This search went by keywords only: " + strings.TrimSuffix(why, ".") + ".")
	}
}
