//go:build unix

package cluster_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

//nolint:staticcheck // the SDK deprecates roots, which most clients still give
func TestRootsAndFormsWorkBehindRoundRobin(t *testing.T) {
	t.Parallel()
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			servers := startServers(testbin.NewPostgresStore(t).With(withRoot), 3)
			front := balance(t, servers)
			client := newAgent(t, front.URL, revision, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "accept", Content: args{"title": "From the form", "phase": "Start"}}, nil
				},
			})
			added := func(arguments args) string { return trial.Send(t.Context(), client, "task-write", arguments).Text }
			client.AddRoots(&mcp.Root{URI: "file:///work/acme/shop"})
			for range 6 {
				contains(t, added(args{"title": "Here"}), shop)
			}
			contains(t, added(args{"interactive": true}), "From the form")

			client.RemoveRoots("file:///work/acme/shop")
			client.AddRoots(&mcp.Root{URI: "file:///work/acme/blog"})
			inARow := 0
			testbin.Eventually(t, "every server to use the new root", func() bool {
				if inARow++; !strings.Contains(added(args{"title": "There"}), "acme/blog") {
					inARow = 0
				}
				return inARow == 9
			})
			for i, server := range servers {
				if server.Metrics(rootSecret)[`taskhelix_tool_calls_total{outcome="ok",tool="task-write"}`] == 0 {
					t.Errorf("server %d had no call", i)
				}
			}
		})
	}
}

func TestAnOlderClientCancelsAndLeavesThroughAnyServer(t *testing.T) {
	t.Parallel()
	servers := startServers(testbin.NewPostgresStore(t), 2)
	servers[0].Must("task_pick", args{"task_id": addTask(servers[0].Client, "Held")})
	hello := args{"protocolVersion": legacy, "capabilities": args{}, "clientInfo": args{"name": "old", "version": "1"}}
	session := servers[0].Post(t.Context(), "", testbin.Message("initialize", hello)).Header.Get("Mcp-Session-Id")
	send := func(server int, method, message string) testbin.Response {
		return servers[server].Send(t.Context(), method, "/mcp", message, "Content-Type", "application/json", "Mcp-Session-Id", session)
	}

	picked := make(chan testbin.Result, 1)
	go func() {
		pick := args{"name": "task_pick", "arguments": args{"project_id": shop, "agent": "waiter", "wait_seconds": 50}}
		picked <- testbin.Result{Text: send(0, http.MethodPost, testbin.Message("tools/call", pick)).Body}
	}()
	awaitWaiter(t, servers[0], "", "waiter")
	send(1, http.MethodPost, `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}`)
	soon(t, picked)

	send(1, http.MethodDelete, "")
	testbin.Eventually(t, "the session to end", func() bool {
		return send(0, http.MethodPost, testbin.Message("ping", nil)).Status == http.StatusNotFound
	})
}

func TestASignInHoldsOnEveryServer(t *testing.T) {
	t.Parallel()
	store := testbin.NewPostgresStore(t).With(withRoot)
	servers := startServers(store, 3)
	front := balance(t, servers)
	for _, secret := range []string{rootSecret, store.Must("key", "create", "viewer", "--read-only")} {
		signedIn := front.Send(t.Context(), http.MethodPost, "/signin", "key="+secret, "Content-Type", "application/x-www-form-urlencoded")
		cookie, _, _ := strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")
		everywhere := func(want int) {
			t.Helper()
			for range 2 * len(servers) {
				if got := front.Send(t.Context(), http.MethodGet, "/", "", "Cookie", cookie).Status; got != want {
					t.Fatalf("the front page gave %d, not %d", got, want)
				}
			}
		}
		everywhere(http.StatusOK)
		hides(t, secret, cookie)
		if execute(store, "SELECT FROM taskhelix_records WHERE position('"+secret+"' IN value) > 0") > 0 {
			t.Error("the secret is in the database")
		}
		front.Send(t.Context(), http.MethodPost, "/signout", "", "Cookie", cookie)
		everywhere(http.StatusUnauthorized)
	}
}
