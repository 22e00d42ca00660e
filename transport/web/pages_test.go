package web_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"taskhelix/internal/plan"
	"taskhelix/messages"
)

func TestEmptyStatesSayWhatToDo(t *testing.T) {
	r := newRig(t)
	r.get("/").is(200, "No projects yet", "Import", "New task")
	r.get("/activity").is(200, "All quiet")
	r.get("/nowhere").is(404, "no page")
	r.get("/p/proj_missing/tasks").is(404, "Go to the overview")
	p := r.shop()
	r.get(p.path).is(200, "Nothing needs you")
	r.get(p.path+"/agents").is(200, "task_pick")
	r.get(p.path+"/threads").is(200, "thread_start")
	r.get(p.path+"/tasks?task=T99").is(200, `class="refusal"`, "Design the schema")
	r.get(p.path+"/graph?focus=T99").is(200, `class="refusal"`, "Design the schema")
}

func TestWhatNeedsAPersonComesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newRig(t).shop()
		p.pick("builder", "T01")
		by(p.rig, "builder", messages.FailTask{Target: p.Target, Task: "T01", Reason: "No access"})
		by(p.rig, "writer", messages.PickTask{Target: p.Target, Task: "T03", Wish: messages.Wish{LeaseSeconds: 4}})
		by(p.rig, "writer", messages.OfferHandoff{Target: p.Target, To: "editor", Summary: "Please proofread"})
		by(p.rig, "builder", messages.RaiseSignal{Target: p.Target, Reason: "Which database?"})
		key := bearer(p.createKey(messages.Key{Name: "ci"}))
		by(p.rig, "admin", messages.SetBudget{KeyHash: messages.Hash("ci"), Total: 0})

		p.get("/", key...).is(200, `data-refresh="4000"`).lacks("past its lease")
		p.get(p.path+"/agents", key...).is(200, "4s left", "Please proofread", "0 of 0 calls left")
		time.Sleep(5 * time.Second)
		p.get("/", key...).is(200, "1 stuck signal", "1 failed task", "past its lease", "1 handoff waiting", "Key ci has 0 calls left")
		p.get(p.path, key...).is(200, "Which database?", "T01 Design the schema", "held by writer", "writer → editor", "Key ci")
	})
}

func TestArenaShowsWhoWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newRig(t).shop()
		p.pick("builder", "T01")
		p.pick("writer", "T03")
		picked := make(chan *messages.Picked)
		go func() { picked <- by(p.rig, "tester", messages.PickTask{Target: p.Target, WaitSeconds: 50}) }()
		time.Sleep(7 * time.Second)
		p.get(p.path+"/agents").is(200, "2 claims · 1 waiting", "tester", "7s so far")
		p.post(p.path+"/tasks/T03/release", nil).is(200, "Released T03")
		if got := <-picked; got.Grant == nil || got.Grant.Task.Code != "T03" {
			t.Errorf("the waiter got %+v", got.Offer)
		}
	})
}

func (r *rig) sized(n int) project {
	tasks := make([]messages.PlanTask, n)
	for i := range tasks {
		tasks[i] = titled(fmt.Sprint("Step ", i+1))
		if i%10 != 0 {
			tasks[i].DependsOn = []int{i}
		}
		tasks[i].Status = []messages.Status{messages.Completed, messages.Pending, messages.Backlog, messages.Failed}[4*i/n]
	}
	return r.start("Sized", tasks...)
}

func TestBoardPagesAndFilters(t *testing.T) {
	p := newRig(t).sized(240)
	p.edit("builder", messages.Edit{ID: "T70", Fields: messages.Fields{Title: "Polish the kiln", Priority: 1, Phase: "launch", Tags: []string{"a", "b"}}})
	for query, want := range map[string]int{
		"": 100, "pending=50": 85, "pending=9999": 75, "pending=-1": 100, "q=kiln": 1, "q=status:failed": 60, "q=step&matches=200": 39,
		"priority=1": 1, "phase=launch": 1, "tag=a,b": 1, "tag=a,c": 0, "ready=1": 6, "priority=9": 0,
	} {
		if got := strings.Count(p.get(p.path+"/tasks?"+query).is(200).Body.String(), `id="card-`); got != want {
			t.Errorf("?%s has %d cards, want %d", query, got, want)
		}
	}
}

