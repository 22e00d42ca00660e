package tools

import (
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

// written words the reply to a write of one task, or of a list.
func (c *call) written(written *messages.Written, several bool) {
	changes := written.Changes
	c.rest = "Everything was written; task-read shows it."
	switch {
	case c.json && several:
		c.putChanges(changes)
	case c.json:
		c.rest = readTheRest(changes[0].Task.ID)
		c.spread(changeToJSON(&changes[0]))
	case several:
		c.changes(changes)
	default:
		c.change(&changes[0])
	}
}

func verb(change *messages.Change) string {
	switch {
	case change.Created:
		return "Added"
	case change.From != "" && change.Task.Status == messages.Canceled:
		return "Canceled"
	case len(change.Changed) > 0:
		return "Updated"
	case change.CommentID > 0:
		return "Commented"
	}
	return "Unchanged"
}

func (r *reply) change(change *messages.Change) {
	task := &change.Task
	r.line(verb(change), ": ", task.ID)
	r.field("Claim", change.Claim)
	r.add("Code: ", task.Code, ", ")
	if change.From != "" {
		r.add(string(change.From), " → ")
	}
	r.add(string(task.Status))
	if task.Ready {
		r.add(", ready")
	}
	r.line()
	if !change.Created {
		r.field("Changed", strings.Join(change.Changed, ", "))
		if change.CommentID > 0 {
			r.line("Comment id: ", strconv.Itoa(change.CommentID))
		}
	}
	r.body()
	r.consequences(change)
}

// changes gives each task one line, ids and tokens first, so that a thousand fit.
func (r *reply) changes(changes []messages.Change) {
	const mostTitled = 50
	r.line("Written: ", count(len(changes), "task"))
	r.body()
	shown := r.fitting(len(changes), roomForBody, func(i int) {
		change := &changes[i]
		r.add(verb(change), ": ", change.Task.ID, " (", change.Task.Code, ", ", string(change.Task.Status))
		r.optional("; claim ", change.Claim, "")
		if !change.Created {
			r.optional("; changed ", strings.Join(change.Changed, ", "), "")
		}
		if r.add(")"); len(changes) <= mostTitled {
			r.add(" ", clip.Marked(change.Task.Title, 200))
		}
		r.line()
	})
	r.more(len(changes) - shown)
	var all messages.Change
	for i := range changes {
		gather(&all.Freed, changes[i].Freed)
		gather(&all.Canceled, changes[i].Canceled)
		gather(&all.Stranded, changes[i].Stranded)
		gather(&all.StillCanceled, changes[i].StillCanceled)
	}
	r.consequences(&all)
}

func gather(all *messages.Some, some messages.Some) {
	all.Tasks = append(all.Tasks, some.Tasks...)
	all.Total += some.Total
}

type changeJSON struct {
	*messages.Task
	Created        bool               `json:"created"`
	Changed        []string           `json:"changed,omitempty"`
	PreviousStatus messages.Status    `json:"previous_status,omitempty"`
	CommentID      int                `json:"comment_id,omitempty"`
	Claim          string             `json:"claim,omitempty"`
	Freed          []messages.TaskRef `json:"freed,omitempty"`
	Canceled       []messages.TaskRef `json:"canceled,omitempty"`
	Stranded       []messages.TaskRef `json:"stranded,omitempty"`
	StillCanceled  []messages.TaskRef `json:"still_canceled,omitempty"`
}

func changeToJSON(c *messages.Change) changeJSON {
	return changeJSON{&c.Task, c.Created, c.Changed, c.From, c.CommentID, c.Claim, c.Freed.Tasks, c.Canceled.Tasks, c.Stranded.Tasks, c.StillCanceled.Tasks}
}

// putChanges gives the tasks in the fullest form in which they all fit: a write cannot be repeated for its next page.
func (r *reply) putChanges(changes []messages.Change) {
	type named struct {
		ID     string          `json:"id"`
		Code   string          `json:"task_code"`
		Title  string          `json:"title,omitempty"`
		Status messages.Status `json:"status,omitempty"`
		Claim  string          `json:"claim,omitempty"`
	}
	forms := []func(c *messages.Change) any{
		func(c *messages.Change) any { return changeToJSON(c) },
		func(c *messages.Change) any {
			return named{c.Task.ID, c.Task.Code, c.Task.Title, c.Task.Status, c.Claim}
		},
		func(c *messages.Change) any { return named{ID: c.Task.ID, Code: c.Task.Code, Claim: c.Claim} },
	}
	r.put("total", len(changes))
	start := len(r.out)
	for attempt, form := range forms {
		if r.out = r.out[:start]; attempt > 0 {
			r.put("truncated", r.cutNote("tasks"))
		}
		if r.putFitting("tasks", len(changes), func(i int) any { return form(&changes[i]) }) == len(changes) {
			return
		}
	}
}
