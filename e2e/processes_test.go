package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"taskhelix/internal/testbin"
)

type taskList struct {
	Tasks []struct{ Title string }
	Total int
}

// startTogether starts stdio servers without letting any get ahead.
func startTogether(store *testbin.Store, n int) (servers []*testbin.Stdio) {
	for range n {
		servers = append(servers, testbin.StartStdio(store.T, store.Command()))
	}
	for _, server := range servers {
		server.Initialize()
	}
	return servers
}

func distinctTitles(t *testing.T, store *testbin.Store, want int) {
	t.Helper()
	listed := decode[taskList](store.Must("tasks", "acme/shop", "--limit", "0", "--json"))
	titles := map[string]bool{}
	for _, task := range listed.Tasks {
		titles[task.Title] = true
	}
	if listed.Total != want || len(titles) != want {
		t.Errorf("%d tasks with %d titles, want %d", listed.Total, len(titles), want)
	}
	store.Must("check")
}

// The writers here send no request ids and never retry: the servers alone hide each death.
func TestJoinersWriteOnceWhileOwnersAreKilled(t *testing.T) {
	t.Parallel()
	const writers, each, rounds = 8, 100, 10
	store := testbin.NewStore(t)
	owner := store.HTTP()
	servers := startTogether(store, writers)
	for round := range rounds {
		var written atomic.Int32
		var writing sync.WaitGroup
		underWay := make(chan struct{})
		for w, server := range servers {
			for i := range each / rounds {
				writing.Go(func() {
					if result := <-server.Go("task_add", args{"title": fmt.Sprint("Task ", round, w, i)}); result.IsError {
						t.Error(result.Text)
					}
					if written.Add(1) == int32(1+3*round) {
						close(underWay)
					}
				})
			}
		}
		<-underWay
		owner.Kill()
		writing.Wait()

		// A writer owns the store now. Replace each that does, until the next victim has it.
		owner.Restart()
		testbin.Eventually(t, "the HTTP server to take over", func() bool {
			pid := store.Owner()
			if w := slices.IndexFunc(servers, func(s *testbin.Stdio) bool { return s.PID() == pid }); w >= 0 {
				servers[w].Kill()
				servers[w] = store.Stdio()
			}
			return pid == owner.PID()
		})
	}
	distinctTitles(t, store, writers*each)
}

// Here the owner is one of the writers. Its own client starts another, and repeats the one call that it lost.
func TestEightWritersWhileTheOwnerIsKilledAgainAndAgain(t *testing.T) {
	t.Parallel()
	const writers, each, killEvery = 8, 100, 40
	store := testbin.NewStore(t)
	servers := startTogether(store, writers)
	next, kills := make([]int, writers), 0
	for slices.Min(next) < each {
		testbin.Eventually(t, "an owner", func() bool { return store.Owner() != 0 })
		pid := store.Owner()
		victim := slices.IndexFunc(servers, func(s *testbin.Stdio) bool { return s.PID() == pid })
		var written atomic.Int32
		var writing sync.WaitGroup
		for w, server := range servers {
			writing.Go(func() {
				for ; next[w] < each && written.Load() < 2*killEvery; next[w]++ {
					title := fmt.Sprintf("Task %03d of writer %d", next[w], w)
					result, err := server.Call(t.Context(), "task_add", args{"title": title, "request_id": strings.ReplaceAll(title, " ", "-")})
					if err != nil && w == victim {
						return
					} else if err != nil || result.IsError {
						t.Errorf("%s: %s %v", title, result.Text, err)
					}
					if written.Add(1) == killEvery {
						servers[victim].Kill()
					}
				}
			})
		}
		if writing.Wait(); servers[victim].Exited() {
			servers[victim] = store.Stdio()
			kills++
		}
	}
	if kills < 8 {
		t.Errorf("only %d owners were killed", kills)
	}
	distinctTitles(t, store, writers*each)
}

func TestEverythingStartsAtOnceOnANewStore(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	store.Path = filepath.Join(store.Dir, "new", "folders", "store.db")
	var commands []*testbin.Process
	for i := range 8 {
		commands = append(commands, testbin.Start(t, store.Command("call", "task_add", fmt.Sprintf(`{"title": "Command %d"}`, i))))
	}
	servers := startTogether(store, 4)
	for i, server := range servers {
		server.Must("task_add", args{"title": fmt.Sprint("Server ", i)})
		if code := server.Close(); code != 0 {
			t.Errorf("a server's exit code is %d", code)
		}
	}
	for _, command := range commands {
		if code := command.Wait(); code != 0 {
			t.Errorf("a command's exit code is %d", code)
		}
	}
	distinctTitles(t, store, 12)
	if left := must(filepath.Glob(filepath.Join(filepath.Dir(store.Path), "*"))); len(left) != 1 {
		t.Errorf("beside the store: %v", left)
	}
}

func TestEverySpellingOfALongPathIsOneStore(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	deep := filepath.Join(strings.Repeat("a", 200), strings.Repeat("b", 200), strings.Repeat("c", 200), "store.db")
	store.Path = filepath.Join(store.Dir, deep)
	link := filepath.Join(store.Dir, "link.db")
	must(0, os.Symlink(deep, link))
	var servers []*testbin.Stdio
	for i, spelling := range []string{link, store.Path, deep, "~/acme/../acme/shop/link.db"} {
		elsewhere := store.With("TASKHELIX_STORE_PATH="+spelling, "TMPDIR="+t.TempDir(), "XDG_RUNTIME_DIR="+t.TempDir())
		servers = append(servers, elsewhere.Stdio())
		servers[i].Must("task_add", args{"title": spelling[:10] + fmt.Sprint(i)})
	}
	if owner := store.Owner(); owner != servers[0].PID() {
		t.Errorf("the owner is %d, not the first server", owner)
	}
	distinctTitles(t, store, len(servers))
}

