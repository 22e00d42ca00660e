package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"taskhelix/messages"
)

func TestArgumentsAreReadKindly(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ member, path, want string }{
		{`"priority":"5"`, "priority", `5`},
		{`"priority":2.0`, "priority", `2`},
		{`"phase":544`, "phase", `"544"`},
		{`"phase":true`, "phase", `"true"`},
		{`"task_code":1`, "task_code", `"1"`},
		{`"code":"A","task_code":"A"`, "task_code", `"A"`},
		{`"tags":"one"`, "tags", `["one"]`},
		{`"tags":"[\"a\", 2]"`, "tags", `["a","2"]`},
		{`"tags":["a",null,""]`, "tags", `["a"]`},
		{`"tags":"[]"`, "tags", `[]`},
		{`"files":"[ab].go"`, "files", `["[ab].go"]`},
		{`"metadata":"{\"n\":12345678901234567890}"`, "metadata", `{"n":12345678901234567890}`},
		{`"status":" BackLog"`, "status", `"backlog"`},
		{`"description":"[1]"`, "description", `"[1]"`},
		{`"description":"caf\u00e9 \ud83d\ude00 <b>"`, "description", `"café 😀 <b>"`},
		{"\"description\":\"a\xffb\"", "description", "\"a\uFFFDb\""},
		{`"priority":null,"interactive":"False","tasks":[ ],"id":"","nonsense":null,"more":[]`, "priority", `3`},
	} {
		wantJSON(t, r.json("task-write", `{"title":"T",%s}`, c.member), c.path, c.want)
	}
	r.ok("task-read", `{"id":1,"json":"true"}`).has(`"task_code":"1"`)
	r.ok("task-write", `%q`, `{"tasks":"[{\"title\":\"Inside two strings\"}]"}`).has("Inside two strings")
	r.ok("project_list", ``)
	r.ok("project_list", `null`)
}

func TestBadArgumentsAreRefused(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ tool, arguments, says string }{
		{"task_add", `{"title":"T","titel":"x"}`, `"titel". Use only: project_id, title, description`},
		{"task_add", `{"title":"T","priority":"high"}`, "from 1 (highest) to 5"},
		{"task_add", `{"title":"T","priority":0}`, "priority is 0"},
		{"task_add", `{"title":"T","priority":1.5}`, "whole number"},
		{"task_add", `{"title":"T","priority":1e40}`, "whole number"},
		{"task_add", `{"title":{"a":1}}`, "Give a string"},
		{"task_add", `{"title":"T","files":[["a"]]}`, "list of strings"},
		{"task_add", `{}`, "title"},
		{"task_add", `[1]`, "object"},
		{"task_add", `{"title":`, "not valid JSON"},
		{"task_update", `{"title":"Would be created"}`, "task_id"},
		{"task_pick", `{"lease_seconds":0}`, "604800"},
		{"task_pick", `{"resume":"perhaps"}`, "true or false"},
		{"task_pick", `{"wait_seconds":-1}`, "0 or more"},
		{"task-write", `{"tasks":[{"title":"A"},{"ids":["T01","T01"],"phase":"P"},{"description":"D"}]}`, "tasks[2]: title is missing"},
		{"task-read", `{"offset":-1}`, "0 or more"},
		{"task-write", `{"title":"T","code":"A","task_code":"B"}`, "twice"},
		{"task-write", `{"title":"T","metadata":[1]}`, "an object"},
		{"task-write", `{"tasks":[{"title":"Good"},{"titel":"x"},7]}`, "tasks[1]: Unknown argument"},
		{"task-write", `{"tasks":[{"title":"Good"},{"titel":"x"},7]}`, "tasks[2]: Expected an object"},
		{"task-write", `{"interactive":true,"phase":"P"}`, "missing: title, description"},
		{"handoff-write", `{"summary":"s","expires_at":"tomorrow"}`, "a time such as"},
		{"handoff-write", `{"summary":"s","agent":"a","from_agent":"b"}`, "differ"},
		{"handoff-write", `{"summary":"s","status":"accepted"}`, "give its id"},
		{"budget_set", `{"api_key":"root"}`, "total"},
	} {
		r.refused(messages.Invalid, c.tool, "%s", c.arguments).has(c.says)
	}
	r.refused(messages.TooLarge, "task-write", `{"tasks":[%s{}]}`, strings.Repeat(`{"title":"T"},`, messages.MaxItems))
	r.refused(messages.TooLarge, "task_add", `{"title":%q}`, strings.Repeat("x", messages.MaxRequestBytes))
	r.refused(messages.NotFound, "task_ad", `{}`).has("task_add")
	wantJSON(t, r.json("project_list", `{}`), "total", "0")
}

