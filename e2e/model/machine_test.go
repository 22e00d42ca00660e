package model_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
	"taskhelix/transport/tools"
)

func TestMain(m *testing.M) {
	// Flags on the command line still win: -rapid.seed=0 -rapid.checks=5000 is the long run.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestToolsAgreeWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &machine{memory: storetest.NewMemory(), shared: rapid.Bool().Draw(t, "two servers")}
			m.boot(t)
			defer m.stop()
			m.plan(t)
			t.Repeat(map[string]func(*rapid.T){
				"add": m.add, "relink": m.relink, "pick": m.pick, "pick best": m.pickBest, "claim": m.claim,
				"complete": m.complete, "fail": m.fail, "release": m.release, "write status": m.writeStatus,
				"delete": m.delete, "comment": m.comment, "hand off": m.handOff, "refused bulk": m.refusedBulk,
				"sleep": m.sleep, "restart": m.restart, "": m.check,
			})
		})
	})
}

type args = map[string]any

// A machine makes each call on the product and on the model.
type machine struct {
	model
	memory  *storetest.Memory
	shared  bool
	engines []*actors.Engine
	sets    []*tools.Set
	calls   int
	tokens  []string // every one that was ever granted
}

func (m *machine) boot(t *rapid.T) {
	stores := []persistence.Store{m.memory}
	if m.shared {
		stores = []persistence.Store{m.memory.Shared(), m.memory.Shared()}
	}
	m.engines, m.sets = nil, nil
	for _, store := range stores {
		engine := actors.New(store, actors.Options{})
		set, err := tools.New(tools.Config{Asker: engine})
		if err != nil {
			t.Fatal(err)
		}
		m.engines, m.sets = append(m.engines, engine), append(m.sets, set)
	}
}

func (m *machine) stop() {
	for _, engine := range m.engines {
		engine.Close()
	}
}

func (m *machine) restart(t *rapid.T) {
	m.stop()
	m.boot(t)
}

func (m *machine) sleep(t *rapid.T) {
	time.Sleep(rapid.SampledFrom([]time.Duration{30 * time.Second, time.Minute, time.Hour}).Draw(t, "for"))
}

// reply has what the machine reads of any tool's JSON.
type reply struct {
	ID            any
	Claim, Status string
	Code          string `json:"task_code"`
	Ready         any
	Task          *reply
	Tasks         []reply
	Comments      []struct {
		Next string `json:"next_status"`
	}
	Coordination struct {
		Agent string `json:"active_claim_agent"`
		Stale bool
	}
}

// call fails the test unless the tool succeeds exactly when the model allows it.
func (m *machine) call(t *rapid.T, allowed bool, tool string, a args) (r reply, ok bool) {
	t.Helper()
	a["project_id"], a["json"] = "acme/shop", true
	encoded, _ := json.Marshal(a)
	m.calls++
	result := m.sets[m.calls%len(m.sets)].Call(context.Background(), messages.Caller{Agent: "default", Local: true}, tool, encoded)
	if result.IsError == allowed || result.Code == messages.Internal {
		t.Fatalf("%s %s: the model says allowed=%t, but got %s", tool, encoded, allowed, result.Text)
	}
	if allowed {
		if err := json.Unmarshal([]byte(result.Text), &r); err != nil {
			t.Fatal(err)
		}
		if r.Claim != "" {
			m.tokens = append(m.tokens, r.Claim)
		}
	}
	return r, allowed
}

func (m *machine) plan(t *rapid.T) {
	prd := "# Plan\n"
	for stage := 1; stage <= 3; stage++ {
		prd += fmt.Sprintf("## Phase %d\n", stage)
		for range 2 {
			m.tasks = append(m.tasks, &task{code: fmt.Sprintf("T%02d", len(m.tasks)+1), status: "pending", priority: 3, stage: stage})
			prd += fmt.Sprintf("- [ ] Planned %c\n", 'a'+len(m.tasks))
		}
	}
	m.call(t, true, "project_start", args{"prd_content": prd, "order": "phases"})
}

// draw returns a task, an agent and a token, leaning to those that go together.
func (m *machine) draw(t *rapid.T) (subject *task, agent, token string) {
	subject = rapid.SampledFrom(append(m.where(func(t *task) bool { return t.claim != nil }), m.tasks...)).Draw(t, "task")
	agents, tokens := []string{"ann", "bob"}, append([]string{"", "", ""}, m.tokens[max(len(m.tokens)-2, 0):]...)
	if c := subject.claim; c != nil {
		agents, tokens = append(agents, c.agent), append(tokens, c.token)
	}
	return subject, rapid.SampledFrom(agents).Draw(t, "agent"), tokens[rapid.IntRange(0, len(tokens)-1).Draw(t, "token")]
}

