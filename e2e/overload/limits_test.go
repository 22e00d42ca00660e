//go:build linux

package overload

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"taskhelix/internal/testbin"
	m "taskhelix/messages"
)

// A user calls one server, which dies if it passes its cap on memory. Every call has testbin's deadline.
type user struct {
	*testing.T
	*testbin.Client
	project string
}

// eachTransport runs a test on stdio, on HTTP, and on a stdio server that sends its calls on to the store's owner.
func eachTransport(t *testing.T, memory uint64, test func(u user, store *testbin.Store)) {
	for _, transport := range []string{"stdio", "http", "joined"} {
		t.Run(transport, func(t *testing.T) {
			store := testbin.NewStore(t)
			u := user{T: t, project: shop}
			if transport != "stdio" {
				server := store.HTTP()
				capMemory(t, server.Process, memory)
				u.Client = server.Client
			}
			if transport != "http" {
				server := store.Stdio()
				capMemory(t, server.Process, memory)
				u.Client = server.Client
			}
			test(u, store)
		})
	}
}

// try returns the text of a reply or a refusal, of the tool or of the transport.
func (u user) try(tool string, arguments args) string {
	u.Helper()
	arguments["project_id"] = u.project
	result, err := u.Call(u.Context(), tool, arguments)
	if err != nil {
		return err.Error()
	}
	if len(result.Text) > m.MaxReplyBytes {
		u.Errorf("%s replied with %d bytes", tool, len(result.Text))
	}
	if !result.IsError {
		return "ok: " + result.Text
	}
	return result.Text
}

func (u user) works(tool string, arguments args) string {
	u.Helper()
	text := u.try(tool, arguments)
	if !strings.HasPrefix(text, "ok: ") {
		u.Fatalf("%s: %.500s", tool, text)
	}
	return text
}

func (u user) refused(code m.Code, tool string, arguments args) {
	u.Helper()
	if text := u.try(tool, arguments); !strings.Contains(text, "Error ["+string(code)+"]") {
		u.Errorf("%s gave no %s: %.500s", tool, code, text)
	}
}

