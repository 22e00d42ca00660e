//go:build unix

package cluster_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

// BenchmarkThroughput has 64 agents add, pick and complete tasks over HTTP, with a key. An op is one call.
func BenchmarkThroughput(b *testing.B) {
	setups := []struct {
		name  string
		start func(testing.TB) *testbin.HTTP
	}{
		{"bbolt", func(b testing.TB) *testbin.HTTP { return testbin.NewStore(b).With(withRoot).HTTP() }},
		{"postgres-1", func(b testing.TB) *testbin.HTTP { return testbin.NewPostgresStore(b).With(withRoot).HTTP() }},
		{"postgres-3-nginx", func(b testing.TB) *testbin.HTTP {
			return balance(b, startServers(testbin.NewPostgresStore(b).With(withRoot), 3))
		}},
	}
	for _, projects := range []int{64, 1} {
		for _, setup := range setups {
			b.Run(fmt.Sprintf("projects=%d/%s", projects, setup.name), func(b *testing.B) {
				client := testbin.NewClient(b, setup.start(b).URL, rootSecret)
				work(b, client, projects, 640) // opens connections and makes the projects
				b.ResetTimer()
				took := work(b, client, projects, b.N)
				b.StopTimer()
				slices.Sort(took)
				b.ReportMetric(float64(len(took))/b.Elapsed().Seconds(), "calls/s")
				b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
				b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
			})
		}
	}
}

// work makes about this many calls, which must all succeed, and returns how long each took.
func work(t testing.TB, client trial.Client, projects, calls int) []time.Duration {
	var made atomic.Int64
	var agents sync.WaitGroup
	took := make([][]time.Duration, 64)
	for n := range took {
		agent, project := fmt.Sprint("agent-", n), fmt.Sprint("acme/shop-", n%projects)
		var picked struct {
			Claim string
			Task  struct{ ID string }
		}
		call := func(tool string, arguments args, into any) {
			began := time.Now()
			arguments["agent"] = agent
			if err := trial.Send(t.Context(), client, tool, arguments).Decode(into); err != nil {
				t.Errorf("%s: %v", tool, err)
			}
			took[n] = append(took[n], time.Since(began))
		}
		agents.Go(func() {
			for made.Add(3)-3 < int64(calls) && !t.Failed() {
				call("task_add", args{"project_id": project, "title": "Build a part"}, &struct{}{})
				call("task_pick", args{"project_id": project}, &picked)
				call("task_complete", args{"task_id": picked.Task.ID, "claim": picked.Claim, "evidence": "The tests pass."}, &struct{}{})
			}
		})
	}
	agents.Wait()
	return slices.Concat(took...)
}