func TestEditSendsOnlyWhatTheFormHas(t *testing.T) {
	p := newRig(t).shop()
	p.post(p.path+"/tasks", url.Values{
		"title": {"Ship"}, "description": {"One\r\nTwo"}, "phase": {"launch"}, "assignee": {"builder"}, "tags": {"a, b,"}, "priority": {"2"}, "status": {"backlog"},
		"files": {"x/**\r\n{a,b}.go"}, "checklist": {"[X] Tag\n[ ] Push\nTell"}, "depends_on": {"T01, T02"}, "parent_id": {"T03"},
	}).is(200, "Added T04")
	task := p.task("T04")
	got := []any{task.Status, task.Description, task.Priority, task.Tags, task.Files, task.Checklist, len(task.DependsOn), task.Parent.Code}
	want := []any{
		messages.Backlog, "One\nTwo", 2,
		[]string{"a", "b"},
		[]string{"x/**", "{a,b}.go"},
		[]messages.CheckItem{{Text: "Tag", Done: true}, {Text: "Push"}, {Text: "Tell"}},
		2, "T03",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	p.get(p.path+"/tasks?task=T04&edit=1").is(200, "[x] Tag\n[ ] Push", `value="T01, T02"`)

	emptied := url.Values{}
	for _, name := range []string{"description", "assignee", "tags", "files", "checklist", "depends_on", "parent_id"} {
		emptied.Set(name, "")
	}
	p.post(p.path+"/tasks/T04", emptied).is(200, "Saved T04")
	task = p.task("T04")
	if task.Title != "Ship" || task.Phase != "launch" || task.Priority != 2 || task.Description+task.Assignee != "" ||
		len(task.Tags)+len(task.Files)+len(task.Checklist)+len(task.DependsOn) != 0 || task.Parent != nil {
		t.Errorf("after emptying fields: %+v", task)
	}
	p.post(p.path+"/tasks/T04", nil).is(200, "Nothing was changed")
	p.post(p.path+"/tasks/T04", url.Values{"title": {" "}}).is(422)
	p.post(p.path+"/tasks/T01", url.Values{"depends_on": {"T02"}}).is(422, "cycle")
	p.post("/tasks", url.Values{"title": {"Lost"}}).is(422, "owner/repo")
}

func TestMovesAreAuditedOrRefused(t *testing.T) {
	p := newRig(t).shop()
	move := func(code, status, comment string) answer {
		return p.post(p.path+"/tasks/"+code+"/comments", url.Values{"status": {status}, "comment": {comment}})
	}
	move("T01", "completed", "").is(422, "in_progress")
	move("T02", "in_progress", "").is(409, "T01")
	move("T01", "", " ").is(422, "empty")
	move("T01", "sideways", "").is(422)
	p.pick("builder", "T01")
	move("T01", "completed", "Checked it myself.").is(200, "Moved T01 to Completed. 1 task became ready.")
	move("T01", "canceled", "").is(200, "Moved T01 to Canceled.")
	p.get(p.path+"/tasks?task=T01").is(200, "Checked it myself.", "Moved to Canceled on the dashboard.")
	p.get(p.path+"/activity").is(200, "move-task", "dashboard", "not_ready")
}

func TestLookingLeavesNoActivity(t *testing.T) {
	p := newRig(t).shop()
	cursor := by(p.rig, "reader", messages.Watch{}).Cursor
	for _, path := range append([]string{"/export"}, views...) {
		p.get(p.path + path).is(200)
	}
	p.post(p.path+"/import", url.Values{"text": {"- [ ] More"}}).is(200, "Import 1 task")
	if feed := by(p.rig, "reader", messages.Watch{Cursor: cursor}); len(feed.Activity)+len(feed.Changed) > 0 {
		t.Errorf("looking caused %+v", feed)
	}
}

func TestThreadsAndGuidance(t *testing.T) {
	p := newRig(t).shop()
	thread := by(p.rig, "builder", messages.StartThread{Target: p.Target, Intent: "Lay the ground"}).Thread.ID
	by(p.rig, "builder", messages.ReportThread{Target: p.Target, Thread: thread, Report: "Prices are **cents**."})
	by(p.rig, "builder", messages.RaiseSignal{Target: p.Target, Task: "T01", Reason: "Which database?"})
	p.get(p.path+"/threads?thread="+thread).is(200, "Lay the ground", "<strong>cents</strong>", "Which database?")
	p.post(p.path+"/guidance", url.Values{"guidance": {"Test first."}}).is(200)
	p.post(p.path+"/resume", url.Values{"guidance": {"Use PostgreSQL."}}).is(200, "1 signal cleared, 1 task back to pending")
	p.get(p.path+"/threads?intent=Pave&for=T02").is(200, "# Primary Objective\n\nPave", "# Your Task", "Test first.", "Use PostgreSQL.").lacks(`id="stuck"`)
}

func TestImportAndExport(t *testing.T) {
	p := newRig(t).shop()
	for _, format := range plan.ExportFormats {
		file := p.get(p.path+"/export?format="+format).is(200, "Build the checkout")
		if name := file.Header().Get("Content-Disposition"); !strings.HasPrefix(name, "attachment; filename=Shop.") {
			t.Errorf("%s is sent as %q", format, name)
		}
	}
	p.get(p.path + "/export?format=scroll").is(422)
	form := url.Values{"text": {p.get(p.path + "/export").Body.String()}, "into": {"backlog"}}
	p.post("/import", form).is(422, "owner/repo")
	form.Set("repo", "acme/shop")
	p.post("/import", form).is(200, "3 new, 0 known")
	p.get("/").is(200).lacks("acme/shop")
	form.Set("confirm", "1")
	p.post("/import", form).is(200, "Imported 3 tasks")
	p.get("/p/acme%2Fshop/tasks?task=T02").is(200, "Depends on")

	p.post(p.path+"/import", url.Values{"text": {"- [ ] Write the manual\n- [ ] Print it"}}).is(200, "1 new, 1 known")
	p.post("/import", url.Values{"text": {"- [ ] One\n  > Depends on: Nought"}}).is(422, "Nought")
	p.post("/import", nil).is(422, "Choose a file")
}

func TestAgentsTextIsNeverMarkup(t *testing.T) {
	const text = `"'></textarea></title><i hx-get=/x>`
	task := messages.PlanTask{Fields: messages.Fields{
		Title: text, Description: text + "\n\n<i hx-get=/x>\n", Phase: text, Assignee: text, Tags: []string{text}, Files: []string{text},
		Checklist: []messages.CheckItem{{Text: text}}, Metadata: json.RawMessage(`{"a":"<i hx-get=/x>"}`),
	}}
	p := newRig(t).start(text, task)
	p.pick(text, "T01")
	p.edit(text, messages.Edit{ID: "T01", Comment: text})
	by(p.rig, text, messages.OfferHandoff{Target: p.Target, Task: "T01", Summary: text, Context: task.Metadata})
	by(p.rig, text, messages.RaiseSignal{Target: p.Target, Reason: text})
	thread := by(p.rig, text, messages.StartThread{Target: p.Target, Intent: text}).Thread.ID
	by(p.rig, text, messages.ReportThread{Target: p.Target, Thread: thread, Report: text})

	inline := regexp.MustCompile(`<style| style=| on\w+="|<script[^>]*>[^<]|(src|href)="(\w+:)?//`)
	for _, path := range append([]string{"/threads?thread=" + thread, "/tasks?q=" + url.QueryEscape(text), "/import"}, views...) {
		page := p.get(p.path+path).is(200, text).lacks("<i ")
		if found := inline.FindString(page.Body.String()); found != "" {
			t.Errorf("%s has %q", path, found)
		}
		if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	p.get("/").is(200, text).lacks("<i ")
}

func BenchmarkPages(b *testing.B) {
	for _, size := range []int{100, 100_000} {
		p := newRig(b).sized(size)
		for _, page := range []struct{ name, path string }{
			{"projects", "/"}, {"overview", p.path}, {"board", p.path + "/tasks"}, {"drawer", p.path + "/tasks?task=T42"},
			{"search", p.path + "/tasks?q=42"}, {"graph", p.path + "/graph"}, {"arena", p.path + "/agents"},
			{"threads", p.path + "/threads"}, {"activity", p.path + "/activity"},
		} {
			b.Run(fmt.Sprintf("page=%s/tasks=%d", page.name, size), func(b *testing.B) {
				b.ReportAllocs()
				p.get(page.path) // a first search builds the index
				for b.Loop() {
					if code := p.get(page.path).Code; code != 200 {
						b.Fatal(code)
					}
				}
			})
		}
	}
}
