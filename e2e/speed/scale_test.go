package speed_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"taskhelix/internal/testbin"
)

// BenchmarkCommands times what grows with a project: importing, exporting and waking it.
func BenchmarkCommands(b *testing.B) {
	table := &timings{}
	for range 3 {
		for _, n := range []int{10_000, large} {
			store, column, p := newStore(b), sizeName(n), planOf(n, mixed)
			var id string
			for _, format := range []string{"markdown", "csv", "json"} {
				file := save(store, p, format)
				table.time("`import` "+format, column, func() { id = projectID.FindString(store.Must("import", file)) })
			}
			for _, format := range []string{"markdown", "csv", "json", "mermaid"} {
				table.time("`export` "+format, column, func() { store.Must("export", id, "--format", format) })
			}
			var server *testbin.Stdio
			table.time("stdio start-up", column, func() { server = store.Stdio() })
			table.time("waking the project", column, func() { server.Must("project_status", args{"project_id": id}) })
			table.time("its first search", column, func() { server.Must("task-read", args{"project_id": id, "query": "anything"}) })
			table.time("its first prompt", column, func() { server.Must("thread_start", args{"project_id": id, "intent": "anything"}) })
			server.Close()
		}
	}
	table.print("Command, ms")
}

func BenchmarkDashboard(b *testing.B) {
	store, table := newStore(b), &timings{}
	projects, server := seed(store, mixed), store.HTTP()
	pages := [][2]string{
		{"projects", "/?"}, {"overview", "/p/%s"}, {"board", "/p/%s/tasks"}, {"board, searched", "/p/%s/tasks?q=" + newWords().some(1)},
		{"board and drawer", "/p/%s/tasks?task=P7"}, {"graph", "/p/%s/graph"}, {"agents", "/p/%s/agents"},
		{"threads", "/p/%s/threads"}, {"activity", "/p/%s/activity"},
	}
	for range samples / 2 {
		for _, page := range pages {
			for _, n := range []int{small, large} {
				table.time(page[0], sizeName(n), func() {
					path := strings.Replace(page[1], "%s", projects[n], 1)
					if response := server.Send(b.Context(), http.MethodGet, path, "", "Authorization", testbin.Bearer(rootKey)); response.Status != http.StatusOK {
						b.Fatalf("%s: %d %s", path, response.Status, response.Body)
					}
				})
			}
		}
	}
	table.print("Page, ms")
}

// BenchmarkCrowds reports what many idle projects, many waiting agents and a large neighbour cost.
func BenchmarkCrowds(b *testing.B) {
	store := newStore(b)
	big := projectID.FindString(store.Must("import", save(store, planOf(large, mixed), "json")))
	server := store.HTTP()
	client := server.As(rootKey)
	report := func(what, format string, values ...any) { fmt.Printf("| "+what+" | "+format+" |\n", values...) }
	memory := func() float64 { return server.Metrics(rootKey)["go_memstats_heap_inuse_bytes"] / (1 << 20) }
	timed := func(work func()) float64 {
		var t timings
		for range 11 {
			t.time("", "", work)
		}
		return t.median("", "")
	}

	prd, projects := strings.Repeat("- [ ] A task with an ordinary title\n", 100), make([]string, 10_000)
	for i := range projects {
		projects[i] = client.Must("project_start", args{"prd_content": prd}).ID("proj_")
	}
	fmt.Print("\n| Crowd | Cost |\n|---|---|\n")
	server.Stop()
	server.Restart()
	list := timed(func() { client.Must("project_list", args{}) })
	scrape := timed(func() { server.Metrics(rootKey) })
	report("10,000 projects of 100 tasks", "`project_list` %.1f ms, a scrape %.1f ms, heap %.0f MiB, %.0f live actors", list, scrape, memory(), server.Metrics(rootKey)["taskhelix_live_actors"])
	for _, id := range projects[:100] {
		client.Must("task_pick", args{"project_id": id})
	}
	report("with 100 of them active", "heap %.0f MiB, %.0f live actors", memory(), server.Metrics(rootKey)["taskhelix_live_actors"])

	gate := client.Must("project_start", args{"prd_content": "- [ ] First\n- [ ] Second\n  > Depends on: First\n"}).ID("proj_")
	first := client.Must("task_pick", args{"project_id": gate}).ID("task_")
	ctx, cancel := context.WithCancel(b.Context())
	woken := make(chan struct{}, 1000)
	for i := range cap(woken) {
		go func() {
			_, _ = client.Call(ctx, "task_pick", args{"project_id": gate, "wait_seconds": 50, "agent": fmt.Sprint("waiter-", i)})
			woken <- struct{}{}
		}()
	}
	testbin.Eventually(b, "the agents to wait", func() bool { return store.Waiting() == cap(woken) })
	cpu := func() float64 { return server.Metrics(rootKey)["process_cpu_seconds_total"] }
	before := cpu()
	time.Sleep(10 * time.Second)
	idle := cpu() - before
	began := time.Now()
	client.Must("task_complete", args{"task_id": first, "evidence": "Done."})
	<-woken
	took := time.Since(began)
	report("1,000 agents waiting", "%.2f s of CPU in 10 s, with two scrapes; a freed task wakes %d, in %.1f ms", idle, cap(woken)-store.Waiting(), took.Seconds()*1000)
	cancel()

	var worst time.Duration
	for waking := client.Go("project_status", args{"project_id": big}); len(waking) == 0; {
		began = time.Now()
		client.Must("project_log", args{"project_id": projects[0], "message": "Still here."})
		worst = max(worst, time.Since(began))
	}
	report("another project's slowest write while one of 100,000 tasks wakes", "%.0f ms", worst.Seconds()*1000)

	size := func() int64 {
		info, err := os.Stat(store.Path)
		if err != nil {
			b.Fatal(err)
		}
		return info.Size()
	}
	wordy := strings.Repeat("- [ ] A task\n  > "+newWords().sentences(100)+"\n", 200)
	for size() < 1e9 {
		client.Must("project_start", args{"prd_content": wordy})
	}
	server.Stop()
	report("stdio start-up", "%.0f ms on a store of %d MB", timed(func() { store.Stdio().Kill() }), size()/1e6)
}
