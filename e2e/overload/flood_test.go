//go:build linux

package overload

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"taskhelix/internal/testbin"
)

// Picks that wait keep their room, so the server's capacity is known, whatever the machine's speed.
func TestATenfoldFloodIsRefusedFreeAndStarvesNobody(t *testing.T) {
	store := newStore(t)
	flooder, modest := store.Must("key", "create", "flooder"), store.Must("key", "create", "modest")
	server := store.HTTP()
	capMemory(t, server.Process, 640*mib)
	admin := server.As(root)
	holdOnlyTask(admin)
	admin.Must("budget_set", args{"api_key": "flooder", "total": 100_000})
	atRest := server.Metrics(root)

	// net/http reads a refused body of this size to its end, so the refusal always arrives.
	const size, capacity = 248 << 10, 256
	message := toolCall("task_pick", waitingPick)
	message += strings.Repeat(" ", size-len(message))
	flooding, vanish := context.WithCancel(t.Context())
	var flood sync.WaitGroup
	defer flood.Wait()
	defer vanish()
	var sent, refused atomic.Int32
	for range 2 * capacity {
		flood.Go(func() {
			for sent.Add(1) <= 10*capacity {
				switch r := server.Post(flooding, flooder, message); {
				case flooding.Err() != nil:
					return
				case r.Status == http.StatusServiceUnavailable && r.Header.Get("Retry-After") != "" && strings.Contains(r.Body, "Error [busy]"):
					refused.Add(1)
				default:
					t.Errorf("neither admitted nor refused as busy: %d %v %s", r.Status, r.Header, r.Body)
					return
				}
			}
		})
	}
	testbin.Eventually(t, "the flood to be admitted or refused", func() bool {
		other := server.Post(t.Context(), modest, toolCall("project_log", args{"project_id": shop, "message": "Still served."}))
		if other.Status != http.StatusOK || strings.Contains(other.Body, "Error [") {
			t.Fatalf("during the flood, another key got %d %s", other.Status, other.Body)
		}
		waiting := store.Waiting()
		if waiting > capacity {
			t.Fatalf("%d calls were admitted, and there is room for %d", waiting, capacity)
		}
		return t.Failed() || refused.Load() == 9*capacity && waiting == capacity
	})

	var budget struct{ Spent int }
	admin.Must("budget_status", args{"api_key": "flooder", "json": true}).Decode(&budget)
	if budget.Spent != capacity {
		t.Errorf("%d calls were charged, and %d admitted", budget.Spent, capacity)
	}
	vanish()
	awaitRest(t, server, atRest)
	if r := server.Post(t.Context(), flooder, toolCall("project_list", args{})+strings.Repeat(" ", size)); r.Status != http.StatusOK {
		t.Errorf("after the flood: %d %s", r.Status, r.Body)
	}
}

func TestTheDashboardsFormsShareTheRoom(t *testing.T) {
	server := newStore(t).HTTP()
	atRest := server.Metrics(root)
	var conns []net.Conn
	// A form that is admitted is asked for its body.
	begin := func() (statusAndRetry string) {
		conn := must(net.Dial("tcp", server.Addr))
		conns = append(conns, conn)
		t.Cleanup(func() { conn.Close() })
		fmt.Fprintf(conn, "POST /import HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/x-www-form-urlencoded\r\n"+
			"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", root, 8*mib)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(0, err)
		defer response.Body.Close()
		return response.Status + ", " + response.Header.Get("Retry-After")
	}
	for i := range 70 {
		want := "503 Service Unavailable, 1"
		if i < 7 {
			want = "100 Continue, "
		}
		if got := begin(); got != want {
			t.Fatalf("form %d got %q, want %q", i, got, want)
		}
	}
	for _, conn := range conns {
		conn.Close()
	}
	awaitRest(t, server, atRest)
	testbin.Eventually(t, "room for a form", func() bool { return strings.HasPrefix(begin(), "100") })
}

