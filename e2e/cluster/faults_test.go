//go:build unix

package cluster_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

func TestASwarmOutlivesAKillAFreezeAndADatabaseCrash(t *testing.T) {
	store, database := ownDatabase(t)
	store = store.With(withRoot)
	payer := store.Must("key", "create", "payer")
	servers := startServers(store, 3)
	front := balance(t, servers)

	const agents = 32
	var patience impatience
	var workers, contenders []trial.Client
	for n := range agents {
		workers = append(workers, patience.of(newAgent(t, front.URL, revisions[n%2], nil)))
	}
	for _, revision := range revisions {
		contenders = append(contenders, patience.of(newAgent(t, front.URL, revision, nil)))
	}
	swarm := trial.Swarm{Clients: workers, Store: store, Agents: agents, Tasks: trial.Size(2000, 10_000), Seed: trial.Seed(t)}
	contest := trial.Contest{
		Clients: contenders, Payers: []trial.Client{patience.of(testbin.NewClient(t, front.URL, payer))}, PayingKey: "payer", Seed: swarm.Seed,
	}

	t.Log(swarm.Run(t, func(completed func() int) {
		t.Log(contest.Run(t, func(history *trial.History) {
			progress := func(tasks, calls int) {
				t.Helper()
				if completed() == swarm.Tasks {
					t.Fatal("the swarm finished before the faults did")
				}
				tasks, calls = min(tasks+completed(), swarm.Tasks), calls+history.Count("calls answered")
				testbin.Eventually(t, "progress", func() bool { return t.Failed() || completed() >= tasks && history.Count("calls answered") >= calls })
			}
			progress(200, 300)
			servers[0].Kill()
			progress(100, 100)
			patience.short.Store(true)
			thaw := freeze(servers[1])
			progress(20, 5)
			database("restart")
			progress(20, 5)
			thaw()
			patience.short.Store(false)
			progress(100, 100)
			servers[0].Restart()
			progress(100, 300)
		}))
	}))
	t.Logf("%d calls were given up on while a server was frozen", patience.givenUp.Load())
	if patience.givenUp.Load() == 0 {
		t.Error("no call reached the frozen server")
	}
	store.Must("check")
}

// An impatience makes clients give up on slow calls for a while, as they must when a server is frozen.
// At other times they wait, so that a loaded machine causes no unknown outcomes.
type impatience struct {
	short   atomic.Bool
	givenUp atomic.Int64
}

type impatient struct {
	*impatience
	client trial.Client
}

func (i *impatience) of(client trial.Client) trial.Client { return impatient{i, client} }

func (c impatient) Call(ctx context.Context, tool string, arguments args) (testbin.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var result testbin.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = c.client.Call(ctx, tool, arguments)
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return result, err
		case <-time.After(time.Second):
			if c.short.Load() {
				c.givenUp.Add(1)
				return testbin.Result{}, context.DeadlineExceeded
			}
		}
	}
}

// The revisions of MCP without sessions and with them.
const modern, legacy = "2026-07-28", "2025-11-25"

var revisions = []string{modern, legacy}

// An agent is the official MCP client with the root key. It connects again if its connection has closed.
type agent struct {
	*mcp.Client
	transport *mcp.StreamableClientTransport
	revision  string

	mu      sync.Mutex
	session *mcp.ClientSession
}

type signed struct{ *http.Transport }

func (s signed) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", testbin.Bearer(rootSecret))
	return s.Transport.RoundTrip(request)
}

func newAgent(t testing.TB, endpoint, revision string, options *mcp.ClientOptions) *agent {
	connections := signed{&http.Transport{MaxIdleConnsPerHost: 16}}
	t.Cleanup(connections.CloseIdleConnections)
	a := &agent{
		Client:    mcp.NewClient(&mcp.Implementation{Name: "sdk", Version: "1"}, options),
		transport: &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: connections}},
		revision:  revision,
	}
	t.Cleanup(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.session != nil {
			a.session.Close()
		}
	})
	return a
}

func (a *agent) connect(ctx context.Context, closed *mcp.ClientSession) (_ *mcp.ClientSession, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.session == nil || a.session == closed {
		a.session, err = a.Connect(ctx, a.transport, &mcp.ClientSessionOptions{ProtocolVersion: a.revision})
	}
	return a.session, err
}

func (a *agent) Call(ctx context.Context, tool string, arguments args) (testbin.Result, error) {
	session, err := a.connect(ctx, nil)
	if err != nil {
		return testbin.Result{}, err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if errors.Is(err, mcp.ErrConnectionClosed) {
		_, _ = a.connect(ctx, session) // else the next call tries
	}
	if err != nil {
		return testbin.Result{}, err
	}
	return testbin.Result{Text: result.Content[0].(*mcp.TextContent).Text, IsError: result.IsError}, nil
}

func TestWhileTheDatabaseIsAwayCallsSaySoAndAfterwardsAllRecovers(t *testing.T) {
	t.Parallel()
	store, database := ownDatabase(t)
	store = store.With(withRoot, "TASKHELIX_LOG_LEVEL=debug")
	secret := store.Must("key", "create", "ci")
	servers := startServers(store, 2)
	one := servers[0].As(rootSecret)
	held := addTask(one, "Held")
	one.Must("task_pick", args{"task_id": held})
	picked := waitForTask(t, servers[1], secret)

	database("crash")
	var said []string
	for _, server := range servers {
		if got := health(t, server); got.Status != http.StatusServiceUnavailable {
			t.Errorf("/healthz: %v", got)
		}
		for _, key := range []string{rootSecret, secret, "a-key-that-may-be-new"} {
			for tool, arguments := range map[string]args{"task-read": {"id": held}, "task_add": {"project_id": shop, "title": "Lost"}} {
				reply := trial.Send(t.Context(), server.As(key), tool, arguments)
				contains(t, reply.Text, "store could not be read")
				said = append(said, reply.Text)
			}
		}
	}
	for _, command := range []string{"serve", "projects"} {
		run := store.With("TASKHELIX_HTTP_ADDR=127.0.0.1:0").Run(command)
		contains(t, run.Stderr.String(), "PostgreSQL", "unreachable")
		said = append(said, run.Stderr.String())
	}

	database("restart")
	for _, server := range servers {
		testbin.Eventually(t, "health", func() bool { return health(t, server).Status == http.StatusOK })
		said = append(said, server.Stderr.String())
	}
	next := addTask(one, "Next")
	contains(t, soon(t, picked).Text, "Picked: "+next)
	one.Must("task_complete", args{"task_id": held, "evidence": "Done."})
	contains(t, store.Must("check"), "is sound: 1 project, 2 tasks")
	password, _ := must(url.Parse(store.Path)).User.Password()
	hides(t, password, said...)
}
