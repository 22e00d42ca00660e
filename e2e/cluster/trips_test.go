//go:build unix

package cluster_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"taskhelix/actors"
	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
	"taskhelix/messages"
	"taskhelix/persistence"
	"taskhelix/persistence/postgres"
	"taskhelix/transport/httpserver"
	"taskhelix/transport/mcp"
	"taskhelix/transport/tools"
)

// A counted store notes each round trip that a call waits for.
type counted struct {
	persistence.Shared
	mu      sync.Mutex
	trips   []string
	records int // that Since returned

	beforeCommit atomic.Value // a func()
}

func (c *counted) note(trip, scope string, records int) {
	kind := "project"
	if !strings.HasPrefix(scope, messages.ProjectPrefix) {
		kind, _, _ = strings.Cut(scope, "/")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trips, c.records = append(c.trips, trip+" "+kind), c.records+records
}

func (c *counted) take() (trips string, records int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	trips, records = strings.Join(c.trips, ", "), c.records
	c.trips, c.records = nil, 0
	return trips, records
}

// Follow hears of no commit, so that only calls reach the store.
func (c *counted) Follow(ctx context.Context, follower persistence.Follower) {
	c.Shared.Follow(ctx, announcementsOnly{follower})
}

type announcementsOnly struct{ persistence.Follower }

func (announcementsOnly) Changed(string) {}
func (announcementsOnly) Missed()        {}

func (c *counted) Commit(ctx context.Context, scope string, expect uint64, batch persistence.Batch) error {
	if before, ok := c.beforeCommit.Load().(func()); ok {
		before()
	}
	err := c.Shared.Commit(ctx, scope, expect, batch)
	if errors.Is(err, persistence.ErrConflict) {
		c.note("lose", scope, 0)
	} else {
		c.note("commit", scope, 0)
	}
	return err
}

func (c *counted) Since(ctx context.Context, scope string, after uint64) (persistence.Changes, error) {
	changes, err := c.Shared.Since(ctx, scope, after)
	c.note("read", scope, len(changes.Records))
	return changes, err
}

func (c *counted) Get(ctx context.Context, scope string, keys []string) ([][]byte, error) {
	c.note("get", scope, 0)
	return c.Shared.Get(ctx, scope, keys)
}

func (c *counted) Head(ctx context.Context, scope string) (persistence.Head, error) {
	c.note("head", scope, 0)
	return c.Shared.Head(ctx, scope)
}

func (c *counted) Heads(ctx context.Context, group string) ([]persistence.Head, error) {
	c.note("list", messages.ProjectPrefix, 0)
	return c.Shared.Heads(ctx, group)
}

// countedServer runs a server in this process, and returns its MCP endpoint.
func countedServer(t *testing.T, store *testbin.Store) (*counted, *actors.Engine, string) {
	database := &counted{Shared: must(postgres.Open(t.Context(), store.Path))}
	engine := actors.New(database, actors.Options{})
	set := must(tools.New(tools.Config{Asker: engine}))
	server := must(httpserver.Listen(t.Context(), httpserver.Config{
		Addr: "127.0.0.1:0", Asker: engine, MCP: mcp.New(mcp.Config{Tools: set, Asker: engine}),
	}))
	served := make(chan error)
	go func() { served <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := errors.Join(<-served, engine.Close(), database.Close()); err != nil {
			t.Error(err)
		}
	})
	return database, engine, "http://" + server.Addr() + "/mcp"
}

