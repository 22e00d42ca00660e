package tools

import (
	"strings"
	"testing"

	"taskhelix/messages"
)

func TestABulkRefusalNamesEveryBadItem(t *testing.T) {
	r := newRig(t)
	r.refused(messages.Invalid, "task-write", `{"tasks":[{"title":"a","priority":9},{"title":"b"},{"code":"none"},{"title":"d","colour":"red"}]}`).
		has("tasks[0]", "tasks[2]", `tasks[3]: Unknown argument "colour"`).lacks("tasks[1]")
	r.refused(messages.Invalid, "task-write", `{"tasks":[{"priority":1}]}`).has("tasks[0]")
	r.refused(messages.Invalid, "task-write", `{"tasks":[%s1]}`, strings.Repeat(`{"priority":"high"},`, 30)).has("tasks[30]")
	r.refused(messages.Invalid, "task-write", `{"priority":1}`).lacks("tasks[")
	r.ok("task-read", `{}`).has("Open tasks: 0")

	id := r.ok("task-write", `{"title":"a"}`).after("Added: ")
	r.caller.Workspaces = nil
	r.refused(messages.Invalid, "task-write", `{"tasks":[{"id":%q,"colour":"red"}]}`, id).has("tasks[0]: Unknown argument")
}

func TestAClaimKeepsItsComment(t *testing.T) {
	r := newRig(t)
	r.ok("task-write", `{"title":"a"}`)
	for _, comment := range []string{"Starting.", "Still at it."} {
		r.ok("claim-manage", `{"task_code":"T01","agent":"ann","comment":%q}`, comment).lacks("Ignored")
	}
	wantJSON(t, r.json("task-read", `{"code":"T01"}`), "comments.#.comment", `["Starting.","Still at it."]`)
}

func TestRepliesSpeakUpAboutScope(t *testing.T) {
	r := newRig(t)
	project := r.ok("project_start", `{"prd_content":%s}`, samplePlan).after("Project started: ")
	r.refused(messages.NotFound, "task-read", `{"code":"T01"}`).has("as project_id: " + project)
	r.ok("task-read", `{"project_id":%q,"repo":"other/shop"}`, project).has("Note: project_id chose")
	r.ok("task-read", `{"project_id":%q,"owner":"Acme","repo":"shop"}`, project).lacks("Note:")
}

func TestMaxTokensCoversTheLinesBeforeThePrompt(t *testing.T) {
	r := newRig(t)
	r.ok("project_start", `{"prd_content":%s}`, samplePlan)
	long := strings.Repeat("Go over the printer. ", 300)
	started := r.ok("thread_start", `{"intent":%q,"max_tokens":500}`, long)
	ended := r.ok("thread_report", `{"thread_id":%q,"report":%q,"done":true,"max_tokens":500}`, started.after("Thread started: "), long)
	if size := max(len(started.string), len(ended.string)); size > 2000 {
		t.Errorf("a reply of %d bytes for 500 tokens", size)
	}
}
