package actors_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	m "taskhelix/messages"
)

func TestEveryRequestIsAnswered(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann").with(func(c *m.Caller) { c.Workspaces = []string{"acme/shop"} })
		for _, request := range m.Requests {
			if _, err := w.engine.Ask(t.Context(), a.Caller, request); m.Internal.Is(err) {
				t.Errorf("%T: %v", request, err)
			}
		}
	})
}

func TestDependenciesGateStarting(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("API", "do db"), task("DB"))
		equal(w, w.ready(), "DB")
		a.refused(m.PickTask{Target: shop, Task: "api"}, m.NotReady, `"Do DB"`)
		a.refused(completing("API"), m.NotReady)
		equal(w, codesOf(a.complete("DB").Freed), "API")
		w.has(a.pick("API").Brief, "Evidence for DB.")
	})
}

func TestSubtasks(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("First"), task("P", "First"), child("C", "P"), child("G", "C"), child("D", "P"))
		equal(w, w.ready(), "First")
		a.refused(m.PickTask{Target: shop, Task: "G"}, m.NotReady, "First")
		a.complete("First")
		equal(w, w.ready(), "G D")

		a.write(moving("P", m.Blocked))
		a.refused(m.PickTask{Target: shop, Task: "G"}, m.NotReady, "which is blocked")
		a.pick("P")
		a.refused(completing("P"), m.NotReady, "Do C", "Do D")
		a.complete("D")
		w.as("bob").pick("G")
		equal(w, codesOf(a.write(moving("P", m.Canceled)).Changes[0].Canceled), "C G")
		equal(w, w.detail("D").Status, m.Completed)
		equal(w, w.detail("G").Coordination.ActiveClaimAgent, nil)
	})
}

func TestCyclesAreRefusedWithTheirPath(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"), task("B", "A"), task("P"), child("C", "P"), task("X", "P"))
		a.refused(edits(m.Edit{ID: "A", DependsOn: []string{"B"}}), m.Invalid, "cycle", "Do A", "Do B")
		a.refused(edits(m.Edit{ID: "A", DependsOn: []string{"A"}}), m.Invalid, "cycle")
		a.refused(edits(m.Edit{ID: "C", DependsOn: []string{"P"}}), m.Invalid, "cycle")
		a.refused(edits(m.Edit{ID: "P", DependsOn: []string{"C"}}), m.Invalid, "cycle")
		a.refused(edits(m.Edit{ID: "P", Parent: "C"}), m.Invalid, "cycle")
		a.refused(edits(m.Edit{ID: "C", DependsOn: []string{"X"}}), m.Invalid, "Do C", "Do X", "Do P")
		equal(w, w.ready(), "A C")

		chain := []m.Edit{task("L0")}
		for i := 1; i < 900; i++ {
			chain = append(chain, task(fmt.Sprint("L", i), fmt.Sprint("L", i-1)))
		}
		a.write(chain...)
		a.refused(edits(m.Edit{ID: "L0", DependsOn: []string{"L899"}}), m.Invalid, "cycle", "…")
		a.write(m.Edit{ID: "L500", DependsOn: []string{"L499", "L490"}}, task("Late"), m.Edit{ID: "L100", DependsOn: []string{"L99", "Late"}})
		a.refused(edits(m.Edit{ID: "Late", DependsOn: []string{"L800"}}), m.Invalid, "cycle")
	})
}

func TestLimits(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(m.Edit{Fields: m.Fields{Title: strings.Repeat("é", m.MaxTitleChars), Description: strings.Repeat("x", m.MaxTextBytes)}})
		a.refused(edits(m.Edit{Fields: m.Fields{Title: strings.Repeat("x", m.MaxTitleChars+1)}}), m.TooLarge)
		a.refused(edits(m.Edit{Fields: m.Fields{Title: "x", Description: strings.Repeat("x", m.MaxTextBytes+1)}}), m.TooLarge)
		a.refused(edits(make([]m.Edit, m.MaxItems+1)...), m.TooLarge)
		a.refused(edits(task("Wide", make([]string, m.MaxItems+1)...)), m.TooLarge)
		a.refused(edits(m.Edit{Fields: m.Fields{Title: "x", Priority: 6}}), m.Invalid)
		a.refused(edits(m.Edit{Fields: m.Fields{Title: "x", Metadata: json.RawMessage("[]")}}), m.Invalid)

		nest := []m.Edit{task("N0")}
		for i := 1; i <= m.MaxDepth; i++ {
			nest = append(nest, child(fmt.Sprint("N", i), fmt.Sprint("N", i-1)))
		}
		a.write(nest...)
		a.refused(edits(child("Deeper", fmt.Sprint("N", m.MaxDepth))), m.TooLarge)
		a.refused(edits(m.Edit{ID: "N0", Parent: "T01"}), m.TooLarge)
	})
}

func TestBulkIsAllOrNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"))
		a.refused(edits(task("B"), task("C", "Nothing"), moving("A", m.Blocked), moving("A", m.Completed)), m.NotFound, "tasks[1]", "tasks[3]")
		a.refused(edits(task("B"), task("b")), m.Invalid, "tasks[1]")
		equal(w, w.listed(m.ListTasks{}), "A")
		equal(w, w.detail("A").CommentsTotal, 0)

		written := a.write(m.Edit{Fields: m.Fields{Title: "No code"}}, task("T01"))
		equal(w, written.Changes[0].Task.Code, "T02")
	})
}

