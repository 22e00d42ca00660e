package actors_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"taskhelix/internal/plan"
	m "taskhelix/messages"
)

func (w *world) plan(markdown string) m.Plan {
	w.Helper()
	p, err := plan.Read([]byte(markdown), plan.Options{})
	if err != nil {
		w.Fatal(err)
	}
	return p
}

func (a agent) start(target m.Target, markdown string) *m.Started {
	a.Helper()
	return must(a, m.StartProject{Target: target, Plan: a.plan(markdown)})
}

func (a agent) in(workspaces ...string) agent {
	return a.with(func(c *m.Caller) { c.Workspaces = workspaces })
}

func staged(title string, stage int, dependsOn ...int) m.PlanTask {
	return m.PlanTask{Fields: m.Fields{Code: title, Title: title}, Stage: stage, DependsOn: dependsOn}
}

func TestOrderGatesReadinessButNotPicksByID(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		tasks := []m.PlanTask{staged("A", 1), staged("B", 2), staged("C", 2), staged("D", 3), staged("E", 4)}
		must(a, m.StartProject{Target: shop, Plan: m.Plan{Order: m.Sequence, Tasks: tasks}})
		equal(w, w.ready(), "A")
		w.has(w.detail("B").WaitsFor, "order")
		equal(w, codesOf(a.complete("A").Freed), "B C")
		a.write(moving("B", m.Canceled))
		a.pick("C")
		must(a, m.FailTask{Target: shop, Task: "C", Reason: "No."})
		equal(w, w.ready(), "")
		a.pick("E")
		a.pick("C")
		a.complete("C")
		equal(w, w.ready(), "D")
		a.write(moving("A", m.Pending))
		equal(w, w.ready(), "A")
	})
}

func TestOrderNeverDeadlocksWithDependencies(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		tasks := []m.PlanTask{staged("A", 1, 3), staged("B", 2), staged("C", 3), staged("D", 4)}
		must(a, m.StartProject{Target: shop, Plan: m.Plan{Order: m.Sequence, Tasks: tasks}})
		equal(w, w.ready(), "C")
		a.write(task("Added", "D"), m.Edit{ID: "C", DependsOn: []string{"Added"}})
		for _, want := range []string{"D", "Added", "C", "A", "B"} {
			equal(w, w.ready(), want)
			a.complete(want)
		}
	})
}

func TestImportingAgainLosesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		first := m.StartProject{Path: "/plans/prd.md", Plan: w.plan("- [ ] Schema\n  > Tables.\n- [ ] API\n  > Routes.\n- [ ] Dropped\n")}
		target := m.Target{Project: must(a, first).Project.ID}
		must(a, m.CompleteTask{Target: target, Task: "T01", Evidence: "Done."})
		must(a, m.WriteTasks{Target: target, Edits: []m.Edit{{ID: "T02", Fields: m.Fields{Title: "REST API", Description: "An agent's notes."}}}})

		second := first
		second.Plan = w.plan("- [ ] Docs\n  > Depends on: API\n- [ ] Schema\n  > Tables and views.\n- [ ] API\n  > Routes.\n")
		second.DryRun = true
		equal(w, must(a, second).Added, 1)
		equal(w, must(a, m.GetStatus{Target: target}).Summary.Counts.Total(), 3)
		second.DryRun = false
		merged := must(a, second)
		equal(w, fmt.Sprint(merged.Project.ID, merged.Merged, merged.Added, merged.Known), fmt.Sprint(target.Project, true, 1, 2))
		tasks := must(a, m.GetTasks{Target: target, Tasks: []string{"T01", "T02", "T03", "T04"}}).Tasks
		equal(w, fmt.Sprint(tasks[0].Status, " ", tasks[0].Description), "completed Tables and views.")
		equal(w, tasks[1].Description, "An agent's notes.")
		equal(w, tasks[3].DependsOn[0], tasks[1].ID)
		equal(w, must(a, second).Added, 0)
		equal(w, must(a, m.GetPRD{Target: target}).Text, second.Plan.Source)
	})
}

func TestAMadeUpCodeIsNoMatch(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(m.Edit{Fields: m.Fields{Title: "Ours"}})
		started := must(a, m.StartProject{Target: shop, Plan: m.Plan{Tasks: []m.PlanTask{{Fields: m.Fields{Code: "T01", Title: "Theirs", Status: m.InProgress}}}}})
		w.has(started.Warnings[0], "Theirs", "T02")
		equal(w, w.detail("T01").Title, "Ours")
		equal(w, w.detail("T02").Stale, true)
	})
}