func many[T any](count int, item func(i int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func numbered(format string, count int) []string {
	return many(count, func(i int) string { return fmt.Sprintf(format, i) })
}

func text(bytes int) string { return strings.Repeat("word ", bytes/5+1)[:bytes-1] + "." }

// A limit is tried at its value, one past it, and far past it.
type limit struct {
	tool, argument string
	most           int
	value          func(size int) any
	with           args
}

func limits(thread string) []limit {
	const title, long, items = m.MaxTitleChars, m.MaxTextBytes, m.MaxItems
	characters := func(n int) any { return strings.Repeat("é", n) }
	bytes := func(n int) any { return text(n) }
	object := func(n int) any { return args{"k": text(n - len(`{"k":""}`))} }
	nested := func(n int) any { return strings.Repeat(`{"k":`, n) + "1" + strings.Repeat("}", n) }
	list := func(n int) any { return numbered("%x", n) }
	codes := func(n int) any { return numbered("B%d", n) }
	titled := args{"title": "A task"}
	all := []limit{
		{"task-write", "tasks", items, func(n int) any {
			return many(n, func(i int) args { return args{"code": fmt.Sprint("B", i), "title": "Bulk"} })
		}, nil},
		{"task_add", "title", title, characters, nil},
		{"task_add", "depends_on", items, codes, titled},
		{"task_add", "files", 1024, bytes, titled},
		{"task-write", "code", 100, bytes, titled},
		{"task-write", "metadata", long, object, titled},
		{"task-write", "metadata", 100, nested, titled},
		{"task-write", "ids", items, codes, args{"priority": 2}},
		{"task-write", "comment", long, bytes, args{"code": "B0"}},
		{"task-read", "query", long, bytes, nil},
		{"task-read", "codes", m.MaxLimit, codes, nil},
		{"task-read", "tags", items, list, nil},
		{"task_complete", "evidence", long, bytes, args{"task_id": "B1"}},
		{"task_complete", "changed_files", items, list, args{"task_id": "B2", "evidence": "Done."}},
		{"project_log", "message", long, bytes, nil},
		{"project_stuck", "reason", long, bytes, nil},
		{"thread_start", "intent", long, bytes, nil},
		{"thread_report", "report", long, bytes, args{"thread_id": thread}},
		{"thread_report", "next_intent", long, bytes, args{"thread_id": thread, "report": "Done."}},
		{"handoff-write", "summary", long, bytes, nil},
		{"handoff-write", "context", long, object, args{"summary": "Over to you."}},
		{"handoff-write", "context", 100, nested, args{"summary": "Over to you."}},
		{"handoff-read", "query", long, bytes, nil},
		{"memory-write", "title", title, characters, args{"content": "A fact."}},
		{"memory-write", "content", long, bytes, titled},
		{"memory-read", "query", long, bytes, nil},
		{"task-delete", "codes", items, codes, nil},
	}
	for _, name := range []string{"description", "phase", "assignee", "doc_path", "commit_id", "issue_ref"} {
		all = append(all, limit{"task-write", name, long, bytes, titled})
	}
	for _, name := range []string{"tags", "files", "checklist", "issue_refs", "changed_files"} {
		all = append(all, limit{"task-write", name, items, list, titled})
	}
	for _, name := range []string{"agent", "role", "model"} {
		all = append(all, limit{"task_add", name, title, characters, titled})
	}
	return all
}

func TestEachLimitHoldsAndCanBeReached(t *testing.T) {
	eachTransport(t, 384*mib, func(u user, store *testbin.Store) {
		thread := u.Must("thread_start", args{"project_id": shop, "intent": "Test the limits"}).ID("thread_")
		for _, l := range limits(thread) {
			sized := func(size int) args {
				arguments := args{l.argument: l.value(size)}
				maps.Copy(arguments, l.with)
				return arguments
			}
			for _, size := range []int{l.most + 1, min(20*l.most, 200_000)} {
				if text := u.try(l.tool, sized(size)); !strings.Contains(text, "Error [too_large]") {
					u.Errorf("%s with %s of size %d: %.300s", l.tool, l.argument, size, text)
				}
			}
			u.works(l.tool, sized(l.most))
		}

		// The request's own envelope takes the last few hundred bytes.
		padded := func(size int) args { return args{"limit": "1" + strings.Repeat(" ", size)} }
		u.refused(m.TooLarge, "task-read", padded(m.MaxRequestBytes))
		u.works("task-read", padded(m.MaxRequestBytes-1000))
		u.refused(m.TooLarge, "task_add", args{"title": "A task", "files": many(1_000_000, func(int) int { return 1 })})
		u.refused(m.Invalid, "task-write", args{"title": "A task", "metadata": strings.Repeat("[", 4*mib)})

		chain := func(depth int) args {
			return args{"tasks": many(depth, func(i int) args {
				task := args{"code": fmt.Sprint("D", i), "title": "Nested"}
				if i > 0 {
					task["parent_id"] = fmt.Sprint("D", i-1)
				}
				return task
			})}
		}
		u.refused(m.TooLarge, "task-write", chain(m.MaxItems))
		u.refused(m.TooLarge, "task-write", chain(1+m.MaxDepth+1))
		u.works("task-write", chain(1+m.MaxDepth))
		store.Must("check")
	})
}

func TestAPlanFileHasTheLimitOfARequest(t *testing.T) {
	store := testbin.NewStore(t)
	server := store.Stdio()
	capMemory(t, server.Process, 384*mib)
	u, path := user{t, server.Client, shop}, filepath.Join(store.Dir, "plan.md")
	const task = "- [ ] The one task\n\n"
	must(0, os.WriteFile(path, []byte(task+text(m.MaxRequestBytes-len(task))), 0o600))
	u.works("project_start", args{"prd_path": path})
	for _, size := range []int64{m.MaxRequestBytes + 1, 4 << 30} {
		must(0, os.Truncate(path, size))
		u.refused(m.TooLarge, "project_start", args{"prd_path": path})
	}
}

func TestAProjectCanBeFilledAndNoMore(t *testing.T) {
	test := func(u user, _ *testbin.Store) {
		plan := func(tasks int) args { return args{"prd_content": strings.Repeat("- [ ] Task\n", tasks)} }
		u.refused(m.TooLarge, "project_start", plan(m.MaxTasks+1))
		if !long {
			return
		}
		u.works("project_start", plan(m.MaxTasks-1))
		u.works("task_add", args{"title": "The last"})
		u.refused(m.TooLarge, "task_add", args{"title": "One too many"})
		u.works("task_pick", args{})
	}
	eachTransport(t, 1536*mib, test)
}
