package plan

import (
	"cmp"
	"slices"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

const defaultTag = "master"

var taskMasterStatuses = draft.Vocabulary(map[messages.Status]string{
	messages.Pending:    "pending",
	messages.InProgress: "inprogress",
	messages.Blocked:    "blocked",
	messages.Completed:  "done completed",
	messages.Canceled:   "cancelled",
})

// A tag is one of the task lists in a Task Master file. Ids are unique only inside it.
type tag struct {
	*draft.Draft
	name   string
	tasks  value
	about  *record
	phase  string
	prefix string
	byID   map[string]int
	needs  []need
}

// A need is a dependency as written.
type need struct {
	position int
	parentID string
	on       value
}

func readTaskMaster(d *draft.Draft, text string) error {
	var tags []*tag
	for v, err := range values(text) {
		if err != nil {
			return err
		}
		tags = append(tags, tagsOf(d, v)...)
	}
	if len(tags) == 0 {
		return messages.Invalid.Errorf(`This JSON holds no tasks in a form that is known. Give a Task Master tasks.json, a beads issues.jsonl, or the output of "taskhelix export".`)
	}
	if len(tags) > 1 {
		d.Warn(0, "The file has %d tags, and each became a phase. Outside %q, a task's code starts with its tag.", len(tags), defaultTag)
	}
	main := tags[max(slices.IndexFunc(tags, func(t *tag) bool { return t.name == defaultTag }), 0)]
	d.Name = main.about.peek("projectname").text()
	d.Goal = clip.Bytes(main.about.peek("description").text(), draft.MaxGoalBytes)
	for _, t := range tags {
		if len(tags) > 1 {
			t.phase = draft.Shorten(t.name)
		}
		if len(tags) > 1 && t.name != defaultTag {
			t.prefix = clip.Bytes(t.name, 60) + "/"
		}
		t.byID = map[string]int{}
		if err := t.add(t.tasks, 0, "", 1); err != nil {
			return err
		}
		t.link()
	}
	return nil
}

// tagsOf lists the tags that have tasks. The flat form, or a bare list of tasks, is one tag.
func tagsOf(d *draft.Draft, file value) []*tag {
	var tags []*tag
	add := func(name string, list *record) {
		if tasks := list.peek("tasks"); tasks.isArray() {
			about := list.peek("meta")
			if about.isEmpty() {
				about = list.peek("metadata")
			}
			for range tasks.elements() {
				tags = append(tags, &tag{Draft: d, name: name, tasks: tasks, about: about.record()})
				break
			}
		}
	}
	if file.isArray() {
		file.raw = `{"tasks":` + file.raw + `}`
	}
	top := file.record()
	add(defaultTag, top)
	for _, m := range top.members {
		if m.isObject() {
			add(m.key, m.record())
		}
	}
	return tags
}

func (t *tag) add(list value, parent int, parentID string, depth int) error {
	for v := range list.elements() {
		if !v.isObject() {
			t.Warn(v.line, "%s is no task, so it was left out.", draft.Quote(v.raw))
			continue
		}
		r := v.record()
		id := r.take("id").text()
		if parentID != "" && id != "" && !strings.HasPrefix(id, parentID+".") {
			id = clip.Bytes(parentID, 200) + "." + id
		}
		task := messages.PlanTask{Parent: parent, Line: r.line}
		if id != "" {
			task.Code = t.prefix + id
		}
		task.Title = r.takeTitle(t.Draft, task.Code)
		task.Description = r.takeDescription("Details", "Test strategy", "Acceptance criteria")
		task.Status, task.Phase = r.takeStatus(t.Draft, taskMasterStatuses), t.phase
		if priority, ok := draft.Priority(r.peek("priority").text()); ok {
			task.Priority = priority
			r.take("priority")
		} else if parent != 0 {
			task.Priority = t.Task(parent).Priority
		}
		task.Assignee, task.Tags = r.take("assignee").text(), r.take("tags").texts()
		task.CreatedAt, task.UpdatedAt = r.takeTime("createdat"), r.takeTime("updatedat")
		r.take("parentid") // often "undefined"; the nesting says it better
		r.take("parenttaskid")
		dependencies, subtasks := r.take("dependencies"), value{}
		if depth <= messages.MaxDepth {
			subtasks = r.take("subtasks")
		} else if !r.peek("subtasks").isEmpty() {
			t.Warn(r.line, "This task's subtasks are nested more than %d deep, so they went into its metadata.", messages.MaxDepth)
		}
		task.Metadata = r.metadata()

		position, err := t.Add(task)
		if err != nil {
			return err
		}
		t.byID[id] = cmp.Or(t.byID[id], position)
		for on := range dependencies.elements() {
			t.needs = append(t.needs, need{position, clip.Bytes(parentID, 200), on})
		}
		if err := t.add(subtasks, position, id, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// link reads a bare id in a subtask as its sibling if there is one, as Task Master's own next-task does.
func (t *tag) link() {
	for _, n := range t.needs {
		id := n.on.text()
		on, bare := t.byID[id], n.parentID != "" && !strings.Contains(id, ".")
		switch sibling := t.byID[n.parentID+"."+id]; {
		case id == "":
		case bare && sibling != 0:
			t.Depend(n.position, sibling, n.on.line)
		case on == 0:
			t.Dangling(n.position, id, n.on.line)
		default:
			if bare {
				t.Warn(n.on.line, "%s depends on %s, which is no sibling of it, so it was read as the top-level task.", t.Label(n.position), draft.Quote(id))
			}
			t.Depend(n.position, on, n.on.line)
		}
	}
}