// link gives a task random links in the model, and reports whether they are allowed.
func (m *machine) link(t *rapid.T, subject *task, a args) bool {
	others := rapid.SampledFrom(m.where(func(o *task) bool { return o.code != "" }))
	if rapid.Bool().Draw(t, "depends") {
		subject.dependsOn = rapid.SliceOfNDistinct(others, 1, 2, rapid.ID).Draw(t, "dependencies")
		a["depends_on"] = codes(subject.dependsOn)
	}
	if rapid.Bool().Draw(t, "has a parent") {
		subject.parent = others.Draw(t, "parent")
		a["parent_id"] = subject.parent.code
	}
	return m.finishable()
}

func codes(tasks []*task) (codes []string) {
	for _, t := range tasks {
		codes = append(codes, t.code)
	}
	return codes
}

func (m *machine) add(t *rapid.T) {
	if len(m.tasks) >= 14 {
		t.Skip()
	}
	added := &task{status: "pending", priority: rapid.IntRange(2, 4).Draw(t, "priority"), file: rapid.SampledFrom([]string{"", "a.go", "b.go"}).Draw(t, "file")}
	a, tool := args{"title": "Added", "priority": added.priority, "files": added.file}, rapid.SampledFrom([]string{"task_add", "task-write"}).Draw(t, "tool")
	before := m.tasks
	m.tasks = append(slices.Clone(before), added)
	kept := false
	defer func() {
		if !kept { // also when a draw gives up
			m.tasks = before
		}
	}()
	var r reply
	if r, kept = m.call(t, m.link(t, added, a), tool, a); kept {
		added.code = r.Code
		m.hasten()
	}
}

func (m *machine) relink(t *rapid.T) {
	subject, agent, _ := m.draw(t)
	before, kept := *subject, false
	defer func() {
		if !kept {
			*subject = before
		}
	}()
	subject.dependsOn, subject.parent = nil, nil
	a := args{"code": subject.code, "agent": agent}
	allowed := m.link(t, subject, a)
	a["clear"] = slices.DeleteFunc([]string{"depends_on", "parent_id"}, func(name string) bool { return a[name] != nil })
	if _, kept = m.call(t, allowed, "task-write", a); kept {
		m.hasten()
		m.touch(subject, agent)
	}
}

func (m *machine) pick(t *rapid.T) {
	subject, agent, _ := m.draw(t)
	if r, ok := m.call(t, m.mayStart(subject) && subject.unsettled(), "task_pick", args{"task_id": subject.code, "agent": agent, "lease_seconds": 60}); ok {
		m.start(subject, agent, r.Claim, time.Minute)
	}
}

func (m *machine) pickBest(t *rapid.T) {
	_, agent, _ := m.draw(t)
	r, _ := m.call(t, true, "task_pick", args{"agent": agent})
	switch best := slices.DeleteFunc(m.ready(), func(t *task) bool { return !m.filesFree(t) }); {
	case len(best) == 0 && r.Task == nil:
	case len(best) == 0 || r.Task == nil || r.Task.Code != best[0].code:
		t.Fatalf("picked %+v, but the best of the model's are %v", r.Task, codes(best))
	default:
		m.start(best[0], agent, r.Claim, time.Hour)
	}
}

func (m *machine) claim(t *rapid.T) {
	subject, agent, token := m.draw(t)
	a := args{"task_code": subject.code, "agent": agent, "claim": token}
	if !subject.heldBy(agent, token) {
		if r, ok := m.call(t, token == "" && m.mayStart(subject) && subject.unsettled(), "claim-manage", a); ok {
			m.start(subject, agent, r.Claim, time.Hour)
		}
	} else if _, ok := m.call(t, m.filesFree(subject), "claim-manage", a); ok {
		c := subject.claim
		if c.provisional {
			c.provisional, c.lease = false, time.Hour
		}
		c.ends = time.Now().Add(c.lease)
	}
}

func (m *machine) complete(t *rapid.T) {
	subject, agent, token := m.draw(t)
	inOneStep := subject.is("pending") && token == "" && m.mayStart(subject) && !slices.ContainsFunc(m.children(subject), (*task).unsettled)
	if _, ok := m.call(t, inOneStep || m.mayMove(subject, "completed", agent, token), "task_complete", args{"task_id": subject.code, "agent": agent, "claim": token, "evidence": "Done."}); ok {
		if inOneStep {
			m.start(subject, agent, "", time.Hour)
		}
		m.move(subject, "completed")
	}
}

func (m *machine) fail(t *rapid.T) {
	subject, agent, token := m.draw(t)
	if _, ok := m.call(t, m.mayMove(subject, "failed", agent, token), "task_fail", args{"task_id": subject.code, "agent": agent, "claim": token, "reason": "No."}); ok {
		m.move(subject, "failed")
	}
}

func (m *machine) release(t *rapid.T) {
	subject, agent, token := m.draw(t)
	force := rapid.Bool().Draw(t, "force")
	a := args{"task_id": subject.code, "agent": agent, "claim": token, "release": true, "force": force, "comment": "Enough."}
	if _, ok := m.call(t, subject.heldBy(agent, token) || force && subject.claim != nil, "claim-manage", a); ok {
		m.move(subject, "pending")
	}
}

