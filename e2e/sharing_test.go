package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"taskhelix/internal/testbin"
)

func TestSimultaneousEditsOfDifferentFieldsAllLast(t *testing.T) {
	t.Parallel()
	fields := []string{"title", "description", "phase", "assignee", "doc_path", "commit_id"}
	store := testbin.NewStore(t)
	servers := startTogether(store, len(fields))
	id := servers[0].Must("task_add", args{"title": "Shared"}).ID("task_")
	for round := range 30 {
		var edits []<-chan testbin.Result
		for i, field := range fields {
			edits = append(edits, servers[i].Go("task-write", args{"id": id, field: fmt.Sprint(field, round)}))
		}
		for _, edit := range edits {
			if result := <-edit; result.IsError {
				t.Fatal(result.Text)
			}
		}
		task := servers[0].Must("task-read", args{"id": id, "json": true}).Text
		for _, field := range fields {
			if got := gjson.Get(task, field).Str; got != fmt.Sprint(field, round) {
				t.Fatalf("in round %d, %s is %q", round, field, got)
			}
		}
	}
	store.Must("check")
}

// The codes are numbers, which models send with and without quotes.
func TestProjectsWithEqualCodesStayApartFromAnyFolder(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	elsewhere := *store
	elsewhere.Dir = filepath.Join(t.TempDir(), "zeta", "vault")
	must(0, os.MkdirAll(elsewhere.Dir, 0o700))
	servers, projects := []*testbin.Stdio{store.Stdio(), elsewhere.Stdio()}, []string{}
	for _, server := range servers {
		projects = append(projects, server.Must("task-write", args{"code": "1", "title": "First"}).ID("proj_"))
	}
	var writes []<-chan testbin.Result
	for i := range 40 {
		project := projects[i%2]
		writes = append(writes, servers[i/2%2].Go("task-write", args{"project_id": project, "code": 1, "comment": "For " + project}))
	}
	for _, write := range writes {
		contains(t, (<-write).Text, "Commented")
	}
	for i, server := range servers {
		task := server.Must("task-read", args{"code": "1"}).Text
		if own, all := strings.Count(task, "For "+projects[i]), strings.Count(task, "For proj_"); own != 20 || all != 20 {
			t.Errorf("%d of %d comments are its own:\n%s", own, all, task)
		}
	}
}

func TestAgentsOnOneConnectionHoldSeparateClaims(t *testing.T) {
	t.Parallel()
	server := testbin.NewStore(t).Stdio()
	tasks := map[string]string{}
	for _, agent := range []string{"ann", "bob"} {
		server.Must("task_add", args{"title": "For " + agent})
		tasks[agent] = server.Must("task_pick", args{"agent": agent}).ID("task_")
	}
	contains(t, (<-server.Go("task_complete", args{"agent": "bob", "task_id": tasks["ann"], "evidence": "Not mine."})).Text, "Error [conflict]", `"ann"`)
	for agent, task := range tasks {
		server.Must("task_complete", args{"agent": agent, "task_id": task, "evidence": "Mine."})
	}
}

func TestStartingLoadsNoProject(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	store.Must("call", "task_add", `{"title": "At rest"}`)
	owner, watcher := store.Stdio(), store.HTTP()
	before := watcher.Metrics("")["taskhelix_live_actors"]
	owner.Must("project_status", nil)
	if after := watcher.Metrics("")["taskhelix_live_actors"]; after != before+1 {
		t.Errorf("%g actors were live after the handshake, and %g after a call", before, after)
	}
}