func TestNothingIsDroppedSilently(t *testing.T) {
	r := newRig(t)
	r.ok("task-write", `{"title":"T","description":"Kept","tags":"a","phase":""}`).lacks("Note")
	r.ok("task_update", `{"task_id":"T01","description":"","files":null,"priority":1}`).has("Changed: priority\n", "left as they were: description, files. To empty")
	r.ok("task-write", `{"tasks":[{"code":"T01","tags":[],"metadata":{}}],"phase":"P"}`).has("Unchanged: ", "were: metadata, tags.", "no use for them: phase.")
	wantJSON(t, r.json("task-read", `{"code":"T01","phase":"P"}`), "description", `"Kept"`, "tags", `["a"]`, "notes.#", "1")
	r.ok("task_update", `{"task_id":"T01","description":"","clear":"description"}`).has("Changed: description").lacks("Note")
}

// Each declared argument must reach the engine, or shape the reply, in at least one of its tool's modes.
func TestEveryArgumentHasAUse(t *testing.T) {
	samples := map[kind]string{
		aText: `"x"`, aWord: `"x"`, aNumber: `1`, aFlag: `true`, aTime: `"2999-01-01"`, aList: `["x"]`, anObject: `{"a":1}`, aValue: `1`, someWords: `"x"`, someObjects: `[{}]`,
	}
	modes := map[string][]string{
		"project_start": {`"prd_content":"x",`},
		"task_add":      {`"title":"x",`},
		"task_update":   {`"task_id":"x",`},
		"task-read":     {`"id":"x","field":"x",`},
		"claim-manage":  {`"task_id":"x",`, `"release":true,`},
		"handoff-write": {`"id":"x",`},
		"budget_set":    {`"api_key":"x",`, `"total":1,`},
	}
	for _, tool := range table {
		for _, p := range tool.accepted.all {
			used := false
			for _, mode := range append(modes[tool.Name], "") {
				set := &Set{config: Config{Asker: askerFunc(func(context.Context, messages.Caller, messages.Request) (any, error) { return nil, context.Canceled })}}
				c := newCall(t.Context(), set, script{}, messages.Caller{}, tool)
				_ = c.run(fmt.Sprintf(`{%s%q:%s}`, mode, p.name, samples[p.kind]))
				used = used || c.find(p.name).used
			}
			if !used {
				t.Errorf("%s never reads %s", tool.Name, p.name)
			}
		}
	}
}

func FuzzArguments(f *testing.F) {
	for i := range table {
		f.Add(uint8(i), `{"json":true}`)
		f.Add(uint8(i), `{"id":"T01","task_id":1,"title":"a\nb","tags":"[\"x\"]","limit":"5"}`)
	}
	f.Add(uint8(14), `{"tasks":[{"title":"a","checklist":[{"text":1}],"metadata":"{\"a\":[]}"},"{\"ids\":[\"T01\"],\"clear\":\"tags\"}"],"json":1}`)
	f.Add(uint8(15), `{"code":"T01","field":"comments.0","from":3}`)
	r := newRig(f)
	r.caller.Local = false // so that no file is read
	r.ok("task_add", `{"title":"First"}`)
	f.Fuzz(func(t *testing.T, which uint8, arguments string) {
		var waits struct {
			Seconds any `json:"wait_seconds"`
		}
		if _ = json.Unmarshal([]byte(arguments), &waits); waits.Seconds != nil {
			t.Skip()
		}
		fuzzed := *r
		fuzzed.TB = t
		if result := fuzzed.call(table[int(which)%len(table)].Name, "%s", arguments); result.Code == messages.Internal || result.Text == "" {
			t.Errorf("the reply is %q", result.Text)
		}
	})
}
