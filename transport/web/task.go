package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"taskhelix/messages"
)

const commentsPerPage = 20

func showTask(v *visit) (templ.Component, error) {
	found, err := ask(v, messages.GetTasks{
		Target: v.target, Tasks: []string{v.query.Get("task")}, Comments: v.pageAt("comments", commentsPerPage),
	})
	if err != nil {
		return nil, err
	}
	if v.query.Has("edit") && v.canWrite {
		return editDrawer(v, &found.Tasks[0]), nil
	}
	return taskDrawer(v, &found.Tasks[0]), nil
}

// moves adds canceling, which DeleteTasks does from any status, to the moves that the engine offers.
func moves(task *messages.Detail) []messages.Status {
	if task.Status == messages.Canceled || slices.Contains(task.Moves, messages.Canceled) {
		return task.Moves
	}
	return append(slices.Clone(task.Moves), messages.Canceled)
}

func addTask(v *visit) (outcome, error) {
	edit := readEdit(v.request.PostForm)
	edit.Status, edit.Clear = messages.Status(v.field("status")), nil
	target := v.target
	if target.Project == "" {
		target = messages.Target{Repo: v.field("repo"), Backlog: true}
	}
	written, err := act(v, "add-task", messages.WriteTasks{Target: target, Edits: []messages.Edit{edit}})
	if err != nil {
		return outcome{}, err
	}
	done := outcome{news: "Added " + written.Changes[0].Task.Code + "."}
	if v.target.Project == "" {
		done.next = projectPath(written.Project.ID) + boardTab.path
	}
	return done, nil
}

func editTask(v *visit) (outcome, error) {
	if len(v.request.PostForm) == 0 {
		return outcome{news: "Nothing was changed."}, nil
	}
	edit := readEdit(v.request.PostForm)
	edit.ID = v.request.PathValue("task")
	written, err := act(v, "edit-task", messages.WriteTasks{Target: v.target, Edits: []messages.Edit{edit}})
	if err != nil {
		return outcome{}, err
	}
	return outcome{news: "Saved " + written.Changes[0].Task.Code + "."}, nil
}

// commentOrMove adds a comment, and with a status moves the task too.
func commentOrMove(v *visit) (outcome, error) {
	id, status, comment := v.request.PathValue("task"), messages.Status(v.field("status")), v.field("comment")
	if status == "" && comment == "" {
		return outcome{}, messages.Invalid.Errorf("The comment is empty. Write something first.")
	}
	action := "move-task"
	if status == "" {
		action = "comment"
	}
	comment = cmp.Or(comment, "Moved to "+statusNames[status]+" on the dashboard.")
	var request messages.Expecting[messages.Written] = messages.WriteTasks{
		Target: v.target, Edits: []messages.Edit{{ID: id, Fields: messages.Fields{Status: status}, Comment: comment}},
	}
	if status == messages.Canceled {
		request = messages.DeleteTasks{Target: v.target, Tasks: []string{id}, Comment: comment}
	}
	written, err := act(v, action, request)
	if err != nil {
		return outcome{}, err
	}
	if status == "" {
		return outcome{news: "Comment added."}, nil
	}
	return outcome{news: describeMove(&written.Changes[0])}, nil
}

func describeMove(change *messages.Change) string {
	sentences := []string{"Moved " + change.Task.Code + " to " + statusNames[change.Task.Status] + "."}
	for _, effect := range []struct {
		tasks messages.Some
		what  string
	}{
		{change.Freed, " became ready."}, {change.Canceled, " under it went too."}, {change.Stranded, " cannot start without it."},
		{change.StillCanceled, " under it stayed canceled."},
	} {
		if effect.tasks.Total > 0 {
			sentences = append(sentences, several(effect.tasks.Total, "task")+effect.what)
		}
	}
	return strings.Join(sentences, " ")
}

// readEdit leaves alone a field that the form lacks, and clears one that it has empty.
// The browser sends only what the person changed, so an agent's edit to another field survives.
func readEdit(form url.Values) messages.Edit {
	var edit messages.Edit
	read := func(name string) string {
		value := strings.ReplaceAll(form.Get(name), "\r\n", "\n")
		if strings.TrimSpace(value) != "" {
			return value
		}
		if form.Has(name) {
			edit.Clear = append(edit.Clear, name)
		}
		return ""
	}
	edit.Title = strings.TrimSpace(read("title"))
	edit.Description = read("description")
	edit.Phase = strings.TrimSpace(read("phase"))
	edit.Assignee = strings.TrimSpace(read("assignee"))
	edit.Parent = strings.TrimSpace(read("parent_id"))
	edit.Tags = splitList(read("tags"), ",")
	edit.DependsOn = splitList(read("depends_on"), ",")
	edit.Files = splitList(read("files"), "\n")
	edit.Priority, _ = strconv.Atoi(form.Get("priority"))
	for _, line := range splitList(read("checklist"), "\n") {
		item := messages.CheckItem{Text: line}
		if box := strings.ToLower(line[:min(len(line), len(doneBox))]); box == doneBox || box == openBox {
			item = messages.CheckItem{Text: line[len(box):], Done: box == doneBox}
		}
		edit.Checklist = append(edit.Checklist, item)
	}
	return edit
}

const doneBox, openBox = "[x] ", "[ ] "

func checklistText(checklist []messages.CheckItem) string {
	lines := make([]string, len(checklist))
	for i, item := range checklist {
		box := openBox
		if item.Done {
			box = doneBox
		}
		lines[i] = box + item.Text
	}
	return strings.Join(lines, "\n")
}

func splitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func codes(tasks []messages.TaskRef) string {
	names := make([]string, len(tasks))
	for i, task := range tasks {
		names[i] = task.Code
	}
	return strings.Join(names, ", ")
}

func parentOf(task *messages.Detail) []messages.TaskRef {
	if task.Parent == nil {
		return nil
	}
	return []messages.TaskRef{*task.Parent}
}

// A fact is a field of a task that is shown only when it has a value.
type fact struct{ name, value string }

func facts(task *messages.Detail) []fact {
	all := []fact{
		{"Phase", task.Phase},
		{"Assignee", task.Assignee},
		{"Agent", strings.Join(slices.DeleteFunc([]string{task.Agent, task.Role, task.Model}, func(s string) bool { return s == "" }), " · ")},
		{"Tags", strings.Join(task.Tags, ", ")},
		{"Files", strings.Join(task.Files, "\n")},
		{"Document", task.DocPath},
		{"Issues", strings.Join(task.IssueRefs, ", ")},
		{"Decisions", strings.Join(task.DecisionRefs, ", ")},
		{"Commit", task.CommitID},
		{"Changed files", strings.Join(task.ChangedFiles, "\n")},
	}
	if task.EstTokens > 0 {
		all = append(all, fact{"Estimate", several(task.EstTokens, "token")})
	}
	if metadata := string(task.Metadata); metadata != "{}" {
		all = append(all, fact{"Metadata", metadata})
	}
	return slices.DeleteFunc(all, func(f fact) bool { return f.value == "" })
}
