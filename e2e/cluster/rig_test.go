//go:build unix

// Package cluster_test runs several servers on one PostgreSQL, alone and behind nginx.
// It needs TASKHELIX_TEST_POSTGRES, and then Debian's postgresql and nginx.
package cluster_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

type args = testbin.Args

const (
	rootSecret = "the-root-secret-of-this-test"
	withRoot   = "TASKHELIX_API_KEY=" + rootSecret
	shop       = "acme/shop"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in: %s", part, text)
		}
	}
}

// ownDatabase starts a PostgreSQL that no other test uses. The function runs a verb of .ci/postgres on it.
func ownDatabase(t testing.TB) (*testbin.Store, func(verb string)) {
	t.Helper()
	if os.Getenv("TASKHELIX_TEST_POSTGRES") == "" {
		t.Skip("needs TASKHELIX_TEST_POSTGRES, which .ci/postgres can give")
	}
	script := func(words ...string) string {
		run := testbin.Start(t, exec.Command("../../.ci/postgres", words...))
		if run.Wait() != 0 {
			t.Fatalf(".ci/postgres %s: %s", words[0], run.Stderr)
		}
		return strings.TrimSpace(run.Stdout.String())
	}
	store := testbin.NewStore(t)
	store.Path = script("start")
	t.Cleanup(func() { script("stop", store.Path) })
	return store, func(verb string) { script(verb, store.Path) }
}

// execute runs SQL in a store's schema, and returns the number of rows.
func execute(store *testbin.Store, sql string) int64 {
	store.T.Helper()
	ctx := context.Background()
	conn := must(pgx.Connect(ctx, store.Path))
	defer conn.Close(ctx)
	return must(conn.Exec(ctx, sql)).RowsAffected()
}

// override defines functions that the store's servers find before PostgreSQL's own.
func override(store *testbin.Store, sql string) {
	execute(store, sql)
	store.Path += ",pg_catalog"
}

func schemaOf(store *testbin.Store) string {
	return must(url.Parse(store.Path)).Query().Get("search_path")
}

var (
	firstPort  = rand.Int32N(10_000)
	portsTaken atomic.Int32
)

// freeAddr is below the ports that the system hands out, so no other test's server takes that of a killed one.
func freeAddr() string {
	for range 1000 {
		addr := fmt.Sprint("127.0.0.1:", 10_000+(firstPort+portsTaken.Add(1))%10_000)
		if listener, err := net.Listen("tcp", addr); err == nil {
			listener.Close()
			return addr
		}
	}
	panic("no port is free")
}

func startServers(store *testbin.Store, n int) (servers []*testbin.HTTP) {
	store.T.Helper()
	for range n {
		servers = append(servers, store.HTTPAt(freeAddr()))
	}
	return servers
}

// balance starts nginx before three servers, with the configuration in the manual.
func balance(t testing.TB, servers []*testbin.HTTP) *testbin.HTTP {
	t.Helper()
	addr, prefix := freeAddr(), t.TempDir()
	site := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(must(os.ReadFile("../../docs/postgres.md")))[1]
	addresses := []string{"listen 80;", "listen " + addr + ";"}
	for i, server := range servers {
		addresses = append(addresses, fmt.Sprintf("10.0.0.%d:8642", i+1), server.Addr)
	}
	config := strings.NewReplacer(addresses...).Replace(string(site))
	if strings.Contains(config, ":8642") || strings.Count(config, "listen ") != strings.Count(config, "listen 127.0.0.1:") {
		t.Fatalf("the configuration names an address that is not this test's:\n%s", config)
	}
	config = `daemon off; master_process off; pid nginx.pid; error_log stderr crit; events { worker_connections 1000; }
		http { access_log off; client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;` +
		config + "}"
	path := filepath.Join(prefix, "nginx.conf")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	onPath, _ := exec.LookPath("nginx")
	nginx := testbin.Start(t, exec.Command(cmp.Or(onPath, "/usr/sbin/nginx"), "-p", prefix, "-c", path))
	front := &testbin.HTTP{Process: nginx, Addr: addr, URL: "http://" + addr + "/mcp"}
	testbin.Eventually(t, "nginx", func() bool {
		if nginx.Exited() {
			t.Fatalf("nginx: %s", nginx.Stderr)
		}
		return health(t, front).Status == http.StatusOK
	})
	return front
}

func health(t testing.TB, server *testbin.HTTP) testbin.Response {
	return server.Send(t.Context(), http.MethodGet, "/healthz", "")
}

// freeze returns once the server has stopped, which a signal alone does not wait for.
func freeze(server *testbin.HTTP) (thaw func()) {
	server.Signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	for {
		if _, err := syscall.Wait4(server.PID(), &status, syscall.WUNTRACED, nil); err != syscall.EINTR { //nolint:errorlint // a bare Errno
			return func() { server.Signal(syscall.SIGCONT) }
		}
	}
}

func addTask(client *testbin.Client, title string) string {
	return client.Must("task_add", args{"project_id": shop, "title": title}).ID("task_")
}

// refused makes a call that has to fail with this code.
func refused(t testing.TB, client trial.Client, code trial.Outcome, tool string, arguments args) {
	t.Helper()
	if reply := trial.Send(t.Context(), client, tool, arguments); reply.Outcome != code {
		t.Fatalf("%s %v: want %s, got %v", tool, arguments, code, reply)
	}
}

// waitForTask returns once a pick is waiting in the server. The project needs unfinished work.
func waitForTask(t testing.TB, server *testbin.HTTP, secret string) <-chan testbin.Result {
	t.Helper()
	agent := fmt.Sprint("waiter-", rand.Uint32())
	picked := server.As(secret).Go("task_pick", args{"project_id": shop, "agent": agent, "wait_seconds": 50})
	awaitWaiter(t, server, secret, agent)
	return picked
}

func awaitWaiter(t testing.TB, server *testbin.HTTP, secret, agent string) {
	t.Helper()
	path := "/p/" + projectID(server.As(secret)) + "/agents"
	testbin.Eventually(t, "the pick to wait", func() bool {
		return strings.Contains(server.Send(t.Context(), http.MethodGet, path, "", "Authorization", testbin.Bearer(secret)).Body, agent)
	})
}

// soon gives up before a pick's own deadline, at which it would look again without being woken.
func soon(t testing.TB, picked <-chan testbin.Result) (result testbin.Result) {
	t.Helper()
	select {
	case result = <-picked:
	case <-time.After(30 * time.Second):
		t.Fatal("the waiting pick was not woken")
	}
	return result
}

func projectID(client *testbin.Client) string { return client.Must("project_list", nil).ID("proj_") }
