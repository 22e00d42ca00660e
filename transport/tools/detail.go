package tools

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

func readTheRest(task string) string {
	return "task-read with id: " + task + ` and a field, such as "description", shows that field whole.`
}

func (c *call) showTasks(tasks []string, several bool) error {
	page, field := c.page(), ""
	if !several && c.has("field") {
		field = c.text("field")
		c.take("from")
	}
	details, err := ask(c, messages.GetTasks{Target: c.target(), Tasks: tasks, Comments: page})
	if err != nil {
		return err
	}
	all := details.Tasks
	if field != "" {
		return c.showField(&all[0], field)
	}
	c.rest = readTheRest(all[0].ID)
	var shown int
	switch {
	case c.json && several:
		shown = c.putFitting("tasks", len(all), func(i int) any { return fitComments(all[i], page) })
	case c.json:
		c.spread(fitComments(all[0], page))
		return nil
	default:
		shown = c.fitting(len(all), roomForBody, func(i int) {
			if i > 0 {
				c.line()
			}
			c.detail(fitComments(all[i], page))
		})
	}
	if shown < len(tasks) {
		next := clip.Marked(tasks[shown], shortText)
		if shown < len(all) {
			next = all[shown].ID
		}
		c.note("Only the first " + strconv.Itoa(shown) + " fit in 80 KB. Ask again for the rest, from " + next + " on.")
	}
	return nil
}

func (c *call) showField(detail *messages.Detail, field string) error {
	// Only plain steps: gjson's paths are a language, with queries and modifiers.
	value := gjson.ParseBytes(marshal(detail))
	for step := range strings.SplitSeq(field, ".") {
		if value = value.Get(gjson.Escape(step)); !value.Exists() {
			return messages.NotFound.Errorf(`The task has no field %q. Name one from its JSON, such as "description", "metadata" or "comments.0.comment".`, clip.Marked(field, shortText))
		}
	}
	part := c.readOn(value.String(), "from")
	if c.json {
		c.put("id", detail.ID)
		c.put("field", field)
		c.put("value", part)
		return nil
	}
	c.line("Task ", detail.ID, ", field ", field)
	c.verbatim(part)
	return nil
}

// A fitted detail has only the newest comments of its page that leave room for the task.
type fitted struct {
	messages.Detail
	NextOffset int `json:"comments_next_offset,omitempty"` // of the older comments
}

func fitComments(detail messages.Detail, page messages.Page) *fitted {
	const perComment = 250 // its names, times and labels
	room := roomForBody - 4000 - len(detail.Description) - len(detail.Metadata)
	first := len(detail.Comments)
	for ; first > 0; first-- {
		comment := &detail.Comments[first-1]
		room -= perComment + len(comment.Text)*9/8
		for _, old := range comment.Replaced {
			room -= len(old) * 9 / 8
		}
		if room < 0 && first < len(detail.Comments) {
			break
		}
	}
	detail.Comments = detail.Comments[first:]
	f := &fitted{Detail: detail}
	if next := page.Offset + len(detail.Comments); next < detail.CommentsTotal {
		f.NextOffset = next
	}
	return f
}

func (r *reply) detail(d *fitted) {
	r.row(&d.Task)
	r.body()
	r.field("Waits for", d.WaitsFor)
	if holder := d.Coordination.ActiveClaimAgent; holder != nil {
		r.add("Held by: ", *holder)
		r.lease(d.Coordination.ClaimExpiresAt, d.Coordination.Stale)
		r.line()
	}
	if id, summary := d.Coordination.PendingHandoffID, d.Coordination.PendingHandoffSummary; id != nil && summary != nil {
		r.line("Pending handoff: ", *id, ": ", clip.Marked(*summary, 300))
	}
	r.field("May move to", strings.Join(asStrings(d.Moves), ", "))
	r.add("Created: ", d.CreatedAt.String(), "; updated ", d.UpdatedAt.String())
	r.optional("; agent ", d.Agent, "")
	r.optional(", role ", d.Role, "")
	r.optional(", model ", d.Model, "")
	r.line()
	r.wholeField("Tags", strings.Join(d.Tags, ", "))
	r.wholeField("Files", strings.Join(d.Files, ", "))
	r.wholeField("Issues", strings.Join(d.IssueRefs, ", "))
	r.wholeField("Decisions", strings.Join(d.DecisionRefs, ", "))
	r.wholeField("Document", d.DocPath)
	r.wholeField("Commit", d.CommitID)
	r.wholeField("Changed files", strings.Join(d.ChangedFiles, ", "))
	if d.EstTokens > 0 {
		r.field("Estimated tokens", strconv.Itoa(d.EstTokens))
	}
	r.wholeField("Description", d.Description)
	r.checklist(d.Checklist)
	if len(d.Metadata) > len("{}") {
		r.wholeField("Metadata", string(d.Metadata))
	}
	if d.Parent != nil {
		r.add("Parent: ")
		r.task(*d.Parent)
	}
	r.some("Depends on", messages.Some{Tasks: d.Dependencies, Total: len(d.DependsOn)})
	r.some("Subtasks", messages.Some{Tasks: d.Children, Total: d.ChildrenTotal})
	r.some("Needed by", messages.Some{Tasks: d.DependedBy, Total: d.DependedByTotal})
	if d.CommentsTotal > 0 {
		r.line("Comments (", strconv.Itoa(d.CommentsTotal), "):")
	}
	if d.NextOffset > 0 {
		r.line("… for older ones, repeat with offset: ", strconv.Itoa(d.NextOffset), ".")
	}
	for i := range d.Comments {
		r.comment(&d.Comments[i])
	}
}

// wholeField is field for a value that may be long, or have several lines.
func (r *reply) wholeField(label, value string) {
	if value != "" {
		r.add(label, ": ")
		r.block(value)
	}
}

func (r *reply) checklist(items []messages.CheckItem) {
	if len(items) > 0 {
		r.line("Checklist:")
	}
	for _, item := range items {
		if item.Done {
			r.add("- [x] ")
		} else {
			r.add("- [ ] ")
		}
		r.block(item.Text)
	}
}

func (r *reply) comment(c *messages.Comment) {
	r.add("- ", strconv.Itoa(c.ID), ". ", c.Agent, " at ", c.CreatedAt.String())
	if c.NextStatus != c.PreviousStatus {
		r.add(", ")
		r.optional("", string(c.PreviousStatus), " ")
		r.add("→ ", string(c.NextStatus))
	}
	if c.ReplyTo > 0 {
		r.add(", replying to ", strconv.Itoa(c.ReplyTo))
	}
	r.add(": ")
	r.block(c.Text)
	if len(c.Replaced) == 0 {
		return
	}
	for _, field := range slices.Sorted(maps.Keys(c.Replaced)) {
		if old := c.Replaced[field]; old != "" {
			r.line("    ", field, " was: ", clip.Marked(old, 300))
		}
	}
}
