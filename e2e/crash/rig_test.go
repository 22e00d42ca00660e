package crash_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
	"taskhelix/messages"
)

// A rig is a store, its servers, and the writers that load them.
type rig struct {
	*load
	store   *testbin.Store
	servers []*trial.Server
	random  *rand.Rand
	aim     *aim
	imports int
	bulky   *writer // for the test's own goroutine
}

func newRig(t *testing.T, seed uint64, processes int, tally *trial.Tally) *rig {
	r := &rig{load: newLoad(t, seed, tally), store: testbin.NewStore(t), random: rand.New(rand.NewPCG(seed, 0))}
	for range min(processes, 2) {
		r.servers = append(r.servers, trial.HTTP(r.store))
	}
	for n := range keyedWriters + 1 {
		key := fmt.Sprint("key-", n)
		w := r.newWriter(key, trial.Clients(r.store.Must("key", "create", key), r.servers...))
		r.store.Must("budget", key, fmt.Sprint(budget))
		if n == 0 {
			r.bulky, w.project = w, "acme/bulk"
		}
	}
	if processes > 2 {
		r.servers = append(r.servers, trial.Stdio(r.store))
		r.newWriter("", trial.Clients("", r.servers[2]))
	}
	for _, w := range r.writers[1:] {
		r.running.Go(w.run)
	}
	return r
}

func (r *rig) check() {
	r.t.Helper()
	r.store.Must("check")
	r.Add("checks passed", 1)
}

func (r *rig) list(into any, command ...string) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.store.Must(append(command, "--json")...)), into); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) projects() []messages.Summary {
	var list struct{ Projects []messages.Summary }
	r.list(&list, "projects", "--limit", "0")
	return list.Projects
}

// audit lets the writers finish, kills everything, and judges what is in the file.
func (r *rig) audit() {
	for _, server := range r.servers {
		server.Start()
	}
	if r.finish(); r.t.Failed() {
		return
	}
	for _, w := range r.writers {
		w.repeatEarlierWrites()
	}
	for _, server := range r.servers {
		r.kill(server.Kill)
	}
	r.check()
	found := map[string][]string{catalog: catalogFacts(r.projects())}
	for _, project := range r.ledger.projects() {
		if project != catalog {
			found[project] = facts(trial.Export(r.store, project))
		}
	}
	r.ledger.compare(r.t, found, r.Tally)

	var list struct{ Budgets []messages.Budget }
	r.list(&list, "budget")
	if len(list.Budgets) != keyedWriters+1 {
		r.t.Fatalf("these budgets are left: %+v", list.Budgets)
	}
	for i, got := range list.Budgets {
		r.writers[i].meter.compare(r.t, got, r.Tally)
	}
}
