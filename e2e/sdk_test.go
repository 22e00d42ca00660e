package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"taskhelix/internal/testbin"
)

const checkoutPRD = `# Checkout

Let shoppers pay.

## Task: Design the schema
Orders and payments.

## Task: Build the API
Depends on: Design the schema
`

// An sdkClient is the official MCP client, which shares no code with the server.
type sdkClient struct {
	t       *testing.T
	session *mcp.ClientSession
}

func (c *sdkClient) connect(transport mcp.Transport) {
	session := must(mcp.NewClient(&mcp.Implementation{Name: "sdk", Version: "1"}, nil).Connect(c.t.Context(), transport, nil))
	c.t.Cleanup(func() { session.Close() })
	c.session = session
}

// call checks that the reply matches a pattern, and returns the pattern's groups.
func (c *sdkClient) call(tool string, arguments args, pattern string) []string {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	match := regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(text)
	if match == nil || result.IsError != strings.HasPrefix(pattern, "^Error") {
		c.t.Fatalf("%s: want %s, got (isError %v):\n%s", tool, pattern, result.IsError, text)
	}
	return match[1:]
}

func TestFromPRDToMergeOnStdio(t *testing.T) {
	t.Parallel()
	store, client := testbin.NewStore(t), &sdkClient{t: t}
	start := func() { client.connect(&mcp.CommandTransport{Command: store.Command()}) }
	start()
	fromPRDToMerge(client, func() {
		if err := client.session.Close(); err != nil {
			t.Errorf("the server did not stop cleanly: %v", err)
		}
		start()
	})
	store.Must("check")
}

func TestFromPRDToMergeOverHTTP(t *testing.T) {
	t.Parallel()
	store, client := testbin.NewStore(t), &sdkClient{t: t}
	server := store.HTTP()
	connections := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // none outlives the server
	client.connect(&mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: connections})
	fromPRDToMerge(client, server.Restart)
	if code := server.Stop(); code != 0 {
		t.Errorf("SIGTERM gave exit code %d", code)
	}
	store.Must("check")
}

func fromPRDToMerge(c *sdkClient, restart func()) {
	ids := c.call("project_start", args{"prd_content": checkoutPRD},
		`Project started: (proj_\w+).*\[pending\] (task_[\w-]+): Design the schema.*\[pending\] (task_[\w-]+): Build the API`)
	project, schema, api := ids[0], ids[1], ids[2]
	c.call("task_pick", args{"task_id": api}, `^Error \[not_ready\].*Design the schema`)

	claim := c.call("task_pick", args{"project_id": project}, `Picked: `+schema+`.*Claim: ([\w-]+)`)[0]
	thread := c.call("thread_start", args{"task_id": schema, "intent": "Model the orders"}, `Thread started: (thread_[\w-]+).*# Primary Objective\s+Model the orders`)[0]
	c.call("thread_report", args{"thread_id": thread, "report": "Amounts are kept in cents.", "done": true}, `Amounts are kept in cents`)

	restart()

	c.call("project_merge", args{"project_id": project}, `^Error \[not_ready\].*Build the API`)
	c.call("task_complete", args{"task_id": schema, "claim": claim, "evidence": "The migration ran."}, `Completed: `+schema+`.*Progress: 1/2 tasks`)
	c.call("task_pick", args{"project_id": project}, `Picked: `+api+`.*The migration ran`)
	c.call("thread_start", args{"task_id": api, "intent": "Add the endpoints"},
		`# Previous Thread Reports.*Amounts are kept in cents.*# Completed Tasks.*Design the schema`)
	c.call("task_complete", args{"task_id": api, "evidence": "The tests pass."}, `Progress: 2/2 tasks`)
	c.call("project_merge", args{"project_id": project}, `Project merged successfully. 2 tasks completed, 0 tasks failed.`)
}