func TestABadPlanLeavesNoProject(t *testing.T) {
	inWorld(t, func(w *world) {
		cyclic := []m.PlanTask{staged("A", 0, 2), staged("B", 0, 1)}
		cyclic[0].Line = 7
		w.as("ann").refused(m.StartProject{Plan: m.Plan{Tasks: cyclic}}, m.Invalid, "Line 7", "cycle")
		w.as("ann").refused(m.StartProject{Plan: m.Plan{Tasks: []m.PlanTask{staged("A", 0, 5)}}}, m.Invalid)
		equal(w, must(w.person(), m.ListProjects{}).Total, 0)
	})
}

func TestExportImportExportIsEqual(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann").with(func(c *m.Caller) { c.Role, c.Model = "coder", "small" })
		w.as("lead").start(shop, "# Shop\n\nSell things.\n\n- [ ] One\n- [ ] Two\n  > Depends on: One\n- [ ] Three\n- [ ] Four\n")
		memory := must(ann, m.WriteMemory{Target: shop, Title: "Use UTC", Content: "Everywhere.", Tags: []string{"time"}}).Memory
		ann.write(m.Edit{ID: "T02", Fields: m.Fields{DecisionRefs: []string{memory.ID}, Metadata: json.RawMessage(`{"a": 1}`)}, Comment: "See #5."})
		time.Sleep(time.Second)
		ann.complete("T01")
		ann.pick("T02")
		must(ann, m.OfferHandoff{Target: shop, Task: "T02", Summary: "Half done.", Context: json.RawMessage(`{"step":2}`)})
		thread := must(ann, m.StartThread{Target: shop, Intent: "Build", Task: "T02"}).Thread.ID
		must(ann, m.ReportThread{Thread: thread, Report: "We chose Postgres.", NextIntent: "Test"})
		must(ann, m.RaiseSignal{Target: shop, Task: "T03", Reason: "No key."})
		must(ann, m.WriteLog{Target: shop, Kind: m.LogGuidance, Message: "Go slowly."})

		first := must(ann, m.ExportProject{Target: shop}).Plan
		time.Sleep(time.Minute)
		copied := m.Target{Project: must(w.as("bob").in("other/place"), m.StartProject{Plan: first}).Project.ID}
		if diff := cmp.Diff(first, must(ann, m.ExportProject{Target: copied}).Plan); diff != "" {
			t.Error(diff)
		}
		must(ann, m.StartProject{Target: copied, Plan: first})
		if diff := cmp.Diff(first, must(ann, m.ExportProject{Target: copied}).Plan); diff != "" {
			t.Errorf("importing again changed the project: %s", diff)
		}
		w.has(must(ann, m.PreviewPrompt{Target: copied, Task: "T02"}).Prompt, "We chose Postgres.", "Go slowly.", "Everywhere.", "Evidence for T01.", "Half done.")
	})
}

func TestStuckAndMerge(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"), task("B"))
		a.pick("A")
		equal(w, must(a, m.RaiseSignal{Target: shop, Task: "A", Reason: "No key."}).Summary.State, m.Stuck)
		must(a, m.RaiseSignal{Target: shop, Reason: "Unclear goal."})
		equal(w, w.ready(), "B")
		resumed := must(w.person(), m.ResumeProject{Target: shop, Task: "A", Guidance: "The key is in the vault."})
		equal(w, fmt.Sprint(resumed.Summary.State, " ", codesOf(resumed.Moved)), "stuck A")
		w.has(a.pick("A").Brief, "The key is in the vault.")

		a.refused(m.MergeProject{Target: shop}, m.NotReady, "Do A", "Do B")
		must(a, m.FailTask{Target: shop, Task: "A", Reason: "No."})
		a.complete("B")
		a.refused(m.MergeProject{Target: shop}, m.NotReady, "allow_failed")
		equal(w, must(a, m.MergeProject{Target: shop, AllowFailed: true}).Summary.State, m.Merged)
		a.write(task("C"))
		equal(w, must(a, m.GetStatus{Target: shop}).Summary.State, m.Active)
		w.has(must(a, m.ListLog{Target: shop}).Entries[0].Message, "reopened")
		equal(w, must(a, m.ListLog{Target: shop, Task: "A"}).Total, 2)
	})
}

