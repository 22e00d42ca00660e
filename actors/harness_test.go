package actors_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"taskhelix/actors"
	m "taskhelix/messages"
	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
)

var shop = m.Target{Project: "acme/shop"}

// A world is an engine on a store in memory, under a fake clock.
type world struct {
	*testing.T
	memory  *storetest.Memory
	store   *storetest.Faulty
	engine  *actors.Engine
	options actors.Options
}

// inWorld checks the store's invariants after the test, and fails it if a goroutine is left.
func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, memory: storetest.NewMemory()}
		w.store = storetest.NewFaulty(w.memory)
		w.engine = actors.New(w.store, w.options)
		defer func() { w.engine.Close() }()
		test(w)
		if checked := must(w.as("check"), m.Check{}); len(checked.Problems) > 0 {
			t.Errorf("the store is not sound: %q", checked.Problems)
		}
	})
}

func (w *world) restart() {
	w.engine.Close()
	w.engine = actors.New(w.store, w.options)
}

// server starts another engine, which shares the store. The caller closes it.
func (w *world) server() *world {
	other := *w
	other.engine = actors.New(persistence.Store(w.memory.Shared()), w.options)
	return &other
}

type agent struct {
	*world
	m.Caller
	ctx context.Context
}

func (w *world) as(name string) agent {
	return agent{w, m.Caller{Agent: name, Named: true, Local: true, Action: "test"}, context.Background()}
}

func (a agent) with(change func(*m.Caller)) agent {
	change(&a.Caller)
	return a
}

// unnamed is a caller under a default name, as subagents are.
func (w *world) unnamed() agent {
	return w.as("editor@shop").with(func(c *m.Caller) { c.Named = false })
}

func (w *world) person() agent { return w.as("dashboard").with(func(c *m.Caller) { c.Person = true }) }

func (w *world) keyed(key m.Key) agent {
	must(w.as("operator"), m.CreateKey{Key: key, Hash: m.Hash("secret of " + key.Name)})
	return agent{w, m.Caller{Key: key.Name, KeyHash: m.Hash("secret of " + key.Name), Agent: key.Name, Action: "test"}, context.Background()}
}

func (a agent) retrying(id string) agent {
	return a.with(func(c *m.Caller) { c.RequestID = id + strings.Repeat("-", m.MinRequestIDChars) })
}

func try[R any](a agent, request m.Expecting[R]) (*R, error) {
	return m.Ask(a.ctx, a.engine, a.Caller, request)
}

func must[R any](a agent, request m.Expecting[R]) *R {
	a.Helper()
	reply, err := try(a, request)
	if err != nil {
		a.Fatalf("%T: %v", request, err)
	}
	return reply
}

// refused expects an error with this code whose message has each of these texts.
func (a agent) refused(request m.Request, code m.Code, texts ...string) {
	a.Helper()
	_, err := a.engine.Ask(a.ctx, a.Caller, request)
	if !code.Is(err) {
		a.Fatalf("%T gave %v, want %s", request, err, code)
	}
	a.has(err.Error(), texts...)
}

type outcome[R any] struct {
	reply *R
	err   error
}

// begin asks on another goroutine, and returns once the call is answered or waits.
func begin[R any](a agent, request m.Expecting[R]) chan outcome[R] {
	done := make(chan outcome[R], 1)
	go func() {
		reply, err := try(a, request)
		done <- outcome[R]{reply, err}
	}()
	synctest.Wait()
	return done
}

func (w *world) has(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func equal[T comparable](w *world, got, want T) {
	w.Helper()
	if got != want {
		w.Errorf("got %v, want %v", got, want)
	}
}

func task(code string, dependsOn ...string) m.Edit {
	return m.Edit{Fields: m.Fields{Code: code, Title: "Do " + code}, DependsOn: dependsOn}
}

func child(code, parent string) m.Edit {
	e := task(code)
	e.Parent = parent
	return e
}

func moving(code string, to m.Status) m.Edit {
	return m.Edit{ID: code, Fields: m.Fields{Status: to}, Comment: "Because."}
}

func edits(all ...m.Edit) m.WriteTasks { return m.WriteTasks{Target: shop, Edits: all} }

func (a agent) write(all ...m.Edit) *m.Written {
	a.Helper()
	return must(a, edits(all...))
}

func (a agent) pick(code string) *m.Grant {
	a.Helper()
	picked := must(a, m.PickTask{Target: shop, Task: code})
	if picked.Grant == nil {
		a.Fatalf("nothing was picked: %s: %s", picked.Verdict, picked.Reason)
	}
	return picked.Grant
}

func completing(code string) m.CompleteTask {
	return m.CompleteTask{Target: shop, Task: code, Evidence: "Evidence for " + code + "."}
}

func (a agent) complete(code string) *m.Finished {
	a.Helper()
	return must(a, completing(code))
}

func (w *world) detail(code string) m.Detail {
	w.Helper()
	return must(w.person(), m.GetTasks{Target: shop, Tasks: []string{code}}).Tasks[0]
}

func (w *world) listed(r m.ListTasks) string {
	w.Helper()
	if r.Target == (m.Target{}) {
		r.Target = shop
	}
	var codes []string
	for _, t := range must(w.person(), r).Tasks {
		codes = append(codes, t.Code)
	}
	return strings.Join(codes, " ")
}

func (w *world) ready() string { return w.listed(m.ListTasks{Filter: m.Filter{Ready: new(true)}}) }

func codesOf(some m.Some) string {
	var codes []string
	for _, t := range some.Tasks {
		codes = append(codes, t.Code)
	}
	slices.Sort(codes)
	return strings.Join(codes, " ")
}
