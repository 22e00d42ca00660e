package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSchema returns the URL of an empty schema that lasts as long as the test.
func newSchema(t testing.TB) *url.URL {
	server := os.Getenv("TASKHELIX_TEST_POSTGRES")
	if server == "" {
		t.Skip("TASKHELIX_TEST_POSTGRES is not set; see .ci/postgres")
	}
	execute := func(sql string) {
		conn, err := pgx.Connect(context.Background(), server)
		check(t, err)
		_, err = conn.Exec(context.Background(), sql)
		check(t, errors.Join(err, conn.Close(context.Background())))
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute("CREATE SCHEMA " + schema)
	t.Cleanup(func() { execute("DROP SCHEMA " + schema + " CASCADE") })
	address, err := url.Parse(server)
	check(t, err)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address
}

func connect(t testing.TB, address *url.URL, patience time.Duration) *Store {
	store, err := open(t.Context(), address.String(), patience)
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) persistence.Store { return connect(t, newSchema(t), time.Minute) })
}

func TestSharing(t *testing.T) {
	address := newSchema(t)
	storetest.RunShared(t, connect(t, address, time.Minute), connect(t, address, time.Minute))
}

func TestACommitThatFailsIsAnnouncedInCaseItWasWritten(t *testing.T) {
	address := newSchema(t)
	store, events := connect(t, address, time.Minute), storetest.Follow(t, connect(t, address, time.Minute))
	storetest.MustCommit(t, store, "a", 0, storetest.Batch())
	events.Want(t, "changed a")
	check(t, store.query(t.Context(), statement{sql: "DROP PROCEDURE taskhelix_commit"}))
	if err := store.Commit(t.Context(), "a", 1, storetest.Batch()); err == nil || errors.Is(err, persistence.ErrConflict) {
		t.Fatalf("got %v", err)
	}
	events.Want(t, "changed a")
}

func TestServersStartAtOnceAndRefuseANewerFormat(t *testing.T) {
	address := newSchema(t)
	var servers sync.WaitGroup
	for range 6 {
		servers.Go(func() { connect(t, address, time.Minute) })
	}
	servers.Wait()
	check(t, connect(t, address, time.Minute).query(t.Context(), statement{sql: "UPDATE taskhelix_format SET version = 2"}))
	if _, err := Open(t.Context(), address.String()); err == nil || !strings.Contains(err.Error(), "upgrade taskhelix") {
		t.Errorf("got %v", err)
	}
}

func TestCommitsStaySynchronous(t *testing.T) {
	address := newSchema(t)
	address.RawQuery += "&synchronous_commit=off&pool_max_conns=1"
	store := connect(t, address, time.Minute)
	check(t, store.Announce(t.Context(), []byte("hello")))
	var setting string
	check(t, store.query(t.Context(), statement{sql: "SHOW synchronous_commit", into: []any{&setting}}))
	if setting != "on" {
		t.Errorf("synchronous_commit is %s", setting)
	}
}

func TestSweep(t *testing.T) {
	store := connect(t, newSchema(t), time.Minute)
	old, young := storetest.Paged("old", "v"), storetest.Paged("young", "v")
	old.Expires, young.Expires = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	storetest.MustCommit(t, store, "a", 0, storetest.Batch(old, young, storetest.Paged("lasting", "v")))
	check(t, store.sweep(t.Context()))
	storetest.WantGet(t, store, "a", []string{"old", "young", "lasting"}, "", "v", "v")
}

func TestErrorsHideThePassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	host := listener.Addr().String()
	for _, address := range []string{"me:secret@" + host, "me:1/secret@" + host, "me:x@secret@" + host, "me:secret%zz@" + host, host + "/?password=secret&sslmode=bad"} {
		if _, err := open(t.Context(), "postgres://"+address, 50*time.Millisecond); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

// A relay stands between a store and the database, and can drop or swallow its traffic.
type relay struct {
	silent atomic.Bool
	full   atomic.Bool // it takes no new connections
	conns  sync.Map
}

func (r *relay) drop() {
	for conn := range r.conns.Range {
		conn.(net.Conn).Close()
	}
}

func (r *relay) pipe(to, from net.Conn) {
	r.conns.Store(from, nil)
	defer to.Close()
	for buffer := make([]byte, 1<<15); ; {
		n, err := from.Read(buffer)
		if r.silent.Load() {
			_, _ = io.Copy(io.Discard, from)
			return
		}
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func startRelay(t *testing.T, database url.URL) (*relay, *url.URL) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	r, relayed := &relay{}, database
	relayed.Host = listener.Addr().String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if r.full.Load() {
				client.Close()
			} else if server, err := net.Dial("tcp", database.Host); err == nil {
				go r.pipe(server, client)
				go r.pipe(client, server)
			}
		}
	}()
	return r, &relayed
}

func TestOutages(t *testing.T) {
	t.Parallel()
	relay, address := startRelay(t, *newSchema(t))
	store := connect(t, address, 2*time.Second)
	t.Cleanup(relay.drop)
	events := storetest.Follow(t, store)
	storetest.MustCommit(t, store, "a", 0, storetest.Batch())

	relay.drop()
	storetest.MustCommit(t, store, "a", 1, storetest.Batch())
	events.Want(t, "missed")

	relay.silent.Store(true)
	// Only the first call waits: the second has no time to.
	hurried, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range 2 {
		if _, err := store.Size(hurried); err == nil || !strings.Contains(err.Error(), "unreachable") {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	time.Sleep(store.patience) // for the follower's ping to be swallowed
	relay.silent.Store(false)
	events.Want(t, "missed")
	for store.silent.Load() {
		time.Sleep(time.Millisecond)
	}
	storetest.MustCommit(t, store, "a", 2, storetest.Batch())
}

func TestAFollowerThatGetsNoConnectionPolls(t *testing.T) {
	t.Parallel()
	relay, address := startRelay(t, *newSchema(t))
	store := connect(t, address, time.Minute)
	relay.full.Store(true)
	events := storetest.Follow(t, store)
	events.Want(t, "missed")
}

func BenchmarkCommit(b *testing.B) {
	storetest.BenchmarkCommit(b, func(b *testing.B) persistence.Store { return connect(b, newSchema(b), time.Minute) })
}
