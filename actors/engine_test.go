package actors_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	m "taskhelix/messages"
)

func TestIdleActorsAreEvicted(t *testing.T) {
	inWorld(t, func(w *world) {
		live := func() int {
			synctest.Wait()
			return must(w.person(), m.GetStats{}).LiveActors - 1 // the root key's
		}
		for i := range 300 {
			must(w.as("ann"), m.WriteTasks{Target: m.Target{Repo: fmt.Sprint("acme/r", i)}, Edits: []m.Edit{task("A")}})
		}
		equal(w, live(), 300)
		time.Sleep(5 * time.Second)
		equal(w, live(), 256)
		time.Sleep(12 * time.Minute)
		equal(w, must(w.person(), m.ListProjects{}).Counts.Pending, 300)
		equal(w, live(), 0)
		equal(w, w.listed(m.ListTasks{Target: m.Target{Repo: "acme/r7"}}), "A")
	})
}

func TestWatch(t *testing.T) {
	inWorld(t, func(w *world) {
		viewer := w.person().with(func(c *m.Caller) { c.Action = "" })
		cursor := must(viewer, m.Watch{}).Cursor
		watching := begin(viewer, m.Watch{Cursor: cursor, WaitSeconds: 50})
		written := w.as("ann").write(task("A"))
		equal(w, fmt.Sprint((<-watching).reply.Changed), "["+written.Project.ID+"]")
		activity := must(viewer, m.Watch{Cursor: cursor}).Activity[0]
		equal(w, fmt.Sprint(activity.Agent, activity.Subject, activity.Code, activity.Outcome), fmt.Sprint("ann", written.Changes[0].Task.ID, "A", "ok"))
		w.restart()
		equal(w, must(viewer, m.Watch{Cursor: cursor}).Gap, true)
	})
}

func TestServersShareAStore(t *testing.T) {
	inWorld(t, func(w *world) {
		one, two := w.server(), w.server()
		defer one.engine.Close()
		defer two.engine.Close()
		one.as("ann").write(task("A"), task("B", "A"))
		equal(w, two.ready(), "A")
		one.as("ann").pick("A")
		two.as("bob").refused(m.PickTask{Target: shop, Task: "A"}, m.Conflict)

		began, waiting := time.Now(), begin(two.as("bob"), patiently)
		one.as("ann").complete("A")
		equal(w, (<-waiting).reply.Grant.Task.Code, "B")

		worker := one.keyed(m.Key{Name: "worker"})
		must(one.as("operator"), m.SetBudget{KeyHash: worker.KeyHash, Total: 60})
		servers, results := []*world{one, two}, make(chan error, 100)
		for i := range cap(results) {
			go func() {
				a := worker
				a.world = servers[i%2]
				_, err := try(a, m.Charge{})
				if err == nil {
					_, err = try(a, edits(m.Edit{Fields: m.Fields{Title: "Racing"}}))
				}
				results <- err
			}()
		}
		for range cap(results) {
			if err := <-results; err != nil && !m.BudgetExhausted.Is(err) {
				t.Error(err)
			}
		}
		equal(w, must(two.person(), m.ListProjects{}).Counts.Pending, 60)

		worker.world = two
		waiting = begin(worker, m.PickTask{Target: shop, WaitSeconds: 50, Wish: m.Wish{Phase: "never"}})
		must(one.as("operator"), m.RevokeKey{Name: "worker"})
		equal(w, m.Forbidden.Is((<-waiting).err), true)
		equal(w, time.Since(began), 0)

		must(one.as("last").in("acme/shop"), m.DeleteProject{})
		equal(w, two.listed(m.ListTasks{}), "")
		time.Sleep(time.Second)
		heard := false
		for _, activity := range must(two.person(), m.Watch{Limit: 500}).Activity {
			heard = heard || activity.Agent == "last"
		}
		equal(w, heard, true)
	})
}
