package actors_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"taskhelix/actors"
	m "taskhelix/messages"
	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
)

// A step is one write. It is made late, since it may name what an earlier step made.
type step struct {
	by      string
	request func(made ids) m.Request
}

// ids are the latest thread and handoff that the script has made.
type ids struct{ thread, handoff string }

func plain(by string, request m.Request) step {
	return step{by, func(ids) m.Request { return request }}
}

var (
	lab     = m.Target{Project: "acme/lab"}
	twoPart = m.Plan{Name: "Plan", Source: "The PRD.", Tasks: []m.PlanTask{{Fields: m.Fields{Title: "First"}}, {Fields: m.Fields{Title: "Second"}, DependsOn: []int{1}}}}
)

var everyWrite = []step{
	plain("ann", edits(task("A"), task("B", "A"), task("C"), child("C1", "C"), task("D"))),
	plain("ann", m.StartProject{Target: m.Target{Repo: "acme/site"}, Plan: twoPart}),
	plain("ann", m.StartProject{Target: shop, Plan: twoPart}),
	plain("ann", m.WriteMemory{Target: shop, Code: "WHY", Title: "Why", Content: "Because."}),
	plain("ann", edits(m.Edit{ID: "A", Fields: m.Fields{Description: "A walrus.", Files: []string{"src/**"}, DecisionRefs: []string{"WHY"}}})),
	plain("ann", m.PickTask{Target: shop}),
	plain("bob", m.WriteLog{Target: shop, Kind: m.LogGuidance, Message: "Go slowly.", Task: "A"}),
	plain("ann", m.StartThread{Target: shop, Intent: "Find the walrus", Task: "A"}),
	{"ann", func(made ids) m.Request { return m.ReportThread{Thread: made.thread, Report: "Found it.", Done: true} }},
	plain("ann", m.OfferHandoff{Target: shop, Task: "A", To: "bob", Summary: "Yours."}),
	{"bob", func(made ids) m.Request { return m.SettleHandoff{ID: made.handoff, Status: m.HandoffAccepted} }},
	plain("bob", m.CompleteTask{Target: shop, Task: "A", Evidence: "Done.", Next: true}),
	plain("bob", m.FailTask{Target: shop, Task: "B", Reason: "Too hard."}),
	plain("ann", m.ClaimTask{Target: shop, Task: "D"}),
	plain("ann", m.Leave{Process: "ann's process"}),
	plain("ann", m.ReleaseTask{Target: shop, Task: "D"}),
	plain("ann", m.RaiseSignal{Target: shop, Task: "D", Reason: "No key."}),
	plain("bob", m.ResumeProject{Target: shop, Guidance: "Here it is."}),
	plain("ann", m.DeleteTasks{Target: shop, Tasks: []string{"C", "D", "T01", "T02"}}),
	plain("ann", m.MergeProject{Target: shop, AllowFailed: true}),
	plain("ann", m.WriteLog{Target: lab, Message: "Short-lived."}),
	plain("ann", m.DeleteProject{Target: lab}),
	plain("ann", m.CreateKey{Key: m.Key{Name: "ci"}, Hash: m.Hash("secret")}),
	plain("ann", m.SetBudget{KeyHash: m.Hash("ci"), Total: 10}),
	plain("ann", m.SetBudget{KeyHash: m.Hash("a secret to come"), Total: 5}),
	plain("ann", m.CreateKey{Key: m.Key{Name: "old"}, Hash: m.Hash("old secret")}),
	plain("ann", m.RevokeKey{Name: "old"}),
}

func TestTheScriptHasEveryKindOfWrite(t *testing.T) {
	for _, request := range m.Requests {
		if request.Writes() && !slices.ContainsFunc(everyWrite, func(s step) bool { return reflect.TypeOf(s.request(ids{})) == reflect.TypeOf(request) }) {
			t.Errorf("no step is a %T", request)
		}
	}
}

var claimToken = regexp.MustCompile(`\b[a-z2-7]{26}\b`)

