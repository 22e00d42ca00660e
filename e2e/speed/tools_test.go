package speed_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"taskhelix/internal/testbin"
	"taskhelix/transport/tools"
)

// A worker times its calls to one project, in one column of a table.
type worker struct {
	*timings
	client          *testbin.Client
	project, column string
	prefix          string // of its rows
	words           words
}

func (w worker) call(tool, note string, a args) string {
	if _, given := a["project_id"]; !given {
		a["project_id"] = w.project
	}
	maps.DeleteFunc(a, func(_ string, value any) bool { return value == nil })
	var reply testbin.Result
	w.time(strings.TrimSpace(w.prefix+"`"+tool+"` "+note), w.column, func() { reply = w.client.Must(tool, a) })
	return reply.Text
}

var anyID = regexp.MustCompile(`\b(task|thread|handoff|proj)_[a-z0-9]{12}\w*`)

func firstID(reply string) string { return anyID.FindString(reply) }

// everyTool calls each tool at least once, and leaves as many tasks open as it found.
func (w worker) everyTool(i int) {
	none := func(a args) args { a["project_id"] = nil; return a }
	id := firstID(w.call("task_add", "", args{"title": w.words.some(5), "description": w.words.sentences(2)}))
	w.call("task_update", "", args{"task_id": id, "priority": 2, "depends_on": "P1"})
	w.call("task_pick", "by id", args{"task_id": id, "agent": "ann"})
	w.call("claim-manage", "renew", args{"task_id": id, "agent": "ann"})
	thread := firstID(w.call("thread_start", "", args{"intent": w.words.some(6), "task_id": id}))
	w.call("thread_report", "", args{"thread_id": thread, "report": w.words.sentences(8)})
	w.call("handoff-write", "", args{"task_id": id, "summary": w.words.sentences(1), "agent": "ann"})
	w.call("task_complete", "", args{"task_id": id, "evidence": w.words.sentences(1), "agent": "ann"})

	best := firstID(w.call("task_pick", "the best", args{}))
	w.call("claim-manage", "list", args{})
	w.call("task_fail", "", args{"task_id": best, "reason": w.words.sentences(1)})
	w.call("task-write", "move", args{"id": best, "status": "pending", "comment": "Again."})
	created := firstID(w.call("task-write", "create", args{"title": w.words.some(5), "phase": "Phase 1"}))
	w.call("project_stuck", "", args{"reason": "Stuck."})
	w.call("task-delete", "", args{"id": created})

	w.call("task-read", "detail", args{"code": fmt.Sprint("P", i*7)})
	w.call("task-read", "list", args{})
	w.call("task-read", "filtered list", args{"status": "pending", "tags": "area-3", "ready": true, "offset": 5})
	w.call("task-read", "search", args{"query": w.words.some(2)})
	w.call("memory-write", "", args{"title": w.words.some(4), "content": w.words.sentences(2)})
	w.call("memory-read", "list", args{})
	w.call("memory-read", "search", args{"query": w.words.some(2)})
	w.call("handoff-read", "", args{})
	w.call("project_log", "", args{"message": w.words.some(8)})
	w.call("project_logs", "", args{"offset": 500})
	w.call("project_status", "", args{})
	w.call("project_list", "", none(args{}))

	tiny := firstID(w.call("project_start", "10 tasks", none(args{"prd_content": strings.Repeat("- [x] Done already\n", 10)})))
	w.call("project_merge", "", args{"project_id": tiny})
	w.call("budget_set", "", none(args{"api_key": "root", "total": 1_000_000_000}))
	w.call("budget_status", "", none(args{}))
}

// BenchmarkTools times every tool over each interface, and over stdio on a large project too.
func BenchmarkTools(b *testing.B) {
	store, table := newStore(b), &timings{}
	run := func(workers ...worker) {
		for i := range samples {
			for _, w := range workers {
				w.everyTool(i)
			}
		}
	}
	// Each column has a project of its own, so that none inherits another's history.
	on := func(client *testbin.Client, column string, tasks int) worker {
		fresh := projectID.FindString(store.Must("import", save(store, planOf(tasks, mixed), "json")))
		return worker{timings: table, client: client, project: fresh, column: column, words: newWords()}
	}
	owner, guest := store.Stdio(), store.Stdio()
	run(on(owner.Client, "stdio", small), on(owner.Client, "stdio, 100,000", large), on(guest.Client, "stdio, not the owner", small))
	guest.Close()
	owner.Close()
	server := store.HTTP()
	run(on(testbin.NewLegacyClient(b, server.URL, rootKey), "HTTP 2025", small), on(server.As(rootKey), "HTTP 2026", small))
	table.print("Tool, ms")

	set, _ := tools.New(tools.Config{})
	for _, name := range set.Names() {
		if !slices.ContainsFunc(table.rows, func(row string) bool { return strings.Contains(row, "`"+name+"`") }) {
			b.Errorf("%s is not timed", name)
		}
	}
}

// BenchmarkShapes times the work loop on graphs that are awkward in different ways.
func BenchmarkShapes(b *testing.B) {
	table := &timings{}
	loop := func(w worker, _, _ int) {
		id := firstID(w.call("task_pick", "", args{}))
		w.call("task_complete", "", args{"task_id": id, "evidence": "Done."})
		w.call("project_status", "", args{})
	}
	for _, c := range []struct {
		name    string
		shape   shape
		prepare func(w worker, n int)
		step    func(w worker, i, n int)
	}{
		{name: "chain", shape: chain, step: func(w worker, i, n int) {
			loop(w, i, n)
			w.call("task_add", "at the end", args{"title": "More", "depends_on": fmt.Sprint("P", n-1)})
			w.call("task_update", "link in the middle", args{"task_id": fmt.Sprint("P", n/2+i), "depends_on": []string{fmt.Sprint("P", n/2+i-1), fmt.Sprint("P", n/2+i-5)}})
		}},
		{name: "sequence", shape: sequence, step: loop},
		{name: "fan", shape: fan, step: func(w worker, i, n int) {
			loop(w, i, n)
			w.call("task_add", "a subtask", args{"title": "More", "parent_id": "P0", "depends_on": "P1"})
			w.call("task-read", "the parent", args{"code": "P0"})
			w.call("task-read", "its subtasks", args{"parent_id": "P0"})
		}},
		{name: "5% claimed, with globs", shape: globs, step: loop, prepare: func(w worker, n int) {
			for i := range n / 20 {
				w.client.Must("task_pick", args{"project_id": w.project, "agent": fmt.Sprint("agent-", i)})
			}
		}},
		{name: "60 KB reports", shape: flat, step: func(w worker, i, _ int) {
			if i%5 == 0 {
				thread := firstID(w.call("thread_start", "", args{"intent": w.words.some(6)}))
				w.call("thread_report", "", args{"thread_id": thread, "report": w.words.sentences(800)[:60_000]})
			}
		}},
	} {
		store := newStore(b)
		projects, server := seed(store, c.shape), store.Stdio()
		workers := map[int]worker{}
		for n, id := range projects {
			workers[n] = worker{timings: table, client: server.Client, project: id, column: sizeName(n), prefix: c.name + ": ", words: newWords()}
			if c.prepare != nil {
				c.prepare(workers[n], n)
			}
		}
		for i := range samples {
			c.step(workers[small], i, small)
			c.step(workers[large], i, large)
		}
		server.Close()
	}
	table.print("Shape, ms over stdio")
}
