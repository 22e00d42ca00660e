package tools

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"taskhelix/messages"
)

func (r *rig) asRoot() {
	r.caller.Key, r.caller.KeyHash = messages.RootKey, messages.Hash(rootSecret)
}

func TestBudgets(t *testing.T) {
	r := newRig(t)
	r.asRoot()
	r.ok("budget_status", `{}`).has("unlimited")
	r.ok("budget_set", `{"api_key":%q,"total":"20"}`, rootSecret).has("key root: 20 of 20").lacks(rootSecret)
	for range 16 {
		r.ok("project_list", `{}`).lacks("budget")
	}
	r.refused(messages.Invalid, "task_add", `{"nonsense":1}`).lacks("budget")
	r.ok("project_list", `{}`).has("Note: This key's budget is low: 2 of 20")
	wantJSON(t, r.json("project_list", `{}`), "notes.#", "1")
	r.refused(messages.Invalid, "task_add", `{}`).has("0 of 20")
	r.refused(messages.BudgetExhausted, "task_add", `{"title":"Unpaid"}`).has("budget_set")
	wantJSON(t, r.json("budget_status", `{"api_key":"root"}`), "total", "20", "spent", "20", "remaining", "0")
	r.ok("budget_set", `{"api_key":"root","total":-1}`).has("unlimited")
	wantJSON(t, r.json("project_list", `{}`), "total", "0")
	r.ok("budget_set", `{"api_key":"a-secret-of-nobody","total":0}`).has("No such key can sign in yet", "root").lacks("a-secret-of-nobody")
}

func TestBusyIsFreeAndPanicsAreAnswered(t *testing.T) {
	r := newRig(t)
	r.asRoot()
	r.ok("budget_set", `{"api_key":"root","total":100}`)
	r.through(askerFunc(func(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
		switch request.(type) {
		case messages.WriteTasks:
			return nil, messages.Busy.Errorf("Try later.")
		case messages.ListTasks:
			panic("a secret detail")
		}
		return r.engine.Ask(ctx, caller, request)
	}))
	var seen []string
	r.set.config.Observe = func(tool, outcome string, _ time.Duration) { seen = append(seen, tool+" "+outcome) }
	r.refused(messages.Busy, "task_add", `{"title":"T"}`)
	r.refused(messages.Internal, "task-read", `{}`).lacks("secret")
	wantJSON(t, r.json("budget_status", `{}`), "spent", "1")
	if want := []string{"task_add busy", "task-read internal", "budget_status ok"}; !slices.Equal(seen, want) {
		t.Errorf("observed %q", seen)
	}
}

func TestClaimOfACanceledCallIsGivenBack(t *testing.T) {
	r := newRig(t)
	r.ok("task_add", `{"title":"T"}`)
	ctx, cancel := context.WithCancel(t.Context())
	r.through(askerFunc(func(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
		defer cancel() // just after the claim is granted
		return r.engine.Ask(ctx, caller, request)
	}))
	if result := r.set.Call(ctx, r.caller, "task_pick", nil); !result.IsError {
		t.Errorf("the reply is %q", result.Text)
	}
	wantJSON(t, r.json("task-read", `{"code":"T01"}`), "status", `"pending"`, "comments.#.next_status", `["in_progress","pending"]`)
}

// Many clients give up on a call after 60 seconds.
func TestWaitEndsNormallyWithinFiftySeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.ok("task_add", `{"title":"T"}`)
		r.ok("task_pick", `{}`)
		began := time.Now()
		r.ok("task_pick", `{"wait_seconds":600,"agent":"other"}`).has("Nothing ready: wait")
		if waited := time.Since(began); waited != messages.MaxWaitSeconds*time.Second {
			t.Errorf("it waited %v", waited)
		}
	})
}

func BenchmarkLifecycle(b *testing.B) {
	r := newRig(b)
	project := r.ok("project_start", `{"prd_content":%s}`, samplePlan).after("Project started: ")
	add := []byte(`{"project_id":"` + project + `","title":"Fix a step","description":"Retry the upload when the gateway times out."}`)
	b.ReportAllocs()
	for b.Loop() {
		task := `{"task_id":"` + text{b, r.set.Call(b.Context(), r.caller, "task_add", add).Text}.after("Added: ") + `"`
		r.set.Call(b.Context(), r.caller, "task_pick", []byte(task+`}`))
		if result := r.set.Call(b.Context(), r.caller, "task_complete", []byte(task+`,"evidence":"The tests pass."}`)); result.IsError {
			b.Fatal(result.Text)
		}
	}
}
