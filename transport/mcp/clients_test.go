//nolint:staticcheck // Roots are deprecated in 2026-07-28, but clients still send them.
package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"taskhelix/messages"
	"taskhelix/transport/tools"
)

func TestToolsResourcesAndPrompts(t *testing.T) {
	inEachWay(t, func(t *testing.T, p peer) {
		session, ctx := p.connect(newClient(nil)), t.Context()
		if listed := must(session.ListTools(ctx, nil)).Tools; len(listed) != 24 {
			t.Errorf("%d tools", len(listed))
		}
		const plan = "# Shop <&>\n\n- [ ] Say \"é\" \\ \U0001F600\n"
		project := gjson.Get(p.call(session, "project_start", fmt.Sprintf(`{"prd_content":%s,"json":true}`, must(json.Marshal(plan)))), "project_id").Str

		result := must(session.CallTool(ctx, &sdk.CallToolParams{Name: "task_pick", Arguments: map[string]any{"project_id": project, "json": true}}))
		text := gjson.Parse(result.Content[0].(*sdk.TextContent).Text)
		if diff := cmp.Diff(gjson.ParseBytes(must(json.Marshal(result.StructuredContent))).Value(), text.Value()); diff != "" || text.Get("brief").Str == "" {
			t.Errorf("the two forms differ, or lack the brief: %s", diff)
		}
		if got, want := text.Get("task.agent").Str, map[bool]string{true: "root", false: "editor@mcp"}[p.overHTTP]; got != want {
			t.Errorf("the default agent is %q, want %q", got, want)
		}
		wantIn(t, p.call(session, "task_pick", `{"nonsense":1}`), "Error [invalid]")
		if _, err := session.CallTool(ctx, &sdk.CallToolParams{Name: "no_such_tool"}); err == nil {
			t.Error("an unknown tool was called")
		}

		resources := must(session.ListResources(ctx, nil)).Resources
		read := func(uri string) string {
			return must(session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})).Contents[0].Text
		}
		if len(resources) != 2 || read(resources[1].URI) != plan {
			t.Fatalf("the resources are %v", resources)
		}
		wantIn(t, read(resources[0].URI), "Progress: 0/1 tasks")
		_, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: "taskhelix://projects/proj_000000000000/prd"})
		wantIn(t, fmt.Sprint(err), "Error [not_found]")

		for name, want := range map[string]string{"plan_prd": "The goal: a kiln", "work_project": `agent: "ann"`} {
			prompt := must(session.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: map[string]string{"goal": "a kiln", "agent": "ann"}}))
			wantIn(t, prompt.Messages[0].Content.(*sdk.TextContent).Text, want)
		}
	})
}

func TestWhatModelsAlwaysReadIsSmall(t *testing.T) {
	for profile, most := range map[string]int{"all": 18_000, "worker": 6_000} {
		stdio := rigOn(t, nil, profile).serveStdio() // with no engine: a handshake waits on nothing
		stdio.send(initialize(`{}`))
		if got := stdio.receive().Get("result.instructions").Str; got != tools.Instructions || len(got) > 1500 {
			t.Errorf("the instructions take %d bytes", len(got))
		}
		stdio.send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		list := stdio.receive()
		if size := len(list.Raw); size > most-300 { // a modern reply has a few more fields
			t.Errorf("the list of %s takes %d bytes", profile, size)
		}
		wantIn(t, list.Get(`result.tools.#(name=="task-read").annotations`).Raw, `"readOnlyHint":true`, `"openWorldHint":false`)
		wantIn(t, list.Get(`result.tools.#(name=="task_add").annotations`).Raw, `"readOnlyHint":false`, `"destructiveHint":false`)
	}
}