func TestTheRoundTripsOfACall(t *testing.T) {
	t.Parallel()
	store := testbin.NewPostgresStore(t)
	database, _, endpoint := countedServer(t, store)
	client := testbin.NewClient(t, endpoint, "")
	task := addTask(client, "First")
	costs := func(want, tool string, arguments args) {
		t.Helper()
		database.take()
		client.Must(tool, arguments)
		if got, _ := database.take(); got != want {
			t.Errorf("%s %v made the trips: %s\nwant: %s", tool, arguments, got, want)
		}
	}
	const read, write = "read project", "read project, commit project"
	add := args{"project_id": shop, "title": "More"}
	costs(read, "task-read", args{"id": task})
	costs(write, "task_add", add)
	costs(write, "task_pick", args{"project_id": shop})
	costs(write, "task_complete", args{"task_id": task, "evidence": "Done."})
	costs("read project, get project, commit project", "task_add", trial.With(add, "request_id", rand.Text()))

	client = testbin.NewClient(t, endpoint, store.Must("key", "create", "ci"))
	addTask(client, "The server learns of the key")
	costs("read budget, "+write, "task_add", add)
	store.Must("call", "budget_set", `{"api_key": "ci", "total": 100}`)
	costs("read budget, commit budget, "+write, "task_add", add)
}

func TestCatchingUpCostsWhatChanged(t *testing.T) {
	t.Parallel()
	store := testbin.NewPostgresStore(t)
	database, _, endpoint := countedServer(t, store)
	here, elsewhere := testbin.NewClient(t, endpoint, ""), store.HTTP().Client
	var tasks []args
	for n := range 1000 {
		tasks = append(tasks, args{"title": fmt.Sprint("Part ", n)})
	}
	here.Must("task-write", args{"project_id": shop, "tasks": tasks})
	task := addTask(elsewhere, "One more")
	database.take()
	here.Must("task-read", args{"id": task})
	if _, records := database.take(); records < 1 || records > 3 {
		t.Errorf("one new task took %d records", records)
	}
}

func TestABatchThatLosesItsTurnCostsFewTrips(t *testing.T) {
	t.Parallel()
	const calls = 20
	store := testbin.NewPostgresStore(t)
	database, engine, endpoint := countedServer(t, store)
	here, elsewhere := testbin.NewClient(t, endpoint, ""), store.HTTP().Client
	addTask(here, "First")
	database.take()

	committing, beaten := make(chan struct{}), make(chan struct{})
	database.beforeCommit.Store(sync.OnceFunc(func() {
		close(committing)
		select {
		case <-beaten:
		case <-t.Context().Done():
		}
	}))
	var added []<-chan testbin.Result
	for range 1 + calls {
		added = append(added, here.Go("task_add", args{"project_id": shop, "title": "More", "request_id": rand.Text()}))
		<-committing
	}
	testbin.Eventually(t, "the calls to queue", func() bool {
		return must(messages.Ask(t.Context(), engine, messages.Caller{}, messages.GetStats{})).QueueDepth == 1+calls
	})
	addTask(elsewhere, "The winner")
	database.take()
	close(beaten)
	for _, result := range added {
		(<-result).ID("task_")
	}
	// A call that is admitted may not have reached its actor yet, and then makes a batch of its own.
	if trips, _ := database.take(); !strings.HasPrefix(trips, "lose project") || strings.Count(trips, "get") > calls/2 {
		t.Errorf("%d calls made the trips: %s", 1+calls, trips)
	}
}

func TestASlowBatchGetsItsTurn(t *testing.T) {
	t.Parallel()
	store := testbin.NewPostgresStore(t)
	database, _, endpoint := countedServer(t, store)
	here, elsewhere := testbin.NewClient(t, endpoint, ""), store.HTTP().Client
	ctx, stop := context.WithCancel(t.Context())
	var rivals sync.WaitGroup
	defer rivals.Wait()
	defer stop()
	var commits atomic.Int64
	for range 8 {
		rivals.Go(func() {
			for trial.Send(ctx, elsewhere, "project_log", args{"project_id": shop, "message": "Quick."}).Outcome == trial.OK {
				commits.Add(1)
			}
		})
	}
	rivalsGoOn := func() {
		from := commits.Load()
		testbin.Eventually(t, "the other server's commits", func() bool { return commits.Load() > from+20 })
	}
	rivalsGoOn()
	database.beforeCommit.Store(func() { time.Sleep(500 * time.Millisecond) })
	addTask(here, "Slow")
	rivalsGoOn()
}
