// Package swarm_test has a swarm of agents drain a large plan through the real binary.
package swarm_test

import (
	"fmt"
	"testing"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

func TestASwarmCompletesEachTaskOnce(t *testing.T) {
	for round := range trial.Size[uint64](1, 4) {
		seed, restarts := trial.Seed(t)+round, 5*int(round%2)
		t.Run(fmt.Sprintf("seed %d, %d restarts", seed, restarts), func(t *testing.T) {
			store := testbin.NewStore(t)
			server := trial.HTTP(store)
			swarm := trial.Swarm{Clients: trial.Clients("", server), Store: store, Agents: 64, Tasks: 5000, Seed: seed}
			t.Log(swarm.Run(t, func(completed func() int) {
				for n := range restarts {
					testbin.Eventually(t, "progress", func() bool { return t.Failed() || completed() > (n+1)*swarm.Tasks/(restarts+1) })
					server.Kill()
					server.Start()
				}
			}))
			store.Must("check")
		})
	}
}
