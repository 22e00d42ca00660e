package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"taskhelix/internal/testbin"
)

const diskFull = "no space left"

// A shortage leaves a running server no room, until relieve is called.
type shortage func(server *testbin.HTTP) (relieve func())

func TestAFullDisk(t *testing.T) {
	store, disk := testbin.NewStore(t), t.TempDir()
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, "size=16m"); err != nil {
		t.Skipf("a small disk cannot be mounted here (%v); TestAFileThatMayNotGrow stands in", err)
	}
	t.Cleanup(func() { must(0, unix.Unmount(disk, unix.MNT_DETACH)) })
	store.Path = filepath.Join(disk, "store.db")
	runOutOfRoom(t, store, diskFull, func(*testbin.HTTP) func() {
		ballast := filepath.Join(disk, "ballast")
		if os.WriteFile(ballast, make([]byte, 16<<20), 0o600) == nil {
			t.Fatal("the disk did not fill")
		}
		return func() { must(0, os.Remove(ballast)) }
	})
}

func TestAFileThatMayNotGrow(t *testing.T) {
	store := testbin.NewStore(t)
	runOutOfRoom(t, store, "file too large", func(server *testbin.HTTP) func() {
		limit := func(bytes uint64) {
			must(0, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
		}
		limit(uint64(must(os.Stat(store.Path)).Size()))
		return func() { limit(unix.RLIM_INFINITY) }
	})
}

func runOutOfRoom(t *testing.T, store *testbin.Store, cause string, begin shortage) {
	secret := store.Must("key", "create", "ci")
	store.Must("budget", "ci", "1000000")
	server := store.HTTP()
	client := server.As(secret)
	stored := 0
	add := func(through *testbin.Client) testbin.Result {
		r := must(through.Call(t.Context(), "task_add", args{
			"project_id": "acme/shop", "title": fmt.Sprint("Task ", stored), "description": strings.Repeat("Text. ", 2000),
			"request_id": fmt.Sprintf("request-%016d", stored), "agent": "ann",
		}))
		if !r.IsError {
			stored++
		}
		return r
	}
	expectStored := func(when string) {
		t.Helper()
		var listed struct{ Total int }
		if client.Must("task-read", args{"project_id": "acme/shop", "json": true}).Decode(&listed); listed.Total != stored {
			t.Fatalf("%s there are %d tasks, and %d were acknowledged", when, listed.Total, stored)
		}
	}
	fill := func() (relieve func()) {
		relieve = begin(server)
		for refusals, limit := 0, stored+1000; refusals < 20; {
			if r := add(client); r.IsError {
				if refusals++; !strings.Contains(r.Text, cause) || !strings.Contains(r.Text, "free some room") {
					t.Fatalf("the refusal does not say why, and what to do: %s", r.Text)
				}
			} else if stored > limit {
				t.Fatal("writes never ran out of room")
			}
		}
		return relieve
	}

	for range 60 { // most of a journal, so that a fold too may meet the shortage
		add(client)
	}
	relieve := fill()
	expectStored("with no room")
	client.Must("task-read", args{"project_id": "acme/shop", "query": "text"})
	if health := server.Send(t.Context(), http.MethodGet, "/healthz", ""); health.Status != http.StatusOK {
		t.Errorf("/healthz: %d %s", health.Status, health.Body)
	}
	joiner := store.Stdio()
	joiner.Must("task-read", args{"code": "T01"})
	joiner.Close()
	if p := store.Run("backup", filepath.Join(t.TempDir(), "rescue.db")); p.Wait() != 0 && cause == diskFull {
		t.Errorf("a backup to another disk failed: %s", p.Stderr)
	}

	relieve()
	for range 100 { // the first repeats the refused request
		if r := add(client); r.IsError {
			t.Fatalf("with room again: %s", r.Text)
		}
	}
	expectStored("with room again")

	fill()
	server.Restart()
	expectStored("after a kill with no room")
	if cause == diskFull {
		if p := store.Run("compact"); p.Wait() != 1 || !strings.Contains(p.Stderr.String(), cause) {
			t.Errorf("compact: exit code %d, %s", p.Wait(), p.Stderr)
		}
		expectStored("after a compaction with no room")
	}
	server.Kill()
	roomy := testbin.NewStore(t)
	must(0, os.WriteFile(roomy.Path, must(os.ReadFile(store.Path)), 0o600))
	roomy.Must("check")
}
