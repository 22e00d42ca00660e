package crash_test

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
	"taskhelix/messages"
)

const (
	keyedWriters = 6
	backlogs     = 3
	acknowledged = "writes acknowledged"
)

// A load is writers that share some projects, but no task, so each knows what its calls must answer.
type load struct {
	*trial.Tally
	t       *testing.T
	seed    uint64
	ledger  ledger
	writers []*writer
	running sync.WaitGroup
	// era is odd during a kill, so a call that begins and ends in one even era has met none.
	era atomic.Int64
	// credit is how many more writes may go at full speed, which keeps the store's size apart from the machine's speed.
	credit   atomic.Int64
	inFlight atomic.Int64
	stopping atomic.Bool
}

func newLoad(t *testing.T, seed uint64, tally *trial.Tally) *load {
	l := &load{Tally: tally, t: t, seed: seed}
	t.Cleanup(l.finish)
	return l
}

func (l *load) finish() {
	l.stopping.Store(true)
	l.running.Wait()
}

func (l *load) kill(kill func()) {
	l.era.Add(1)
	kill()
	l.era.Add(1)
}

// awaitWrites returns once n more are acknowledged, with the writers still at full speed.
func (l *load) awaitWrites(n int) {
	l.t.Helper()
	due := l.Count(acknowledged) + n
	testbin.Eventually(l.t, "more writes", func() bool {
		l.credit.Store(500)
		return l.t.Failed() || l.Count(acknowledged) >= due
	})
}

// A writer makes one call at a time, with a key of its own.
type writer struct {
	*load
	name    string
	project string
	clients []trial.Client
	random  *rand.Rand
	meter   meter
	earlier []receipt
}

// A receipt is an acknowledged write with a request_id, and the first reply.
type receipt struct {
	tool  string
	args  testbin.Args
	first answer
}

type answer struct {
	ID        any // a log entry's is a number
	Claim     string
	TaskID    string `json:"task_id"`
	ThreadID  string `json:"thread_id"`
	ProjectID string `json:"project_id"`
}

func (l *load) newWriter(key string, clients []trial.Client) *writer {
	n := len(l.writers)
	w := &writer{
		load: l, name: fmt.Sprint("writer-", n), project: fmt.Sprint("acme/repo-", n%backlogs),
		random: rand.New(rand.NewPCG(l.seed, uint64(1+n))), meter: meter{key: key},
	}
	for _, client := range trial.Rotated(clients, n) {
		w.clients = append(w.clients, metered{client, w})
	}
	l.writers = append(l.writers, w)
	return w
}

func (w *writer) run() {
	stories := []func(){w.workOnATask, w.workOnATask, w.workOnATask, w.runAProject, w.remember, w.writeWithoutAnID, w.read, w.repeatOne}
	for !w.stopping.Load() && !w.t.Failed() {
		if w.credit.Load() < 0 {
			time.Sleep(20 * time.Millisecond)
		}
		stories[w.random.IntN(len(stories))]()
	}
}

// write repeats a write under one request_id until it is answered. The answer must be a success.
func (w *writer) write(tool string, args testbin.Args, facts ...string) answer {
	args = trial.With(trial.With(args, "agent", w.name), "request_id", cryptorand.Text())
	got, ok := w.insist(tool, args)
	if ok {
		w.ledger.expect(w.project, true, facts...)
		w.earlier = append(w.earlier, receipt{tool, args, got})
		w.credit.Add(-1)
		w.Add(acknowledged, 1)
	}
	return got
}

func (w *writer) insist(tool string, args testbin.Args) (got answer, ok bool) {
	if w.t.Failed() {
		return got, false
	}
	err := trial.Insist(w.t.Context(), w.clients, tool, args).Decode(&got)
	if err != nil && w.t.Context().Err() == nil {
		w.t.Errorf("a call that rests on acknowledged writes failed: %s %.300v: %v", tool, fmt.Sprint(args), err)
	}
	return got, err == nil
}