func TestEditsKeepWhatTheyReplace(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("B"), m.Edit{Fields: m.Fields{Code: "A", Title: "Old", Description: "Notes", Assignee: "bob", Tags: []string{"x"}}, DependsOn: []string{"B"}})
		change := a.write(m.Edit{Fields: m.Fields{Code: "a", Title: "New"}, Clear: []string{"tags", "depends_on"}}).Changes[0]
		equal(w, strings.Join(change.Changed, " "), "title tags depends_on")
		d := w.detail("A")
		equal(w, d.Code+d.Description+d.Assignee, "ANotesbob")
		equal(w, fmt.Sprint(d.Comments[0].Replaced), `map[depends_on:["B"] tags:["x"] title:Old]`)
		equal(w, len(a.write(m.Edit{ID: "A", Fields: m.Fields{Title: "New"}}).Changes[0].Changed), 0)

		a.write(m.Edit{ID: "A", Comment: "Why?", ReplyTo: 1})
		equal(w, w.detail("A").Comments[1].ReplyTo, 1)
		a.refused(edits(m.Edit{ID: "A", Comment: "Why?", ReplyTo: 9}), m.NotFound)
		a.refused(edits(m.Edit{ID: "A", Clear: []string{"title"}}), m.Invalid)
		a.refused(edits(m.Edit{ID: "A", Fields: m.Fields{Code: "b"}}), m.Conflict)
		a.refused(edits(m.Edit{Fields: m.Fields{Code: "Z", Priority: 1}}), m.NotFound)
		a.refused(edits(m.Edit{ID: "A", Fields: m.Fields{Status: m.Blocked}}), m.Invalid, "needs a comment")
		a.refused(edits(moving("A", m.Completed)), m.Invalid, "backlog, in_progress, blocked, canceled")
	})
}

func TestAmbiguousTitle(t *testing.T) {
	inWorld(t, func(w *world) {
		twin := m.Edit{Fields: m.Fields{Title: "Write tests"}}
		w.as("ann").write(twin, twin)
		w.as("ann").refused(edits(task("A", "write tests")), m.Invalid, "T01", "T02")
	})
}

func TestDeletingCanBeUndone(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"), task("B", "A"))
		a.complete("A")
		deleted := must(a, m.DeleteTasks{Target: shop, Tasks: []string{"A"}})
		equal(w, codesOf(deleted.Changes[0].Stranded), "B")
		equal(w, must(a, m.PickTask{Target: shop}).Verdict, m.NeedsAPerson)
		a.write(moving("A", m.Pending))
		equal(w, w.ready(), "A")
	})
}

func TestReopeningNamesTheSubtasksThatStayCanceled(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"), child("B", "A"), child("C", "B"), child("D", "A"), child("E", "A"))
		a.complete("E")
		deleting := m.DeleteTasks{Target: shop, Tasks: []string{"A"}}
		must(a, deleting)
		equal(w, codesOf(a.write(moving("A", m.Pending)).Changes[0].StillCanceled), "B C D")
		must(a, deleting)
		both := a.write(moving("A", m.Pending), moving("B", m.Pending)).Changes
		equal(w, codesOf(both[0].StillCanceled), "D")
		equal(w, codesOf(both[1].StillCanceled), "C")
	})
}

func TestListFiltersBeforePaging(t *testing.T) {
	inWorld(t, func(w *world) {
		var all []m.Edit
		for i := range 30 {
			e := task(fmt.Sprint("N", i))
			e.Priority, e.Phase, e.Tags = 5-i%5, []string{"Build", "Test run"}[i%2], []string{fmt.Sprint("area:", i%3)}
			all = append(all, e)
		}
		w.as("ann").write(all...)
		equal(w, w.listed(m.ListTasks{Page: m.Page{Offset: 4, Limit: 4}}), "N24 N29 N3 N8")
		equal(w, w.listed(m.ListTasks{Filter: m.Filter{Phase: "build", Tags: []string{"AREA:0"}}, Page: m.Page{Offset: 1, Limit: 2}}), "N18 N12")
		equal(w, w.listed(m.ListTasks{Query: `phase:"test run" area:1 priority:1`}), "N19")
		equal(w, w.listed(m.ListTasks{Page: m.Page{Offset: 99}}), "")
		equal(w, must(w.person(), m.ListTasks{Target: shop, Filter: m.Filter{Priority: 2}}).Total, 6)
	})
}

func TestTheGraphCentresOnATask(t *testing.T) {
	inWorld(t, func(w *world) {
		w.as("ann").write(task("A"), task("B", "A"), task("C", "B"), task("D", "C"), task("E", "D"))
		graph := must(w.person(), m.GetGraph{Target: shop, Focus: "C", Limit: 3})
		var shape []string
		for _, n := range graph.Nodes {
			shape = append(shape, fmt.Sprint(n.Code, len(n.DependsOn), n.Hidden))
		}
		equal(w, strings.Join(shape, ","), "B0 1,C1 0,D1 1")
		equal(w, len(must(w.person(), m.GetGraph{Target: shop}).Nodes), 5)
	})
}

func TestNoIDStartsAnother(t *testing.T) {
	inWorld(t, func(w *world) {
		var all []m.Edit
		for i := range 100 {
			all = append(all, task(fmt.Sprint("N", i)))
		}
		changes := w.as("ann").write(all...).Changes
		for _, change := range changes {
			equal(w, len(change.Task.ID), len(changes[0].Task.ID))
			equal(w, w.detail(strings.ToUpper(change.Task.ID)).Code, change.Task.Code)
		}
	})
}
