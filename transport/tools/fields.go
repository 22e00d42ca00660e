package tools

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"taskhelix/messages"
)

// The fields of a task that several tools take.
var (
	title       = param{name: "title", stored: true, doc: "At most 500 characters."}
	description = param{name: "description", stored: true, doc: "What to do, and how to tell that it is done."}
	dependsOn   = param{name: "depends_on", kind: aList, stored: true, hint: "Ids, codes or titles", doc: "The tasks that it waits for, by id, code or title. Replaces the list."}
	parentID    = param{name: "parent_id", stored: true, doc: "The task that it is a subtask of."}
	priority    = param{name: "priority", kind: aNumber, stored: true, span: "from 1 (highest) to 5", hint: "1 (highest) to 5", doc: "From 1, the highest, to 5; default 3."}
	files       = param{name: "files", kind: aList, stored: true, hint: "Paths or globs reserved while it is claimed"}
	clearFields = param{name: "clear", kind: aList, hint: "Names of fields to empty"}
)

var checkItem = newParamSet(param{name: "text"}, param{name: "done", kind: aFlag})

// editParams describe one task in task-write.
var editParams = []param{
	{name: "id", doc: "The task to update."},
	{name: "ids", kind: aList, doc: "Several tasks to update alike."},
	{name: "code", alias: "task_code", doc: "Updates the task with this code, or gives it to a new one. With `id`, renames the task."},
	title, description,
	{name: "checklist", kind: someObjects, members: checkItem, stored: true, doc: "Items, each a text or `{text, done}`."},
	{name: "status", kind: aWord, stored: true, enum: asStrings(messages.Statuses), doc: "A new task is `pending` or `backlog`. A change needs a `comment`."},
	priority,
	{name: "phase", stored: true, doc: "Free text."},
	{name: "assignee", stored: true, doc: "The only agent to which `task_pick` offers it."},
	{name: "tags", kind: aList, stored: true, doc: "Labels."},
	{name: "metadata", kind: anObject, stored: true, doc: "Any JSON object."},
	{name: "doc_path", stored: true, doc: "A document about the task."},
	parentID, dependsOn,
	{name: "decision_refs", kind: aList, stored: true, hint: "Memory codes", doc: "The codes of memories that it follows."},
	{name: "issue_refs", kind: aList, stored: true, doc: "Its issue links, such as `#544`. Replaces the list."},
	{name: "issue_ref", hint: `Adds a link, such as "#544"`},
	files,
	{name: "est_tokens", kind: aNumber, stored: true, doc: "An estimate of its cost."},
	{name: "commit_id", stored: true, doc: "The commit that delivers it."},
	{name: "changed_files", kind: aList, stored: true, doc: "The files that changed."},
	{name: "comment", hint: "Required with a status change; alone, adds a note"},
	{name: "reply_to", kind: aNumber, hint: "A comment's id", doc: "The id of the comment that `comment` answers."},
	claim, clearFields, agent, role, model,
}

// bulkItem is editParams without the hints, which the schema already has once.
var bulkItem = func() *paramSet {
	params := slices.Clone(editParams)
	for i := range params {
		params[i].hint, params[i].enum = "", nil
	}
	return newParamSet(params...)
}()

// edit gathers whichever fields of a task were given.
func (a *arguments) edit() (messages.Edit, error) {
	edit := messages.Edit{
		Fields: messages.Fields{
			Code: a.text("code"), Title: a.text("title"), Description: a.text("description"),
			Status: messages.Status(a.text("status")), Priority: a.number("priority"), Phase: a.text("phase"),
			Assignee: a.text("assignee"), Tags: a.list("tags"), Metadata: a.value("metadata"), DocPath: a.text("doc_path"),
			DecisionRefs: a.list("decision_refs"), IssueRefs: a.list("issue_refs"), Files: a.list("files"),
			EstTokens: a.number("est_tokens"), CommitID: a.text("commit_id"), ChangedFiles: a.list("changed_files"),
		},
		Parent: a.text("parent_id"), DependsOn: a.list("depends_on"), AddIssue: a.text("issue_ref"), Clear: a.list("clear"),
		Comment: a.text("comment"), ReplyTo: a.number("reply_to"), Claim: a.text("claim"),
	}
	if a.has("est_tokens") && edit.EstTokens == 0 {
		a.empty = append(a.empty, "est_tokens")
	}
	err := a.eachItem("checklist", func(item gjson.Result) error {
		var check messages.CheckItem
		var plain bool
		if check.Text, plain = scalar(item); !plain {
			var members arguments
			if err := members.read(checkItem, item); err != nil {
				return err
			}
			check = messages.CheckItem{Text: members.text("text"), Done: members.flag("done")}
		}
		if check != (messages.CheckItem{}) {
			edit.Checklist = append(edit.Checklist, check)
		}
		return nil
	})
	return edit, err
}

// A batch is the edits of one call.
type batch struct {
	edits []messages.Edit
	empty [][]string // for each edit, the fields that came empty and are not being cleared
	bytes int        // of the edits, had each been written out
}

// sharedBytes is the size of the arguments that each of these tasks gets a copy of.
func (a *arguments) sharedBytes(tasks []string) (bytes int) {
	for _, arg := range a.given {
		if !slices.ContainsFunc(taskNames, func(p param) bool { return p.name == arg.name }) {
			bytes += len(arg.raw)
		}
	}
	return bytes * max(len(tasks), 1)
}

var errCopiesTooLarge = messages.TooLarge.Errorf("With a copy of its text for each task, the call is over the limit of %d MiB. Name fewer tasks at a time.", messages.MaxRequestBytes>>20)

// add appends the edit that the arguments give, once for each id, or once if there is none.
func (b *batch) add(a *arguments, ids ...string) error {
	edit, err := a.edit()
	if err != nil {
		return err
	}
	if b.bytes += a.sharedBytes(ids); b.bytes > messages.MaxRequestBytes {
		return errCopiesTooLarge
	}
	empty := slices.DeleteFunc(a.empty, func(name string) bool { return slices.Contains(edit.Clear, name) })
	for i := range max(len(ids), 1) {
		if len(b.edits) == messages.MaxItems {
			return messages.TooLarge.Errorf("The call writes more than %d tasks. Split it into several calls.", messages.MaxItems)
		}
		if len(ids) > 0 {
			edit.ID = ids[i]
		}
		b.edits, b.empty = append(b.edits, edit), append(b.empty, empty)
	}
	return nil
}

// names gathers the tasks that any of these arguments name.
func (a *arguments) names(arguments ...string) (tasks []string) {
	for _, name := range arguments {
		arg := a.take(name)
		if tasks = append(tasks, arg.list...); arg.text != "" {
			tasks = append(tasks, arg.text)
		}
	}
	return tasks
}

func (r *reply) noteEmpty(fields []string, advice string) {
	if len(fields) > 0 {
		r.note(`An empty value means "not given", so these were left as they were: ` + strings.Join(fields, ", ") + "." + advice)
	}
}
