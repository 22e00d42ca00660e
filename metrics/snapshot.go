package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"taskhelix/messages"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("taskhelix_"+name, help, labels, nil)
}

var (
	tasks       = describe("tasks", "Tasks by status.", "project", "status")
	projectInfo = describe("project_info", "Always 1; its labels name a project.", "project", "name", "repo", "state")
	signals     = describe("stuck_signals", "Open stuck signals.", "project")
	leaseEnd    = describe("first_lease_end_timestamp_seconds", "When the first of a project's leases ends. In the past, a claim is stale.", "project")
	remaining   = describe("budget_remaining", "Calls that a key has left.", "key")
	spent       = describe("budget_spent_total", "Calls that a key has made since its budget was set.", "key")
	liveActors  = describe("live_actors", "Actors in memory.")
	queueDepth  = describe("queue_depth", "Calls admitted and not yet answered, apart from waiting picks.")
	waiting     = describe("waiting_calls", "Calls that wait for a task.")
	storeSize   = describe("store_size_bytes", "Size of the store.")
	commitTime  = describe("commit_duration_seconds", "Time to commit a batch.")
	batchSize   = describe("commit_batch_size", "Calls in one commit.")
)

// A snapshot collects the answer to one GetStats.
type snapshot struct {
	*messages.Stats
	wholeEngine bool
}

// Describe names nothing, since the series differ from caller to caller.
func (snapshot) Describe(chan<- *prometheus.Desc) {}

func (s snapshot) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	count := func(project string, counts messages.Counts) {
		for _, status := range messages.Statuses {
			gauge(tasks, float64(*counts.Of(status)), project, string(status))
		}
	}
	for _, p := range s.Projects {
		count(p.ID, p.Counts)
		gauge(projectInfo, 1, p.ID, label(p.Name), label(p.Repo), string(p.State))
		gauge(signals, float64(p.Signals), p.ID)
		if p.FirstLeaseEnd != 0 {
			gauge(leaseEnd, float64(p.FirstLeaseEnd.Std().Unix()), p.ID)
		}
	}
	if s.Others != (messages.Counts{}) {
		count(OtherProjects, s.Others)
	}
	for _, budget := range s.Budgets {
		if budget.Key != "" && budget.Total != messages.Unlimited {
			gauge(remaining, float64(budget.Remaining), budget.Key)
			out <- prometheus.MustNewConstMetric(spent, prometheus.CounterValue, float64(budget.Spent), budget.Key)
		}
	}
	if s.wholeEngine {
		gauge(liveActors, float64(s.LiveActors))
		gauge(queueDepth, float64(s.QueueDepth))
		gauge(waiting, float64(s.Waiting))
		gauge(storeSize, float64(s.StoreBytes))
		out <- histogram(commitTime, s.CommitSeconds)
		out <- histogram(batchSize, s.BatchSize)
	}
}

// label keeps a user's text short, and valid UTF-8 as Prometheus demands.
func label(text string) string { return strings.ToValidUTF8(text[:min(len(text), 100)], "") }

func histogram(desc *prometheus.Desc, h messages.Histogram) prometheus.Metric {
	buckets := make(map[float64]uint64, len(h.Bounds))
	for i, bound := range h.Bounds {
		buckets[bound] = h.Counts[i]
	}
	return prometheus.MustNewConstHistogram(desc, h.Count, h.Sum, buckets)
}