// shown is a value as JSON, without the claim tokens, which are random.
func shown(value any) string {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		panic(err)
	}
	return claimToken.ReplaceAllString(string(text), "TOKEN")
}

// everything is all that a reader can learn.
func (w *world) everything() string {
	w.Helper()
	a := w.person()
	projects := must(a, m.ListProjects{})
	all := []any{projects, must(a, m.ListKeys{}), must(a, m.ListBudgets{}), must(a, m.GetBudget{KeyHash: m.Hash("a secret to come")})}
	for _, project := range projects.Projects {
		target := m.Target{Project: project.ID}
		all = append(all, must(a, m.ExportProject{Target: target}), must(a, m.GetStatus{Target: target}), must(a, m.ListTasks{Target: target, Query: "walrus"}))
	}
	return shown(all)
}

// stored is everything, as a restart would find it.
func (w *world) stored() string {
	fresh := *w
	fresh.engine = actors.New(w.memory, w.options)
	defer fresh.engine.Close()
	return fresh.everything()
}

// play runs the script and returns the replies. After a step that fails, it calls failed, and repeats the step under the same request id.
func (w *world) play(failed, done func(step int)) (replies []string) {
	var made ids
	for i, s := range everyWrite {
		time.Sleep(time.Second)
		a := w.as(s.by).retrying(fmt.Sprint(i)).with(func(c *m.Caller) { c.Process = s.by + "'s process" })
		request := s.request(made)
		reply, err := w.engine.Ask(a.ctx, a.Caller, request)
		if err != nil {
			if !m.Internal.Is(err) || !strings.Contains(err.Error(), "repeat it with the same request_id") {
				w.Fatalf("%T: %v", request, err)
			}
			failed(i)
			if reply, err = w.engine.Ask(a.ctx, a.Caller, request); err != nil {
				w.Fatalf("%T, repeated: %v", request, err)
			}
		}
		switch reply := reply.(type) {
		case *m.Prompted:
			made.thread = reply.Thread.ID
		case *m.HandoffWritten:
			made.handoff = reply.Handoff.ID
		}
		if _, deletion := request.(m.DeleteProject); deletion {
			reply = nil // a repeat finds nothing to describe, since the receipts go with the project
		}
		replies = append(replies, shown(reply))
		done(i)
	}
	return replies
}

func TestAnyCommitMayFail(t *testing.T) {
	var replies, states []string // of a clean run; the first state is that before the first step
	var commits int
	inWorld(t, func(w *world) {
		states = []string{w.everything()}
		replies = w.play(func(step int) { w.Fatalf("step %d failed", step) }, func(int) { states = append(states, w.everything()) })
		commits = w.store.Commits()
	})
	if commits < len(everyWrite) {
		t.Fatalf("%d steps made only %d commits", len(everyWrite), commits)
	}
	for name, fault := range map[string]storetest.Fault{"before": storetest.FailBefore, "after": storetest.FailAfter, "panic": storetest.Panic} {
		for n := 1; n <= commits; n++ {
			t.Run(fmt.Sprint(name, n), func(t *testing.T) {
				t.Parallel()
				inWorld(t, func(w *world) {
					same := func(what string, got, want any) {
						if diff := cmp.Diff(want, got); diff != "" {
							w.Fatalf("%s (-want +got):\n%s", what, diff)
						}
					}
					w.store.FailCommit(n, fault)
					var failed []int
					got := w.play(func(step int) {
						failed = append(failed, step)
						now := w.everything()
						same("memory is not what the store has", now, w.stored())
						if fault != storetest.FailAfter || now != states[step+1] {
							same("a failed write is partly there", now, states[step])
						}
					}, func(step int) {
						if slices.Contains(failed, step) {
							same("after the repeat", w.everything(), states[step+1])
						}
					})
					equal(w, len(failed), 1)
					same("the replies", got, replies)
					same("the store", w.stored(), states[len(everyWrite)])
				})
			})
		}
	}
}