// repository makes a folder named parent/folder whose remote is acme/NAME.
func repository(t *testing.T, name string) *sdk.Root {
	dir := filepath.Join(t.TempDir(), "parent", "my folder")
	if err := os.MkdirAll(filepath.Join(dir, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, ".git", "config"), []byte("[remote \"origin\"]\nurl = git@example.com:acme/"+name+".git\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return &sdk.Root{URI: "file://" + strings.ReplaceAll(filepath.ToSlash(dir), " ", "%20")}
}

func TestScopeComesFromRoots(t *testing.T) {
	inEachWay(t, func(t *testing.T, p peer) {
		client, first := newClient(nil), repository(t, "first")
		client.AddRoots(first)
		session := p.connect(client)
		p.do("budget_set", `{"api_key":"root","total":100}`)
		wantIn(t, p.call(session, "task-write", `{"title":"T"}`), "backlog of acme/first")
		if spent := p.do("budget_status", `{"api_key":"root"}`).Get("spent").Int(); p.overHTTP && spent != 1 {
			t.Errorf("a call that asked for roots cost %d", spent)
		}
		client.RemoveRoots(first.URI)
		client.AddRoots(repository(t, "second"))
		wantIn(t, p.call(session, "task-write", `{"title":"T"}`), "backlog of acme/second")
	})
}

func TestLimitedKeySeesNeitherTheDiskNorOtherProjects(t *testing.T) {
	for _, revision := range []string{legacy, modern} {
		p := peer{newRig(t), true, revision}
		hidden := p.do("task_add", `{"project_id":"acme/hidden","title":"Secret"}`).Get("project_id").Str
		client := newClient(nil)
		client.AddRoots(repository(t, "hidden"))
		session := p.connectAs(client, p.createKey("guest", "parent/my folder"))
		wantIn(t, p.call(session, "task-write", `{"title":"T"}`), "backlog of parent/my folder")
		if resources := must(session.ListResources(t.Context(), nil)).Resources; len(resources) != 1 || strings.Contains(resources[0].URI, hidden) {
			t.Errorf("the key sees %v", resources)
		}
		for _, project := range []string{hidden, "acme/hidden"} {
			_, err := session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "taskhelix://projects/" + project + "/status"})
			wantIn(t, fmt.Sprint(err), "Error [not_found]")
		}
	}
}

func TestResourcesArePaged(t *testing.T) {
	p := peer{newRig(t), false, modern}
	for i := range messages.MaxLimit + 5 {
		p.do("task_add", fmt.Sprintf(`{"project_id":"acme/r%d","title":"T"}`, i))
	}
	seen := map[string]bool{}
	for resource, err := range p.connect(newClient(nil)).Resources(t.Context(), nil) {
		seen[must(resource, err).URI] = true
	}
	if len(seen) != messages.MaxLimit+5 {
		t.Errorf("listed %d resources", len(seen))
	}
}

func TestInteractiveWrite(t *testing.T) {
	inEachWay(t, func(t *testing.T, p peer) {
		const arguments = `{"interactive":true,"phase":"Given","json":true}`
		wantIn(t, p.call(p.connect(newClient(nil)), "task-write", arguments), "Error [invalid]", "missing: title, description")

		answers := make(chan *sdk.ElicitResult, 2)
		answers <- &sdk.ElicitResult{Action: "decline"}
		answers <- &sdk.ElicitResult{Action: "accept", Content: map[string]any{"title": "From the user"}}
		close(answers)
		client := newClient(&sdk.ClientOptions{ElicitationHandler: func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			wantIn(t, gjson.GetBytes(must(json.Marshal(request.Params.RequestedSchema)), "properties.@keys").Raw, `["description","title"]`)
			return <-answers, nil
		}})
		client.AddRoots(repository(t, "shop"))
		session := p.connect(client)
		wantIn(t, p.call(session, "task-write", arguments), "no task was created")
		wantIn(t, p.call(session, "task-write", arguments), `"title":"From the user"`, `"phase":"Given"`, `"task_code":"T01"`, `"repo":"acme/shop"`)
	})
}

func TestCanceledWaitLeavesNoClaim(t *testing.T) {
	inEachWay(t, func(t *testing.T, p peer) {
		p.exhaustedProject()
		session := p.connect(newClient(nil))
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: "task_pick", Arguments: json.RawMessage(waitingPick)})
		}()
		p.untilWaiting(1)
		cancel()
		p.untilWaiting(0)
		p.do("task_add", `{"project_id":"acme/cwd","title":"Free"}`)
		wantIn(t, p.call(session, "task_pick", waitingPick), "Picked: ")
	})
}
