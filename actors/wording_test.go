package actors_test

import (
	"regexp"
	"testing"

	m "taskhelix/messages"
)

func TestRefusalsNameToolsOnlyToAgents(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("Held"), task("Later", "Held"), task("Done"), task("Dropped"))
		ann.pick("Held")
		ann.complete("Done")
		ann.write(moving("Dropped", m.Canceled))
		failing := m.Target{Project: "acme/failing"}
		must(ann, m.WriteTasks{Target: failing, Edits: []m.Edit{task("A")}})
		must(ann, m.PickTask{Target: failing})
		must(ann, m.FailTask{Target: failing, Task: "A", Reason: "No."})

		agentsWord := regexp.MustCompile(`task[_-](pick|read|write|delete)|project_(id|list)|allow_failed`)
		for _, request := range []m.Request{
			m.PickTask{Target: shop, Task: "Held"}, m.PickTask{Target: shop, Task: "Later"},
			m.PickTask{Target: shop, Task: "Done"}, m.PickTask{Target: shop, Task: "Dropped"},
			edits(moving("Done", m.Canceled)), m.GetTasks{Target: shop, Tasks: []string{"Missing"}},
			m.MergeProject{Target: failing}, m.GetStatus{},
		} {
			for _, who := range []agent{w.as("bob"), w.person()} {
				_, err := w.engine.Ask(who.ctx, who.Caller, request)
				if err == nil || agentsWord.MatchString(err.Error()) == who.Person {
					t.Errorf("%s was answered %v for %+v", who.Agent, err, request)
				}
			}
		}
	})
}
