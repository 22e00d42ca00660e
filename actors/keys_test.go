package actors_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	m "taskhelix/messages"
)

func TestALimitedKeySeesNothingElse(t *testing.T) {
	inWorld(t, func(w *world) {
		secret := w.as("ann").in("rival/shop").start(m.Target{}, "# Secret\n- [ ] Hidden\n")
		guest := w.keyed(m.Key{Name: "guest", Projects: []string{"Acme/Shop"}})
		cursor := must(guest, m.Watch{}).Cursor
		must(w.as("ann"), m.WriteLog{Target: m.Target{Project: secret.Project.ID}, Message: "Hush."})
		feed := must(guest, m.Watch{Cursor: cursor})
		for _, activity := range feed.Activity {
			equal(w, activity.Key, "guest")
		}
		equal(w, len(feed.Changed), 0)

		guest.refused(m.GetStatus{Target: m.Target{Project: secret.Project.ID}}, m.NotFound)
		guest.refused(m.GetTasks{Tasks: []string{secret.Tasks.Tasks[0].ID}}, m.NotFound)
		guest.refused(m.GetTasks{Target: shop, Tasks: []string{secret.Tasks.Tasks[0].ID}}, m.NotFound)
		guest.refused(m.WriteLog{Target: m.Target{Repo: "rival/shop"}, Message: "x"}, m.NotFound)
		guest.refused(m.StartProject{Target: m.Target{Repo: "rival/shop"}}, m.Forbidden)
		guest.refused(m.DeleteProject{Target: shop}, m.Forbidden)
		guest.refused(m.CreateKey{}, m.Forbidden)

		own := guest.start(m.Target{}, "# Own\n- [ ] One\n")
		equal(w, must(guest, m.GetStatus{Target: m.Target{Repo: "shop"}}).Project.ID, own.Project.ID)
		equal(w, must(guest, m.ListProjects{}).Total, 1)
		stats := must(guest, m.GetStats{})
		equal(w, fmt.Sprint(stats.Others.Pending, stats.StoreBytes, stats.LiveActors), "1 0 0")
	})
}

func TestRevokingEndsWaits(t *testing.T) {
	inWorld(t, func(w *world) {
		w.as("ann").write(task("A"))
		w.as("ann").pick("A")
		w.keyed(m.Key{Name: "viewer", ReadOnly: true}).refused(patiently, m.Forbidden, "read-only")
		worker := w.keyed(m.Key{Name: "worker"})
		waiting := begin(worker, patiently)
		quiet := worker.with(func(c *m.Caller) { c.Action = "" })
		watching := begin(quiet, m.Watch{Cursor: must(quiet, m.Watch{}).Cursor, Project: "proj_other", WaitSeconds: 50})
		must(w.as("operator"), m.RevokeKey{Name: "worker"})
		equal(w, m.Forbidden.Is((<-waiting).err), true)
		equal(w, m.Forbidden.Is((<-watching).err), true)
		signIn := must(worker.with(func(c *m.Caller) { *c = m.Caller{} }), m.Authenticate{Hash: worker.KeyHash})
		equal(w, *signIn, m.Authenticated{Required: true})

		must(w.as("operator"), m.CreateKey{Key: m.Key{Name: "worker"}, Hash: m.Hash("another secret")})
		worker.refused(m.GetStatus{Target: shop}, m.Forbidden)
	})
}

func TestBudgets(t *testing.T) {
	inWorld(t, func(w *world) {
		operator, worker := w.as("operator"), w.keyed(m.Key{Name: "worker"})
		equal(w, must(worker, m.Charge{}).Remaining, m.Unlimited)
		set := m.SetBudget{KeyHash: worker.KeyHash, Total: 100}
		worker.refused(set, m.Forbidden)
		worker.refused(m.GetBudget{KeyHash: m.Hash(m.RootKey)}, m.Forbidden)
		must(operator.retrying("set"), set)

		paid := make(chan bool, 160)
		for range cap(paid) {
			go func() {
				_, err := try(worker, m.Charge{})
				paid <- err == nil
			}()
		}
		synctest.Wait()
		calls := 0
		for range cap(paid) {
			if <-paid {
				calls++
			}
		}
		equal(w, calls, 100)
		w.restart()
		must(operator.retrying("set"), set)
		worker.refused(m.Charge{}, m.BudgetExhausted, "budget_set")
		must(worker, m.Charge{Refund: true})
		equal(w, *must(operator, m.GetBudget{KeyHash: m.Hash("worker")}), m.Budget{Key: "worker", Total: 100, Spent: 99, Remaining: 1})
		equal(w, len(must(operator, m.ListBudgets{}).Budgets), 1)
		must(operator, m.SetBudget{KeyHash: m.Hash("worker"), Total: m.Unlimited})
		equal(w, must(worker, m.Charge{}).Remaining, m.Unlimited)
	})
}

func TestABudgetWaitsForItsKey(t *testing.T) {
	inWorld(t, func(w *world) {
		operator := w.as("operator")
		equal(w, fmt.Sprint(must(operator, m.SetBudget{KeyHash: m.Hash("later"), Total: 5}).Known), "[root]")
		equal(w, *must(operator, m.Authenticate{Hash: m.Hash("later")}), m.Authenticated{})
		equal(w, must(w.keyed(m.Key{Name: "later"}), m.Charge{}).Remaining, 4)

		must(operator, m.SetBudget{KeyHash: m.Hash("a future root secret"), Total: 9})
		root := operator.with(func(c *m.Caller) { c.Key, c.KeyHash = m.RootKey, m.Hash("a future root secret") })
		equal(w, must(root, m.Charge{}).Remaining, 8)
	})
}
