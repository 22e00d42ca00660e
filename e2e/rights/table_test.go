package rights

// A need is what a caller must have.
type need int

const (
	nothing need = iota
	aKey
	aKeyThatWrites
	theRootKey
	theServersDisk // which no caller over HTTP has
)

// A row is one way to ask for something. In its request:
//
//	{P} is a project as callers name it, {PATH} the same in a URL, {ID} its id, {REPO} its repository and {WORD} a word that only it has;
//	{TASK}, {HELD} with its {CLAIM}, {THREAD}, {HANDOFF} and {MEMORY} are made in it for the occasion;
//	{SECRET} is the caller's.
type row struct {
	kind, name string // a tool, resource template, prompt, JSON-RPC method or route, as the server lists it
	needs      need
	request    string
	// gives is the outcome for a caller with the right, if not "ok".
	gives string
}

// depends is the outcome of a call that means different things to different keys. It must still leak nothing.
const depends = "depends"

var table = []row{
	{"tool", "project_start", aKeyThatWrites, `{"project_id": "{P}", "prd_content": "- [ ] {WORD} planned"}`, ""},
	{"tool", "project_start", aKeyThatWrites, `{"repo": "{REPO}", "name": "{WORD}", "prd_content": "- [ ] {WORD} planned"}`, depends},
	{"tool", "project_start", theServersDisk, `{"prd_path": "plan.md"}`, ""},
	{"tool", "project_status", aKey, `{"project_id": "{P}"}`, ""},
	{"tool", "project_status", aKey, `{"project_id": "{ID}", "json": true}`, ""},
	{"tool", "project_status", aKey, `{}`, depends},
	{"tool", "project_list", aKey, `{"limit": 100}`, ""},
	{"tool", "project_list", aKey, `{"status": "stuck", "json": true}`, ""},
	{"tool", "project_merge", aKeyThatWrites, `{"project_id": "{P}"}`, "not_ready"},
	{"tool", "project_stuck", aKeyThatWrites, `{"project_id": "{P}", "reason": "{WORD}", "resume": true}`, ""},
	{"tool", "project_stuck", aKeyThatWrites, `{"task_id": "{TASK}", "reason": "{WORD}"}`, ""},
	{"tool", "project_log", aKeyThatWrites, `{"project_id": "{P}", "message": "{WORD}", "kind": "guidance"}`, ""},
	{"tool", "project_logs", aKey, `{"project_id": "{P}"}`, ""},
	{"tool", "task_pick", aKeyThatWrites, `{"project_id": "{P}"}`, ""},
	{"tool", "task_pick", aKeyThatWrites, `{"task_id": "{TASK}"}`, ""},
	{"tool", "task_complete", aKeyThatWrites, `{"task_id": "{HELD}", "claim": "{CLAIM}", "evidence": "{WORD}"}`, ""},
	{"tool", "task_fail", aKeyThatWrites, `{"task_id": "{HELD}", "claim": "{CLAIM}", "reason": "{WORD}"}`, ""},
	{"tool", "task_add", aKeyThatWrites, `{"project_id": "{P}", "title": "{WORD}"}`, ""},
	{"tool", "task_add", aKeyThatWrites, `{"depends_on": "{TASK}", "title": "{WORD}"}`, ""},
	{"tool", "task_update", aKeyThatWrites, `{"task_id": "{TASK}", "priority": 1}`, ""},
	{"tool", "thread_start", aKeyThatWrites, `{"project_id": "{P}", "intent": "{WORD}"}`, ""},
	{"tool", "thread_report", aKeyThatWrites, `{"thread_id": "{THREAD}", "report": "{WORD}"}`, ""},
	{"tool", "task-write", aKeyThatWrites, `{"tasks": [{"id": "{TASK}", "comment": "{WORD}"}]}`, ""},
	{"tool", "task-read", aKey, `{"project_id": "{P}"}`, ""},
	{"tool", "task-read", aKey, `{"project_id": "{P}", "query": "task"}`, ""},
	{"tool", "task-read", aKey, `{"id": "{TASK}", "json": true}`, ""},
	{"tool", "task-read", aKey, `{"repo": "acme/shop", "id": "{TASK}"}`, depends},
	{"tool", "task-read", aKey, `{"repo": "vault"}`, depends},
	{"tool", "task-read", aKey, `{"project_id": "vault"}`, depends},
	{"tool", "task-delete", aKeyThatWrites, `{"id": "{TASK}"}`, ""},
	{"tool", "claim-manage", aKey, `{"project_id": "{P}"}`, ""},
	{"tool", "claim-manage", aKeyThatWrites, `{"task_id": "{TASK}"}`, ""},
	{"tool", "claim-manage", aKeyThatWrites, `{"task_id": "{HELD}", "release": true, "force": true, "comment": "{WORD}"}`, ""},
	{"tool", "handoff-write", aKeyThatWrites, `{"project_id": "{P}", "summary": "{WORD}"}`, ""},
	{"tool", "handoff-write", aKeyThatWrites, `{"id": "{HANDOFF}", "status": "accepted"}`, ""},
	{"tool", "handoff-read", aKey, `{"project_id": "{P}"}`, ""},
	{"tool", "handoff-read", aKey, `{"id": "{HANDOFF}"}`, ""},
	{"tool", "memory-write", aKeyThatWrites, `{"project_id": "{P}", "title": "{WORD}", "content": "{WORD}"}`, ""},
	{"tool", "memory-read", aKey, `{"project_id": "{P}"}`, ""},
	{"tool", "memory-read", aKey, `{"id": "{MEMORY}"}`, ""},
	{"tool", "memory-read", aKey, `{"id": "{THREAD}"}`, ""},
	{"tool", "budget_set", theRootKey, `{"api_key": "bystander", "total": 7}`, ""},
	{"tool", "budget_set", theRootKey, `{"api_key": "{SECRET}", "total": -1}`, ""},
	{"tool", "budget_status", aKey, `{}`, ""},
	{"tool", "budget_status", theRootKey, `{"api_key": "bystander"}`, ""},

	{"resource", "taskhelix://projects/{+project_id}/status", aKey, "taskhelix://projects/{P}/status", ""},
	{"resource", "taskhelix://projects/{+project_id}/prd", aKey, "taskhelix://projects/{P}/prd", ""},
	{"prompt", "plan_prd", aKey, `{"goal": "A shop"}`, ""},
	{"prompt", "work_project", aKey, `{"project_id": "{P}"}`, depends}, // it only repeats what it is given
	{"method", "initialize", aKey, `{"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}`, ""},
	{"method", "ping", aKey, `{}`, ""},
	{"method", "tools/list", aKey, `{}`, ""},
	{"method", "prompts/list", aKey, `{}`, ""},
	{"method", "resources/list", aKey, `{}`, ""},
	{"method", "resources/templates/list", aKey, `{}`, ""},

	{"endpoint", "GET /healthz", nothing, "/healthz", ""},
	{"endpoint", "GET /metrics", aKey, "/metrics", ""},
	{"endpoint", "POST /signin", aKey, "/signin key={SECRET}", ""},
	{"endpoint", "POST /signout", nothing, "/signout", ""},
	{"endpoint", "GET /{$}", aKey, "/", ""},
	{"page", "GET /static/{version}/{file...}", nothing, "/static/any/app.js", ""},
	{"page", "GET /", aKey, "/nowhere", "not_found"},
	{"page", "GET /{$}", aKey, "/", ""},
	{"page", "GET /{$}", aKey, "/?new=task&task={TASK}", depends},
	{"page", "GET /events", aKey, "/events?project={ID}", depends},
	{"page", "GET /activity", aKey, "/activity", ""},
	{"page", "GET /import", aKeyThatWrites, "/import", ""},
	{"page", "GET /p/{project}", aKey, "/p/{PATH}", ""},
	{"page", "GET /p/{project}/tasks", aKey, "/p/{PATH}/tasks?task={TASK}", ""},
	{"page", "GET /p/{project}/graph", aKey, "/p/{PATH}/graph", ""},
	{"page", "GET /p/{project}/agents", aKey, "/p/{PATH}/agents", ""},
	{"page", "GET /p/{project}/threads", aKey, "/p/{PATH}/threads?thread={THREAD}", ""},
	{"page", "GET /p/{project}/activity", aKey, "/p/{PATH}/activity", ""},
	{"page", "GET /p/{project}/import", aKeyThatWrites, "/p/{PATH}/import", ""},
	{"page", "GET /p/{project}/export", aKey, "/p/{PATH}/export", ""},
	{"page", "POST /tasks", aKeyThatWrites, "/tasks repo={REPO}&title=Loose", depends},
	{"page", "POST /import", aKeyThatWrites, "/import repo={REPO}&name={WORD}&text=-+[+]+{WORD}&confirm=yes", depends},
	{"page", "POST /p/{project}/tasks", aKeyThatWrites, "/p/{PATH}/tasks title={WORD}", ""},
	{"page", "POST /p/{project}/tasks/{task}", aKeyThatWrites, "/p/{PATH}/tasks/{TASK} title={WORD}+again", ""},
	{"page", "POST /p/{project}/tasks/{task}/comments", aKeyThatWrites, "/p/{PATH}/tasks/{TASK}/comments comment={WORD}&status=canceled", ""},
	{"page", "POST /p/{project}/tasks/{task}/release", aKeyThatWrites, "/p/{PATH}/tasks/{HELD}/release", ""},
	{"page", "POST /p/{project}/guidance", aKeyThatWrites, "/p/{PATH}/guidance guidance={WORD}", ""},
	{"page", "POST /p/{project}/resume", aKeyThatWrites, "/p/{PATH}/resume guidance={WORD}", ""},
	{"page", "POST /p/{project}/import", aKeyThatWrites, "/p/{PATH}/import text=-+[+]+{WORD}&confirm=yes", ""},
}
