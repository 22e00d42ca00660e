package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/persistence"
	"taskhelix/transport/socket"
)

var (
	ada     = messages.Caller{Agent: "ada", Local: true}
	backlog = messages.Target{Project: "acme/shop"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPlace(t *testing.T) Place { return must(Locate(filepath.Join(t.TempDir(), "store.db"))) }

func open(t *testing.T, place Place, role Role) *Node {
	n := must(Open(t.Context(), Options{Place: place, Role: role}))
	t.Cleanup(func() { must(0, n.Close()) })
	return n
}

func add(title string) messages.WriteTasks {
	return messages.WriteTasks{Target: backlog, Edits: []messages.Edit{{Fields: messages.Fields{Title: title}}}}
}

func countTasks(t *testing.T, n *Node) int {
	return must(messages.Ask(t.Context(), n, ada, messages.ListTasks{Target: backlog})).Total
}

func TestHandoversLoseAndDoubleNothing(t *testing.T) {
	place := newPlace(t)
	nodes := []*Node{open(t, place, Server), open(t, place, Stdio), open(t, place, Command)}
	var writing sync.WaitGroup
	for w := range 12 {
		writing.Go(func() {
			n := nodes[w%len(nodes)]
			for i := range 30 {
				if _, err := n.Ask(t.Context(), ada, add(fmt.Sprint(w, " ", i))); err != nil {
					t.Error(err)
				}
				if i%5 == w%5 {
					n.Abstain()()
				}
			}
		})
	}
	if writing.Wait(); countTasks(t, nodes[0]) != 360 {
		t.Errorf("%d tasks, want 360", countTasks(t, nodes[0]))
	}
}

// dying is an owner that dies after its next write has committed, and before it has answered.
type dying struct {
	*actors.Engine
	committed chan struct{}
}

func (d dying) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	must(d.Engine.Ask(ctx, caller, request))
	close(d.committed)
	return nil, socket.ErrGone
}

func askADyingOwner(t *testing.T, n *Node, request messages.Request) any {
	n.Abstain()()
	store := must(n.Place.OpenAlone(t.Context()))
	owner := dying{actors.New(store, actors.Options{}), make(chan struct{})}
	server := &socket.Server{Asker: owner}
	server.Start(must(socket.Listen(n.Place.Folder())))
	go func() {
		<-owner.committed
		server.Close()
		must(0, errors.Join(owner.Close(), store.Close()))
	}()
	return must(n.Ask(t.Context(), ada, request))
}

func TestAWriteWhoseReplyWasLostTakesEffectOnce(t *testing.T) {
	n := open(t, newPlace(t), Command)
	askADyingOwner(t, n, add("First"))
	askADyingOwner(t, n, add("Second"))
	picked := askADyingOwner(t, n, messages.PickTask{Target: backlog, WaitSeconds: 50}).(*messages.Picked)
	if count := countTasks(t, n); count != 2 || picked.Grant.Task.Title != "First" {
		t.Errorf("%d tasks, and picked %q", count, picked.Grant.Task.Title)
	}

	plan := messages.Plan{Name: "Checkout", Tasks: []messages.PlanTask{{Fields: messages.Fields{Title: "Pay"}}}}
	started := askADyingOwner(t, n, messages.StartProject{Plan: plan}).(*messages.Started)
	deletion := messages.DeleteProject{Target: messages.Target{Project: started.Project.ID}}
	askADyingOwner(t, n, deletion)
	if projects := must(messages.Ask(t.Context(), n, ada, messages.ListProjects{})); projects.Total != 1 {
		t.Errorf("%d projects, want only the backlog", projects.Total)
	}
	if _, err := n.Ask(t.Context(), ada, deletion); !messages.NotFound.Is(err) {
		t.Errorf("deleting it afresh: got %v", err)
	}
}

func TestARepeatedWaitKeepsItsDeadline(t *testing.T) {
	for waited, want := range map[time.Duration]int{0: 50, 12400 * time.Millisecond: 38, time.Minute: 0} {
		pick := remaining(messages.PickTask{WaitSeconds: 600}, waited).(messages.PickTask)
		watch := remaining(messages.Watch{WaitSeconds: 50}, waited).(messages.Watch)
		if pick.WaitSeconds != want || watch.WaitSeconds != want {
			t.Errorf("after %v: got %d and %d, want %d", waited, pick.WaitSeconds, watch.WaitSeconds, want)
		}
	}
}

func TestALockWithNobodyAnsweringIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		place := newPlace(t)
		defer must(place.tryLock()).release()
		if _, err := Open(t.Context(), Options{Place: place, Role: Server}); !messages.Busy.Is(err) || !strings.Contains(err.Error(), place.Path) {
			t.Errorf("got %v", err)
		}
		if _, err := place.OpenAlone(t.Context()); err == nil || !strings.Contains(err.Error(), "in use") {
			t.Errorf("opening it alone: got %v", err)
		}
	})
}

func TestAnUnfinishedMigrationIsNotServed(t *testing.T) {
	source, place := open(t, newPlace(t), Command), newPlace(t)
	must(source.Ask(t.Context(), ada, add("First")))
	must(0, source.Close())
	from, to := must(source.Place.OpenAlone(t.Context())), must(place.OpenAlone(t.Context()))
	_, interrupted := persistence.Copy(t.Context(), unreadable{from}, to)
	must(0, errors.Join(from.Close(), to.Close()))
	if _, err := Open(t.Context(), Options{Place: place, Role: Server}); interrupted == nil || !strings.Contains(fmt.Sprint(err), "did not finish") {
		t.Errorf("copying gave %v, and serving %v", interrupted, err)
	}
}

type unreadable struct{ persistence.Store }

func (unreadable) Scan(context.Context, string, func(persistence.Record) error) error {
	return errors.New("the disk failed")
}

func TestOneHolderAtATimeThoughTheLockIsRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var holders atomic.Int32
	var rivals sync.WaitGroup
	for range 8 {
		rivals.Go(func() {
			for range 2000 {
				if held := must(tryLock(path)); held != nil {
					if holders.Add(1) > 1 {
						t.Error("two hold the lock")
					}
					must(os.Stat(path))
					holders.Add(-1)
					held.release()
				}
			}
		})
	}
	rivals.Wait()
}

// claimHolders answers as an engine in which these processes hold claims, and takes out those that leave.
type claimHolders []string

func (h *claimHolders) Ask(_ context.Context, _ messages.Caller, request messages.Request) (any, error) {
	if leaving, ok := request.(messages.Leave); ok {
		*h = slices.DeleteFunc(*h, func(process string) bool { return process == leaving.Process })
	}
	return &messages.ProcessList{Processes: slices.Clone(*h)}, nil
}

func TestOnlyAFileStoreTakesUnknownProcessesForDead(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for _, place := range []Place{newPlace(t), must(Locate("postgres://127.0.0.1/tasks"))} {
		alive, dead := announce(place), announce(place)
		dead.held.Close()
		holders := claimHolders{alive.process, dead.process, "stdio-elsewhere"}
		(&sweeper{asker: &holders, place: place}).sweep(t.Context(), true)
		want := claimHolders{alive.process}
		if place.Shared() {
			want = append(want, "stdio-elsewhere")
		}
		if files := must(os.ReadDir(place.Folder())); !slices.Equal(holders, want) || len(files) != 1 {
			t.Errorf("%s: %v hold claims, want %v; the files are %v", place, holders, want, files)
		}
		alive.held.release()
	}
}
