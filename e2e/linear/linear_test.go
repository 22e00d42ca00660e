// Package linear_test checks with Porcupine that calls are linearizable while servers are killed.
package linear_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

func TestOneServerIsLinearizable(t *testing.T) { contests(t, 1, 0) }

func TestSeveralProcessesOnOneStoreAreLinearizable(t *testing.T) { contests(t, 2, 2) }

func contests(t *testing.T, overHTTP, onStdio int) {
	t.Parallel()
	for round := range trial.Size[uint64](1, 5) {
		seed := trial.Seed(t) + round
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { contest(t, seed, overHTTP, onStdio) })
	}
}

func contest(t *testing.T, seed uint64, overHTTP, onStdio int) {
	const root = "the-root-secret-of-this-test"
	store := testbin.NewStore(t).With("TASKHELIX_API_KEY=" + root)
	payer := store.Must("key", "create", "payer")
	var servers []*trial.Server
	for _, start := range slices.Concat(slices.Repeat([]starter{trial.HTTP}, overHTTP), slices.Repeat([]starter{trial.Stdio}, onStdio)) {
		servers = append(servers, start(store))
	}
	contest := trial.Contest{
		Clients: trial.Clients(root, servers...), Payers: trial.Clients(payer, servers[:overHTTP]...), PayingKey: "payer", Seed: seed,
	}
	random := rand.New(rand.NewPCG(seed, 0))
	t.Log(contest.Run(t, func(history *trial.History) {
		for range trial.Size(6, 12) {
			due := history.Count("calls answered") + 300 + random.IntN(trial.Size(700, 1700))
			testbin.Eventually(t, "more calls", func() bool { return t.Failed() || history.Count("calls answered") >= due })
			victim := servers[random.IntN(len(servers))]
			if random.IntN(3) > 0 {
				victim = trial.Owner(store, servers...)
			}
			history.Crash(victim.Kill)
			victim.Start()
		}
	}))
	store.Must("check")
}

type starter = func(*testbin.Store) *trial.Server