func TestWhileTheStoreIsBrokenReadsGoOnAndNothingIsHandedOut(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("A"), task("B", "A"))
		ann.pick("A")
		waiter := begin(w.as("bob"), m.PickTask{Target: shop, WaitSeconds: 50})
		before := w.everything()

		w.store.Break()
		ann.refused(completing("A"), m.Internal, "could not confirm")
		equal(w, w.everything(), before)
		if got := <-waiter; !m.Internal.Is(got.err) {
			w.Fatalf("after a completion that was not stored, a waiter got %+v", got)
		}
		w.store.Heal()
		ann.complete("A")
		w.as("bob").pick("B")
	})
}

func TestAFailedChargeCostsAtMostOneCall(t *testing.T) {
	for fault, spent := range map[storetest.Fault]int64{storetest.FailBefore: 1, storetest.FailAfter: 2, storetest.Panic: 1} {
		inWorld(t, func(w *world) {
			ci := w.keyed(m.Key{Name: "ci"})
			must(w.as("ann"), m.SetBudget{KeyHash: m.Hash("ci"), Total: 10})
			w.store.FailCommit(1, fault)
			ci.refused(m.Charge{}, m.Internal)
			equal(w, must(ci, m.Charge{}).Spent, spent)
		})
	}
}

// A stalling store holds up the commits to one scope, and counts the loads of the others.
type stalling struct {
	persistence.Store
	scope string
	until chan struct{}
	loads atomic.Int32
}

func (s *stalling) Commit(ctx context.Context, scope string, expect uint64, batch persistence.Batch) error {
	if scope == s.scope {
		<-s.until
	}
	return s.Store.Commit(ctx, scope, expect, batch)
}

func (s *stalling) Since(ctx context.Context, scope string, after uint64) (persistence.Changes, error) {
	if scope != s.scope {
		s.loads.Add(1)
	}
	return s.Store.Since(ctx, scope, after)
}

func (w *world) stall(project string) *stalling {
	store := &stalling{Store: w.store, scope: project, until: make(chan struct{})}
	w.engine.Close()
	w.engine = actors.New(store, w.options)
	return store
}

func TestARepeatInTheSameBatchSetsABudgetOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		ci, operator := w.keyed(m.Key{Name: "ci"}), w.as("operator")
		store := w.stall("budget/" + m.Hash("ci"))
		setting := func(total int64) m.SetBudget { return m.SetBudget{KeyHash: ci.KeyHash, Total: total} }

		begin(operator, setting(1)) // the rest queue behind its commit
		begin(operator.retrying("set"), setting(10))
		begin(ci, m.Charge{})
		begin(operator.retrying("set"), setting(10))
		reused := begin(operator.retrying("set"), setting(20))
		close(store.until)
		equal(w, m.Conflict.Is((<-reused).err), true)
		equal(w, *must(ci, m.GetBudget{}), m.Budget{Key: "ci", Total: 10, Spent: 1, Remaining: 9})
	})
}

func TestAPanicAnswersItsCallersAndTouchesNoOtherProject(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		id := ann.write(task("A")).Project.ID
		ann.pick("A")
		inLab := func(edit m.Edit) m.WriteTasks { return m.WriteTasks{Target: lab, Edits: []m.Edit{edit}} }
		must(ann, inLab(task("L")))
		must(ann, m.PickTask{Target: lab})
		store := w.stall(id)
		close(store.until)
		bystander := begin(w.as("cy"), m.PickTask{Target: lab, WaitSeconds: 50})
		loads, before := store.loads.Load(), w.everything()

		for range 30 { // more often than the actor library's supervisor would allow
			waiter := begin(w.as("bob"), m.PickTask{Target: shop, WaitSeconds: 50})
			w.store.FailCommit(1, storetest.Panic)
			ann.refused(edits(m.Edit{ID: "A", Comment: "Lost."}), m.Internal, "hit a bug")
			equal(w, m.Internal.Is((<-waiter).err), true)
		}
		equal(w, w.everything(), before)
		ann.complete("A")

		equal(w, len(bystander), 0)
		must(ann, inLab(task("M")))
		equal(w, (<-bystander).reply.Grant.Task.Code, "M")
		if more := store.loads.Load() - loads; more > 6 { // the keys and budgets that everything reads
			w.Errorf("other scopes were loaded %d times", more)
		}
	})
}