func (w *writer) workOnATask() {
	mark := w.ledger.mark
	title, edit, note := mark(), mark(), mark()
	id := w.write("task_add", testbin.Args{"project_id": w.project, "title": title}).ID
	w.write("task_update", testbin.Args{"task_id": id, "description": edit}, "description "+edit)
	w.write("task-write", testbin.Args{"id": id, "comment": note}, "comment "+note)
	claim, moves := w.write("task_pick", testbin.Args{"task_id": id}).Claim, []messages.Status{messages.InProgress}

	switch first, second := mark(), mark(); w.random.IntN(4) {
	case 0:
		w.write("claim-manage", testbin.Args{"task_id": id, "claim": claim})
		w.write("project_log", testbin.Args{"task_id": id, "message": first}, "log "+first)
	case 1:
		thread := w.write("thread_start", testbin.Args{"task_id": id, "intent": first, "max_tokens": 500}, "thread "+first).ThreadID
		w.write("thread_report", testbin.Args{"thread_id": thread, "report": second, "max_tokens": 500}, "report "+second)
	case 2:
		handoff := w.write("handoff-write", testbin.Args{"task_id": id, "claim": claim, "summary": first}).ID
		claim = w.write("handoff-write", testbin.Args{"id": handoff, "status": "accepted", "agent": "heir"}, "handoff "+first+" accepted").Claim
		moves = append(moves, messages.InProgress)
	}

	switch why, advice := mark(), mark(); w.random.IntN(6) {
	case 0:
		w.write("task_fail", testbin.Args{"task_id": id, "claim": claim, "reason": why}, "comment "+why)
		moves = append(moves, messages.Failed)
	case 1:
		w.write("claim-manage", testbin.Args{"task_id": id, "claim": claim, "release": true})
		w.write("task-delete", testbin.Args{"id": id, "comment": why}, "comment "+why)
		moves = append(moves, messages.Pending, messages.Canceled)
	case 2:
		w.write("project_stuck", testbin.Args{"task_id": id, "claim": claim, "reason": why}, "comment "+why, "log "+why)
		w.write("project_stuck", testbin.Args{"task_id": id, "resume": true, "reason": advice}, "log "+advice)
		moves = append(moves, messages.Blocked, messages.Pending)
	default:
		w.write("task_complete", testbin.Args{"task_id": id, "claim": claim, "evidence": why}, "comment "+why)
		moves = append(moves, messages.Completed)
	}
	w.ledger.expect(w.project, true, taskFact(title, moves[len(moves)-1], moves))
}

func (w *writer) runAProject() {
	name := w.ledger.mark()
	id := w.write("project_start", testbin.Args{"name": name, "repo": "acme/plans", "prd_content": "- [ ] Only"}).ProjectID
	task := w.write("task_pick", testbin.Args{"project_id": id})
	w.write("task_complete", testbin.Args{"project_id": id, "task_id": task.TaskID, "claim": task.Claim, "evidence": "Done."})
	w.write("project_merge", testbin.Args{"project_id": id})
	w.ledger.expect(catalog, true, projectFact(name, messages.Merged, 1, 1))
}

func (w *writer) remember() {
	content := w.ledger.mark()
	w.write("memory-write", testbin.Args{"project_id": w.project, "title": "Remember", "content": content}, "memory "+content)
}

// many prepares one write of several tasks.
func (w *writer) many(n int, description string) (args testbin.Args, facts []string) {
	var tasks []testbin.Args
	for range n {
		title := w.ledger.mark()
		tasks, facts = append(tasks, testbin.Args{"title": title, "description": description}), append(facts, taskFact(title, messages.Pending, nil))
	}
	return testbin.Args{"project_id": w.project, "tasks": tasks}, facts
}

func (w *writer) writeMany(n int, description string) {
	args, facts := w.many(n, description)
	w.write("task-write", args, facts...)
}

// writeWithoutAnID cannot try again, so a write whose reply is lost may be there or not: but whole, and once.
func (w *writer) writeWithoutAnID() {
	args, facts := w.many(1+w.random.IntN(8), "")
	switch reply := trial.Send(w.t.Context(), w.clients[0], "task-write", args); reply.Outcome {
	case trial.OK:
		w.ledger.expect(w.project, true, facts...)
		w.Add(acknowledged, 1)
	case trial.Unknown:
		w.ledger.expect(w.project, false, facts...)
	case trial.Unsent:
	default:
		w.t.Errorf("task-write: %s", reply.Text)
	}
}

func (w *writer) read() {
	for range 3 {
		w.insist("project_list", testbin.Args{"limit": 1})
	}
}

// repeatOne sends an acknowledged write again, perhaps many kills later.
func (w *writer) repeatOne() {
	if len(w.earlier) == 0 {
		return
	}
	r := w.earlier[w.random.IntN(len(w.earlier))]
	if again, ok := w.insist(r.tool, r.args); ok && again != r.first {
		w.t.Errorf("a repeat of %s under its request_id got %+v, and the first call %+v", r.tool, again, r.first)
	}
	w.Add("acknowledged writes repeated", 1)
}

func (w *writer) repeatEarlierWrites() {
	for range min(len(w.earlier), 5) {
		w.repeatOne()
	}
}

// metered tells a writer's meter of each attempt at a call.
type metered struct {
	client trial.Client
	w      *writer
}

func (m metered) Call(ctx context.Context, tool string, args testbin.Args) (testbin.Result, error) {
	began := m.w.era.Load()
	m.w.inFlight.Add(1)
	result, err := m.client.Call(ctx, tool, args)
	m.w.inFlight.Add(-1)
	outcome := trial.ReplyOf(result, err).Outcome
	if outcome == trial.Unknown {
		m.w.Add("calls cut off", 1)
	}
	m.w.meter.count(outcome, tool != "project_list", args["request_id"], began, m.w.era.Load())
	return result, err
}