// awaitRest waits until a server holds no more than it did. The margin is for its own timers and the scrape.
func awaitRest(t *testing.T, server *testbin.HTTP, atRest map[string]float64) {
	t.Helper()
	for gauge, margin := range map[string]float64{"go_goroutines": 5, "process_open_fds": 5, "taskhelix_waiting_calls": 0, "taskhelix_queue_depth": 0} {
		was, known := atRest[gauge]
		if !known {
			t.Fatalf("there is no metric %s", gauge)
		}
		testbin.Eventually(t, fmt.Sprintf("%s to fall back to %g", gauge, was), func() bool { return server.Metrics(root)[gauge] <= was+margin })
	}
}

const clientsOfAKind = 40

// stalls are what clients send before they stop reading and writing.
func stalls(task string) map[string]string {
	post := func(body string, length int) string {
		return fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", root, length, body)
	}
	pick, read := toolCall("task_pick", waitingPick), toolCall("task-read", args{"id": task, "json": true})
	return map[string]string{
		"nothing":            "",
		"half of a header":   "POST /mcp HTTP/1.1\r\nHost: loc",
		"half of a body":     post(`{"jsonrpc":`, mib),
		"a stream of events": "GET /events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + root + "\r\n\r\n",
		"a pick that waits":  post(pick, len(pick)),
		"more than it reads": strings.Repeat(post(read, len(read)), 64),
	}
}

// stall leaves clients of every kind hanging, and checks that others are served meanwhile.
func stall(t *testing.T, leaveOut string) (server *testbin.HTTP, atRest map[string]float64, conns []*net.TCPConn) {
	store := newStore(t)
	server = store.HTTP()
	capMemory(t, server.Process, 512*mib)
	admin := server.As(root)
	holdOnlyTask(admin)
	task := admin.Must("task-write", args{"project_id": shop, "title": "Long", "status": "backlog", "description": strings.Repeat("x", 60_000)}).ID("task_")
	atRest = server.Metrics(root)
	kinds := stalls(task)
	delete(kinds, leaveOut)
	for _, sent := range kinds {
		for range clientsOfAKind {
			conn := must(net.Dial("tcp", server.Addr)).(*net.TCPConn)
			t.Cleanup(func() { conn.Close() })
			must(conn.Write([]byte(sent)))
			conns = append(conns, conn)
		}
	}
	testbin.Eventually(t, "the picks to wait", func() bool { return store.Waiting() == clientsOfAKind })
	admin.Must("project_log", args{"project_id": shop, "message": "Still served."})
	return server, atRest, conns
}

func TestVanishedClientsLeaveNothing(t *testing.T) {
	server, atRest, conns := stall(t, "")
	for i, conn := range conns {
		if i%2 == 0 {
			must(0, conn.SetLinger(0)) // a reset, as from a killed client
		}
		conn.Close()
	}
	awaitRest(t, server, atRest)

	admin := server.As(root)
	admin.Must("task_add", args{"project_id": shop, "title": "For whoever is left"})
	if picked := admin.Must("task_pick", args{"project_id": shop}); !strings.Contains(picked.Text, "Picked:") {
		t.Errorf("a vanished client got the task: %s", picked.Text)
	}
	// Seven of the largest requests fit only if all the room was given back.
	largest := toolCall("task_pick", waitingPick)
	largest += strings.Repeat(" ", 8*mib-len(largest))
	for range 7 {
		go server.Post(t.Context(), root, largest)
	}
	testbin.Eventually(t, "seven large requests to be admitted", func() bool { return server.Metrics(root)["taskhelix_waiting_calls"] == 7 })
}

func TestSlowClientsAreCutOff(t *testing.T) {
	if !long {
		t.Skip("it waits for the server's timeouts; set TASKHELIX_TEST_LONG=1")
	}
	t.Parallel()
	server, atRest, _ := stall(t, "a stream of events") // which may stay for as long as its browser does
	const longestStay = 170 * time.Second               // a whole wait, then an idle connection
	time.Sleep(longestStay)
	awaitRest(t, server, atRest)
}