func TestATenfoldFloodIsBusyAndShutsOutNoOtherKey(t *testing.T) {
	inWorld(t, func(w *world) {
		const room = 2048
		flooder, modest := w.keyed(m.Key{Name: "flooder"}), w.keyed(m.Key{Name: "modest"})
		store := w.stall(flooder.write(task("A")).Project.ID)
		var flood sync.WaitGroup
		var busy, done atomic.Int32
		for range 10 {
			for range room {
				flood.Go(func() {
					if _, err := try(flooder, m.WriteLog{Target: shop, Message: "Flood."}); m.Busy.Is(err) {
						busy.Add(1)
					} else if err == nil {
						done.Add(1)
					}
				})
			}
			synctest.Wait()
		}
		equal(w, busy.Load(), 9*room)
		_, err := try(modest, m.WriteLog{Target: lab, Message: "Served at once."})
		equal(w, err, nil)
		queued := begin(modest, m.WriteLog{Target: shop, Message: "Served in its turn."})

		close(store.until)
		flood.Wait()
		equal(w, (<-queued).err, nil)
		equal(w, done.Load(), room)
		equal(w, must(flooder, m.ListLog{Target: shop}).Total, room+1)
	})
}

// FuzzQuery checks that no text is a syntax error, and that a filter written in a query only narrows it.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		"", "walrus", "src/a.go", `"half a phrase`, "what? -not *", "status:all", "status:in-progress,failed priority:1", `phase:"Phase 2" tag:area:web`,
		"area:web agent: priority:9 :: a:b:c", "#544 T01", "\xff\x00:\"\"", "İ:ǅ 書類",
	} {
		f.Add(seed)
	}
	engine := actors.New(storetest.NewMemory(), actors.Options{})
	f.Cleanup(func() { engine.Close() })
	ann := m.Caller{Agent: "ann", Local: true}
	for _, request := range []m.Request{
		edits(
			m.Edit{Fields: m.Fields{Title: "Feed the walrus in src/a.go", Description: "See #544.", Phase: "Phase 2", Priority: 1, Tags: []string{"area:web", "chosen"}}},
			m.Edit{Fields: m.Fields{Title: "書類 for the walrus", Assignee: "bob"}}, task("C"),
		),
		completing("C"), m.WriteMemory{Target: shop, Title: "Walruses", Content: "They eat clams."}, m.OfferHandoff{Target: shop, Summary: "The walrus is hungry."},
	} {
		if _, err := engine.Ask(f.Context(), ann, request); err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(func(t *testing.T, query string) {
		query = query[:min(len(query), m.MaxTextBytes-20)]
		for _, request := range []m.Request{
			m.ListTasks{Target: shop, Query: query}, m.ListTasks{Target: shop, Issue: query}, m.ListMemories{Target: shop, Query: query},
			m.ListHandoffs{Target: shop, Query: query}, m.PreviewPrompt{Target: shop, Intent: query},
		} {
			if _, err := engine.Ask(t.Context(), ann, request); err != nil {
				t.Fatalf("%T: %v", request, err)
			}
		}
		narrowed, err := m.Ask(t.Context(), engine, ann, m.ListTasks{Target: shop, Query: "tag:chosen " + query})
		if err != nil || narrowed.Total != len(narrowed.Tasks) || slices.ContainsFunc(narrowed.Tasks, func(t m.Task) bool { return t.Code != "T01" }) {
			t.Errorf("with a tag, it found %+v, %v", narrowed, err)
		}
	})
}
