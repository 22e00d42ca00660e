// Package metrics serves Prometheus metrics. Calls are counted as they finish; all else is read from the engine at each scrape.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"taskhelix/messages"
)

// MostProjects is how many projects, the latest active, have series of their own. The rest are summed as OtherProjects.
const (
	MostProjects  = 100
	OtherProjects = "other"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	asker     messages.Asker
	process   *prometheus.Registry
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// New does no I/O.
func New(asker messages.Asker) *Metrics {
	m := &Metrics{
		asker:   asker,
		process: prometheus.NewRegistry(),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "taskhelix_tool_calls_total", Help: "Tool calls answered by this process. The outcome is ok or an error's code.",
		}, []string{"tool", "outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "taskhelix_tool_duration_seconds", Help: "Time to answer a tool call, with any wait that it asked for.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5, 60},
		}, []string{"tool"}),
	}
	m.process.MustRegister(m.calls, m.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// ObserveTool counts one finished call.
func (m *Metrics) ObserveTool(tool, outcome string, took time.Duration) {
	m.calls.WithLabelValues(tool, outcome).Inc()
	m.durations.WithLabelValues(tool).Observe(took.Seconds())
}

// Serve answers a scrape with what the caller may see. A caller that is limited to some projects
// gets no figures of the process, since they count everyone's calls.
func (m *Metrics) Serve(w http.ResponseWriter, r *http.Request, caller messages.Caller, limited bool) {
	stats, err := messages.Ask(r.Context(), m.asker, caller, messages.GetStats{Projects: MostProjects})
	if err != nil {
		http.Error(w, messages.AsError(err).Error(), http.StatusServiceUnavailable)
		return
	}
	engine := prometheus.NewRegistry()
	engine.MustRegister(snapshot{stats, !limited})
	gatherers := prometheus.Gatherers{engine}
	if !limited {
		gatherers = append(gatherers, m.process)
	}
	promhttp.HandlerFor(gatherers, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
