package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/persistence/storetest"
)

func TestScrape(t *testing.T) {
	engine := actors.New(storetest.NewMemory(), actors.Options{})
	defer engine.Close()
	root := messages.Caller{Key: messages.RootKey, Agent: "a"}
	ask := func(request messages.Request) {
		if _, err := engine.Ask(t.Context(), root, request); err != nil {
			t.Fatal(err)
		}
	}
	for i := range MostProjects + 3 {
		plan := messages.Plan{Name: fmt.Sprintf("\"%d\\ %s", i, strings.Repeat("語", 40)), Tasks: []messages.PlanTask{{Fields: messages.Fields{Title: "T"}}}}
		ask(messages.StartProject{Plan: plan})
	}
	ask(messages.SetBudget{KeyHash: messages.Hash(messages.RootKey), Total: 10})
	ask(messages.SetBudget{KeyHash: messages.Hash("nobody"), Total: 1})
	ask(messages.SetBudget{KeyHash: messages.Hash("nobody else"), Total: 1})
	ask(messages.Charge{})
	m := New(engine)
	m.ObserveTool("task_add", "ok", time.Millisecond)

	recorder := httptest.NewRecorder()
	m.Serve(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil), root, false)
	page := recorder.Body.String()
	for _, want := range []string{
		`taskhelix_tasks{project="other",status="pending"} 3`,
		`taskhelix_budget_remaining{key="root"} 9`,
		`taskhelix_budget_spent_total{key="root"} 1`,
		`taskhelix_tool_calls_total{outcome="ok",tool="task_add"} 1`,
		`taskhelix_tool_duration_seconds_sum{tool="task_add"} 0.001`,
		"taskhelix_commit_duration_seconds_bucket", "taskhelix_commit_batch_size_count", "taskhelix_queue_depth 0",
		"taskhelix_live_actors", "taskhelix_store_size_bytes", "go_goroutines",
	} {
		if !strings.Contains(page, "\n"+want) {
			t.Errorf("no %s", want)
		}
	}
	if n := strings.Count(page, `status="pending"} 1`); n != MostProjects {
		t.Errorf("%d projects have series of their own", n)
	}
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("%v %v", problems, err)
	}
}