func TestScope(t *testing.T) {
	inWorld(t, func(w *world) {
		nowhere, here := w.as("ann"), w.as("ann").in("Acme/Shop")
		scope := func(a agent, target m.Target) string {
			w.Helper()
			return must(a, m.GetStatus{Target: target}).Project.Name
		}
		nowhere.refused(m.GetStatus{}, m.Invalid, "none yet")
		equal(w, scope(here, m.Target{}), "acme/shop")
		equal(w, must(here, m.ListProjects{}).Total, 0) // reading makes no backlog

		here.write(task("A"))
		first := here.start(m.Target{}, "# First\n- [ ] One\n")
		equal(w, scope(here, m.Target{}), "First")
		equal(w, scope(here, m.Target{Backlog: true}), "acme/shop")
		equal(w, scope(nowhere, m.Target{Repo: "SHOP", Backlog: true}), "acme/shop")
		equal(w, scope(here, m.Target{Repo: "site", Backlog: true}), "acme/site")
		equal(w, must(here, m.ListTasks{Target: shop}).OpenProjects[0].Name, "First")

		second := here.start(m.Target{}, "# Second\n- [ ] One\n")
		here.refused(m.GetStatus{}, m.Invalid, first.Project.ID, second.Project.ID)
		one := []string{second.Tasks.Tasks[0].ID}
		equal(w, must(nowhere, m.GetTasks{Tasks: one}).Project.Name, "Second")
		equal(w, must(nowhere, m.GetTasks{Target: m.Target{Owner: "acme", Repo: "shop", Backlog: true}, Tasks: one}).Project.Name, "Second")
		nowhere.refused(m.GetTasks{Target: m.Target{Project: first.Project.ID}, Tasks: one}, m.Invalid)
		nowhere.refused(m.GetTasks{Target: m.Target{Repo: "other/shop"}, Tasks: one}, m.Invalid)

		must(nowhere, m.WriteTasks{Target: m.Target{Repo: "other/shop"}, Edits: []m.Edit{task("A")}})
		nowhere.refused(m.GetStatus{Target: m.Target{Repo: "shop"}}, m.Invalid, "acme/shop", "other/shop")
		nowhere.in("a/one", "b/two").refused(m.GetStatus{}, m.Invalid, "a/one", "b/two")
		nowhere.refused(m.GetStatus{Target: m.Target{Project: "proj_missing"}}, m.NotFound)
		nowhere.refused(m.GetStatus{Target: m.Target{Repo: "a/b/c"}}, m.Invalid)
	})
}

func TestADeletedBacklogsIDsAreNotReused(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		old := a.write(task("A")).Changes[0].Task.ID
		must(a, m.DeleteProject{Target: shop})
		equal(w, must(a, m.ListProjects{}).Total, 0)
		a.write(task("B"))
		w.restart()
		a.refused(m.GetTasks{Tasks: []string{old}}, m.NotFound)
		equal(w, must(a, m.GetTasks{Tasks: []string{w.detail("B").ID}}).Tasks[0].Code, "B")
		equal(w, w.listed(m.ListTasks{}), "B")
	})
}

func TestALateDeletionSparesTheNextBacklog(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"))
		deletion := m.DeleteProject{Target: shop, CreatedAt: must(a, m.GetStatus{Target: shop}).Summary.CreatedAt}
		must(a, deletion)
		time.Sleep(time.Second)
		a.write(task("B"))
		a.refused(deletion, m.NotFound, "deleted already")
		equal(w, w.listed(m.ListTasks{Target: shop}), "B")
	})
}

func TestRequestIDs(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann").in("acme/shop")
		add := edits(m.Edit{Fields: m.Fields{Title: "Once"}})
		first := must(a.retrying("add"), add)
		w.restart()
		if diff := cmp.Diff(first, must(a.retrying("add"), add), cmp.AllowUnexported()); diff != "" {
			t.Error(diff)
		}
		a.retrying("add").refused(edits(task("Other")), m.Conflict)
		must(w.as("bob").retrying("add"), add)
		time.Sleep(24 * time.Hour)
		must(a.retrying("add"), add)
		equal(w, w.listed(m.ListTasks{}), "T01 T02 T03")
		a.with(func(c *m.Caller) { c.RequestID = "short" }).refused(add, m.Invalid)

		start := m.StartProject{Plan: w.plan("- [x] Done\n")}
		id := must(a.retrying("start"), start).Project.ID
		equal(w, must(a.retrying("start"), start).Project.ID, id)
		// The first merge changes which project is the default.
		equal(w, must(a.retrying("merge"), m.MergeProject{}).Project.ID, id)
		equal(w, must(a.retrying("merge"), m.MergeProject{}).Project.ID, id)
	})
}

func TestTrend(t *testing.T) {
	inWorld(t, func(w *world) {
		w.as("ann").write(task("A"), task("B"))
		time.Sleep(48 * time.Hour)
		w.as("ann").complete("A")
		equal(w, fmt.Sprint(must(w.person(), m.GetTrend{Target: shop}).Days), "[{2000-01-01T00:00:00Z 2 0} {2000-01-03T00:00:00Z 0 1}]")
	})
}

func TestADeletionEndsTheWaitsInItsProject(t *testing.T) {
	inWorld(t, func(w *world) {
		w.as("ann").write(task("A"))
		w.as("ann").pick("A")
		waiting := begin(w.as("bob"), m.PickTask{Target: shop, WaitSeconds: 50})
		must(w.as("ann"), m.DeleteProject{Target: shop})
		synctest.Wait()
		equal(w, len(waiting), 1)
	})
}
