package tools

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"taskhelix/messages"
)

var taskAdd = &Tool{
	Name:        "task_add",
	Description: "Add a task, such as work that you discovered.",
	Effect:      Adds,
	manual:      "Replies `Added: task_…`. JSON: the task.",
	params:      []param{projectID, title.must(), description, dependsOn, parentID, priority, files},
	handle: func(c *call) error {
		if !c.has("title") {
			return messages.Invalid.Errorf("A new task needs a title. Give one.")
		}
		return c.writeOne()
	},
}

var taskUpdate = &Tool{
	Name:        "task_update",
	Description: "Change only the given fields of a task.",
	Effect:      Overwrites,
	manual:      "Names what changed. JSON: the task, with `changed`.",
	params:      []param{taskID.must(), projectID, title, description, dependsOn, priority, files, clearFields},
	handle: func(c *call) error {
		if !c.has("task_id") {
			return messages.Invalid.Errorf("No task is named. Give its id or code as task_id.")
		}
		return c.writeOne(c.text("task_id"))
	},
}

var taskWrite = &Tool{
	Name:        "task-write",
	Description: "Create a task (title), update tasks (id, ids or an existing code; only the given fields change), or write many, all or nothing (tasks).",
	Effect:      Overwrites,
	manual: "The first mode that fits is used: `tasks`; `interactive`; update; create. A code that does not exist, with no title, is `not_found`. " +
		"Moving a task to `in_progress` claims it for 7 days. JSON: the task, with `created`, `changed` and any `claim`; for `tasks` or `ids`, `{tasks}`.",
	params: append(slices.Clone(editParams),
		param{name: "tasks", kind: someObjects, members: bulkItem, doc: "Up to 1,000 creates and updates, which may name each other. An error gives each bad item's index, from 0."},
		param{name: "interactive", kind: aFlag, hint: "Ask the user for the missing fields", doc: "Ask the user, by elicitation, for a missing title, phase or description; then create."},
	),
	handle: func(c *call) error {
		switch {
		case c.has("tasks"):
			return c.writeBulk()
		case c.flag("interactive"):
			if err := c.askForMissingFields(); err != nil {
				return err
			}
			return c.writeOne()
		}
		return c.writeOne(c.names("id", "ids")...)
	},
}

// writeOne applies the call's own fields to each of these tasks, or else to a new one or the one that its code names.
func (c *call) writeOne(ids ...string) error {
	var b batch
	if err := b.add(&c.arguments, ids...); err != nil {
		return err
	}
	return c.write(&b, c.has("ids"))
}

func (c *call) writeBulk() error {
	var b batch
	var itemOf []int     // of each edit, since an item with ids makes several
	var unreadable error // the first such item
	items := 0
	err := c.eachItem("tasks", func(item gjson.Result) error {
		var members arguments
		first, err := len(b.edits), members.read(bulkItem, item)
		if err == nil {
			err = b.add(&members, members.names("id", "ids")...)
		}
		if messages.Invalid.Is(err) {
			unreadable = cmp.Or(unreadable, messages.Invalid.Errorf("tasks[%d]: %s", items, messages.AsError(err).Message))
			b.edits, err = append(b.edits, messages.Edit{Unreadable: messages.AsError(err)}), nil
		}
		for i := first; i < len(b.edits); i++ {
			edit := &b.edits[i]
			edit.Agent, edit.Role, edit.Model = members.text("agent"), members.text("role"), members.text("model")
			itemOf = append(itemOf, items)
		}
		items++
		return err
	})
	if err != nil {
		return err
	}
	switch err = c.write(&b, true); {
	case err == nil:
	case !editIndex.MatchString(err.Error()): // it never reached the items, perhaps since an unreadable one held the project
		return cmp.Or(unreadable, err)
	case len(itemOf) > items:
		return renumber(err, itemOf)
	}
	return err
}

var editIndex = regexp.MustCompile(`tasks\[\d+\]`)

// renumber turns the indexes of edits in a refusal into those of the items that they came from.
func renumber(err error, itemOf []int) error {
	refusal, ok := errors.AsType[*messages.Error](err)
	if !ok {
		return err
	}
	return refusal.Code.Errorf("%s", editIndex.ReplaceAllStringFunc(refusal.Message, func(mention string) string {
		if edit, err := strconv.Atoi(strings.Trim(mention, "task[]")); err == nil && edit < len(itemOf) {
			return "tasks[" + strconv.Itoa(itemOf[edit]) + "]"
		}
		return mention
	}))
}

func (c *call) write(b *batch, several bool) error {
	written, err := ask(c, messages.WriteTasks{Target: c.target(), Edits: b.edits, Listed: c.has("tasks")})
	if err != nil {
		return err
	}
	var left []string
	for i := range min(len(written.Changes), len(b.empty)) {
		if !written.Changes[i].Created {
			left = append(left, b.empty[i]...)
		}
	}
	slices.Sort(left)
	c.noteEmpty(slices.Compact(left), " To empty a field, name it in clear.")
	c.written(written, several)
	return nil
}

var formFields = []param{title.hinted("What is to be done, in one line"), {name: "phase", hint: "The phase that it belongs to"}, description.hinted("The details")}

func (c *call) askForMissingFields() error {
	missing := slices.DeleteFunc(slices.Clone(formFields), func(p param) bool { return c.has(p.name) })
	if len(missing) == 0 {
		return nil
	}
	missing[0].required = missing[0].name == title.name
	form := newParamSet(missing...)
	answers, err := c.client.Elicit(c.ctx, "Describe the new task.", marshal(form.schema()))
	switch {
	case errors.Is(err, ErrCannotElicit):
		return messages.Invalid.Errorf("This client cannot ask the user, and these fields are missing: %s. Ask for them yourself, and call again without interactive.", form.listedNames())
	case errors.Is(err, ErrDeclined):
		return messages.Invalid.Errorf("The user did not fill in the form, so no task was created. Ask what they want before you try again.")
	case err != nil:
		return err
	}
	return c.read(form, gjson.ParseBytes(answers))
}

// taskNames are the arguments that name tasks in task-read and task-delete.
var taskNames = []param{
	{name: "id", doc: "A task's id."},
	{name: "code", doc: "A task's code."},
	{name: "task_code", doc: "The same as `code`."},
	{name: "ids", kind: aList, doc: "Several ids."},
	{name: "codes", kind: aList, doc: "Several codes."},
	{name: "task_codes", kind: aList, doc: "The same as `codes`."},
}

// namedTasks reads taskNames, and reports whether the reply should be a list.
func (c *call) namedTasks() (tasks []string, several bool) {
	tasks = c.names("id", "code", "task_code", "ids", "codes", "task_codes")
	if c.has("ids") || c.has("codes") || c.has("task_codes") {
		return tasks, true
	}
	tasks = slices.CompactFunc(tasks, strings.EqualFold)
	return tasks, len(tasks) > 1
}

var taskDelete = &Tool{
	Name:        "task-delete",
	Description: "Cancel tasks, and their open subtasks. Reopening with task-write undoes it.",
	Effect:      Overwrites,
	manual:      "A soft delete from any status: the history stays. JSON: as `task-write`.",
	params:      append(slices.Clone(taskNames), param{name: "comment", doc: "Why."}),
	handle: func(c *call) error {
		tasks, several := c.namedTasks()
		if c.sharedBytes(tasks) > messages.MaxRequestBytes {
			return errCopiesTooLarge
		}
		written, err := ask(c, messages.DeleteTasks{Target: c.target(), Tasks: tasks, Comment: c.text("comment")})
		if err != nil {
			return err
		}
		c.written(written, several)
		return nil
	},
}