func (m *machine) writeStatus(t *rapid.T) {
	subject, agent, token := m.draw(t)
	to := string(rapid.SampledFrom(messages.Statuses).Draw(t, "to"))
	if to == subject.status {
		t.Skip()
	}
	a := args{"code": subject.code, "agent": agent, "claim": token, "status": to, "comment": "Moving."}
	if to != "in_progress" {
		if _, ok := m.call(t, m.mayMove(subject, to, agent, token), "task-write", a); ok {
			m.move(subject, to)
		}
	} else if r, ok := m.call(t, m.mayStart(subject), "task-write", a); ok {
		m.start(subject, agent, r.Claim, 7*24*time.Hour)
		subject.claim.provisional = true
	}
}

func (m *machine) delete(t *rapid.T) {
	subject, agent, _ := m.draw(t)
	if m.call(t, true, "task-delete", args{"code": subject.code, "agent": agent}); !subject.is("canceled") {
		m.move(subject, "canceled")
	}
}

func (m *machine) comment(t *rapid.T) {
	subject, agent, _ := m.draw(t)
	if rapid.Bool().Draw(t, "in the log") {
		m.call(t, true, "project_log", args{"task_id": subject.code, "agent": agent, "message": "A note."})
	} else {
		m.call(t, true, "task-write", args{"code": subject.code, "agent": agent, "comment": "A note."})
	}
	m.touch(subject, agent)
}

func (m *machine) handOff(t *rapid.T) {
	subject, agent, token := m.draw(t)
	offer, ok := m.call(t, subject.heldBy(agent, token), "handoff-write", args{"task_code": subject.code, "agent": agent, "claim": token, "summary": "Yours.", "to_agent": "cy"})
	if !ok {
		return
	}
	if m.filesFree(subject) {
		subject.claim.ends = time.Now().Add(subject.claim.lease)
	}
	if r, ok := m.call(t, m.filesFree(subject), "handoff-write", args{"id": offer.ID, "status": "accepted", "agent": "cy"}); ok {
		sent := subject.claim
		if m.start(subject, "cy", r.Claim, time.Hour); sent.agent != "cy" { // a sender lets go by choice
			subject.claim.ousted = sent.ousted
		}
	}
}

// refusedBulk does much before its last item fails, all of which must be undone.
func (m *machine) refusedBulk(t *rapid.T) {
	subject, agent, _ := m.draw(t)
	m.call(t, false, "task-write", args{"agent": agent, "tasks": []args{
		{"code": "Doomed", "title": "Doomed", "parent_id": subject.code},
		{"code": m.tasks[0].code, "priority": 1, "clear": []string{"depends_on", "parent_id"}},
		{"code": subject.code, "status": "canceled", "comment": "Undone."},
		{"code": "Doomed", "status": "failed", "comment": "Never allowed."},
	}})
}

// check compares list, detail and status with the model, and verifies what is stored.
func (m *machine) check(t *rapid.T) {
	ready := codes(m.ready())
	var listed []string
	list, _ := m.call(t, true, "task-read", args{"ready": true})
	for _, row := range list.Tasks {
		listed = append(listed, row.Code)
	}
	if !slices.Equal(listed, ready) {
		t.Fatalf("the list has %v ready, and the model %v", listed, ready)
	}

	ctx, operator := context.Background(), messages.Caller{Local: true}
	status, err := messages.Ask(ctx, m.engines[0], operator, messages.GetStatus{Target: messages.Target{Project: "acme/shop"}})
	if err != nil || status.Ready.Total != len(ready) {
		t.Fatalf("the status is %+v, %v, and the model has %v ready", status, err, ready)
	}
	for i, best := range status.Ready.Tasks {
		if best.Code != ready[i] {
			t.Fatalf("the status has %v ready, and the model %v", status.Ready.Tasks, ready)
		}
	}

	details, _ := m.call(t, true, "task-read", args{"codes": codes(m.tasks), "limit": 100})
	for i, want := range m.tasks {
		got, moved, holder := details.Tasks[i], 0, ""
		for _, comment := range got.Comments {
			if comment.Next != "" {
				moved++
			}
		}
		if want.claim != nil {
			holder = want.claim.agent
		}
		if got.Status != want.status || got.Ready != slices.Contains(ready, want.code) || moved != want.moves ||
			got.Coordination.Agent != holder || got.Coordination.Stale != want.stale() {
			t.Fatalf("the detail is %+v, and the model has %+v with claim %+v", got, want, want.claim)
		}
	}
	if checked, err := messages.Ask(ctx, m.engines[0], operator, messages.Check{}); err != nil || len(checked.Problems) > 0 {
		t.Fatalf("check: %v %v", checked, err)
	}
}
