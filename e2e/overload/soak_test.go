//go:build linux

package overload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"taskhelix/internal/testbin"
)

// The soak goes round a fixed set of tasks. Their history grows, and it belongs in the store, not in memory.
type soak struct {
	*testbin.Client
	t       *testing.T
	server  *testbin.HTTP
	joiner  *testbin.Stdio
	secret  string
	thread  string
	random  *rand.Rand
	samples map[string][]float64
}

const soakTasks = 200

func (s *soak) round(n int) {
	code, agent := fmt.Sprintf("T%02d", 1+s.random.IntN(soakTasks)), fmt.Sprint("agent", s.random.IntN(20))
	on := func(more args) args {
		more["project_id"], more["agent"] = shop, agent
		return more
	}
	s.Must("task_pick", on(args{"task_id": code, "request_id": fmt.Sprintf("soak-request-%09d", n)}))
	s.Must("project_log", on(args{"task_id": code, "message": "Half done."}))
	s.Must("task_complete", on(args{"task_id": code, "evidence": "The tests pass."}))
	s.joiner.Must("task-write", on(args{"code": code, "status": "pending", "comment": "Once more."}))
	s.Must("task-read", on(args{"code": code}))
	s.Must("task-read", on(args{"query": "checkout " + code}))
	s.Must("project_status", on(args{}))
	s.Must("memory-write", on(args{"code": "M" + agent, "title": "The last task", "content": code}))
	if refusal := must(s.Call(s.t.Context(), "task_fail", on(args{"task_id": "no such task", "reason": "None."}))); !refusal.IsError {
		s.t.Fatal(refusal.Text)
	}
	if n%20 == 0 {
		s.Must("thread_report", args{"thread_id": s.thread, "report": "A round went well."})
		s.visit()
	}
}

// visit is a client that starts a session, looks at a page, waits for a task, and hangs up.
func (s *soak) visit() {
	ctx := s.t.Context()
	for _, r := range []testbin.Response{
		s.server.Post(ctx, s.secret, testbin.Message("initialize", args{"protocolVersion": "2025-11-25", "capabilities": args{}, "clientInfo": args{"name": "visitor", "version": "1"}})),
		s.server.Send(ctx, http.MethodGet, "/", "", "Authorization", testbin.Bearer(s.secret)),
		s.server.Send(ctx, http.MethodGet, "/events", "", "Authorization", testbin.Bearer(s.secret)),
	} {
		if r.Status != http.StatusOK {
			s.t.Fatalf("%d %s", r.Status, r.Body)
		}
	}
	ctx, hangUp := context.WithTimeout(ctx, 5*time.Millisecond)
	defer hangUp()
	s.server.Post(ctx, s.secret, toolCall("task_pick", args{"project_id": shop, "tags": "none has this", "wait_seconds": 50}))
}

func (s *soak) sample() {
	metrics := s.server.Metrics(root)
	metrics["RssAnon"] = float64(memory(s.server.Process, "RssAnon")) // without the store's mapped pages
	for name, value := range metrics {
		s.samples[name] = append(s.samples[name], value)
	}
}

// median is that of one fifth of the run, from 1 to 5.
func (s *soak) median(name string, fifth int) float64 {
	all := s.samples[name]
	if len(all) == 0 {
		s.t.Fatalf("there is no metric %s", name)
	}
	part := slices.Sorted(slices.Values(all[(fifth-1)*len(all)/5 : fifth*len(all)/5]))
	return part[len(part)/2]
}

func TestASoakLeavesTheServerAsItWas(t *testing.T) {
	rounds, pace := 200, time.Duration(0)
	if long {
		t.Parallel()
		rounds, pace = 12_000, 50*time.Millisecond
	}
	store := newStore(t).With("GOGC=25") // so that the collector's goal follows the live heap closely
	s := &soak{t: t, secret: store.Must("key", "create", "soak"), random: rand.New(rand.NewPCG(1, 2)), samples: map[string][]float64{}}
	s.server = store.HTTP()
	s.Client, s.joiner = s.server.As(s.secret), store.Stdio()
	store.Must("budget", "soak", "100000000")
	s.Must("project_start", args{"project_id": shop, "prd_content": strings.Repeat("- [ ] Mend the checkout\n", soakTasks)})
	s.thread = s.Must("thread_start", args{"project_id": shop, "intent": "Go round"}).ID("thread_")

	began := time.Now()
	for n := range rounds {
		time.Sleep(time.Until(began.Add(time.Duration(n) * pace)))
		if s.round(n); n%(rounds/50) == 0 {
			s.sample()
		}
	}
	for name, margin := range map[string]float64{"go_memstats_next_gc_bytes": 4 * mib, "RssAnon": 16 * mib, "go_goroutines": 5, "process_open_fds": 3} {
		early, late := s.median(name, 2), s.median(name, 5)
		if t.Logf("%s: %.0f, then %.0f", name, early, late); late > early+margin {
			t.Errorf("%s grew by more than %.0f", name, margin)
		}
	}

	used := must(os.Stat(store.Path)).Size()
	store.Must("compact")
	data := must(os.Stat(store.Path)).Size()
	t.Logf("%d rounds in %s; the store has %d bytes, and %d once compacted", rounds, time.Since(began).Round(time.Second), used, data)
	const journalAndReserve, bytesInARound = 8 * mib, 4000
	if used > 2*data+journalAndReserve || data > int64(rounds)*bytesInARound+mib {
		t.Error("the store has grown beyond its data")
	}
	store.Must("check")
}