func TestEachProcessKeepsItsOwnFolderAndName(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	other := store.With()
	other.Dir = filepath.Join(store.Dir, "..", "blog")
	must(0, os.Mkdir(other.Dir, 0o700))
	must(0, os.WriteFile(filepath.Join(other.Dir, "PRD.md"), []byte("- [ ] Write a post\n"), 0o600))
	owner, joiner := store.Stdio(), other.Stdio()
	owner.Must("task_add", args{"title": "Stock the shelves"})
	joiner.Must("project_start", args{"prd_path": "PRD.md"})
	contains(t, joiner.Must("task_pick", nil).Text, "Write a post")
	contains(t, other.Must("status"), "test@blog")
	contains(t, owner.Must("task_pick", nil).Text, "Stock the shelves")
}

func TestAWaiterIsWokenAcrossProcessesAndOwners(t *testing.T) {
	t.Parallel()
	for name, handOver := range map[string]func(*testbin.Stdio){
		"the owner stays":     func(*testbin.Stdio) {},
		"the owner exits":     func(owner *testbin.Stdio) { owner.Close() },
		"the owner is killed": func(owner *testbin.Stdio) { owner.Kill() },
	} {
		for _, requestID := range []string{"", "the-waiters-own-id"} {
			t.Run(name+"/"+requestID, func(t *testing.T) {
				t.Parallel()
				store := testbin.NewStore(t)
				owner, holder, waiter := store.Stdio(), store.Stdio(), store.Stdio()
				first := holdOnlyTask(holder.Client)
				picked := waiter.Go("task_pick", args{"agent": "waiter", "wait_seconds": 50, "request_id": requestID})
				awaitWaiter(t, store)
				handOver(owner)
				testbin.Eventually(t, "the wait to go on", func() bool { return store.Waiting() > 0 || len(picked) > 0 })
				holder.Must("task_complete", args{"task_id": first, "agent": "holder", "evidence": "Done."})
				contains(t, (<-picked).Text, "Picked: ", "Second")
			})
		}
	}
}

func TestOneOfThirtyTwoClaimantsWins(t *testing.T) {
	t.Parallel()
	servers := startTogether(testbin.NewStore(t), 4)
	for round := range 100 {
		id := servers[0].Must("task_add", args{"title": fmt.Sprint("Task ", round)}).ID("task_")
		var claims []<-chan testbin.Result
		for i := range 32 {
			claims = append(claims, servers[(i+round)%len(servers)].Go("task_pick", args{"task_id": id, "agent": fmt.Sprintf("agent-%02d", i)}))
		}
		var winners, refusals []string
		for i, claim := range claims {
			if result := <-claim; result.IsError {
				refusals = append(refusals, result.Text)
			} else {
				winners = append(winners, fmt.Sprintf("agent-%02d", i))
			}
		}
		if len(winners) != 1 {
			t.Fatalf("round %d was won by %v", round, winners)
		}
		for _, refusal := range refusals {
			contains(t, refusal, "Error [conflict]", winners[0])
		}
	}
}

func TestClosingStdinEndsAWaitAndLeavesNoClaim(t *testing.T) {
	t.Parallel()
	for _, owns := range []bool{true, false} {
		store := testbin.NewStore(t)
		holder, waiter := store.Stdio(), store.Stdio()
		if owns {
			holder, waiter = waiter, holder
		}
		first := holdOnlyTask(holder.Client)
		picked := waiter.Go("task_pick", waitingPick)
		awaitWaiter(t, store)
		if code := waiter.Close(); code != 0 {
			t.Errorf("the exit code is %d", code)
		}
		if text := (<-picked).Text; strings.Contains(text, "Picked") {
			t.Errorf("the wait ended with: %s", text)
		}
		holder.Must("task_complete", args{"task_id": first, "agent": "holder", "evidence": "Done."})
		contains(t, holder.Must("task_pick", nil).Text, "Picked: ", "Second")
	}
}

func leaseIsCut(store *testbin.Store, task string) bool {
	shown := decode[struct {
		Coordination struct {
			Ends time.Time `json:"claim_expires_at"`
		}
	}](store.Must("show", task, "--json"))
	left := time.Until(shown.Coordination.Ends)
	return 0 < left && left <= 5*time.Minute+time.Second
}

func TestLeasesAreCutWhenTheirProcessEnds(t *testing.T) {
	t.Parallel()
	exit, kill := func(s *testbin.Stdio) { s.Close() }, func(s *testbin.Stdio) { s.Kill() }
	for name, test := range map[string]struct {
		end     func(*testbin.Stdio)
		ending  int // of the servers; the first owns the store
		servers int
	}{
		"a joiner exits": {exit, 1, 2}, "a joiner is killed": {kill, 1, 2},
		"the owner exits": {exit, 0, 3}, "the owner is killed": {kill, 0, 3},
		"the only one exits": {exit, 0, 1}, "the only one is killed": {kill, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := testbin.NewStore(t)
			var servers []*testbin.Stdio
			var tasks []string
			for i := range test.servers {
				servers = append(servers, store.Stdio())
				tasks = append(tasks, servers[i].Must("task_add", args{"title": fmt.Sprint("Task ", i)}).ID("task_"))
				servers[i].Must("task_pick", args{"task_id": tasks[i]})
			}
			test.end(servers[test.ending])
			testbin.Eventually(t, "the lease to be cut", func() bool { return leaseIsCut(store, tasks[test.ending]) })
			for i, task := range tasks {
				if i != test.ending && leaseIsCut(store, task) {
					t.Errorf("server %d lives, but its lease was cut", i)
				}
			}
		})
	}
}
