//go:build linux

package overload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"taskhelix/internal/testbin"
	m "taskhelix/messages"
)

func (u user) write(tasks ...args) { u.Helper(); u.works("task-write", args{"tasks": tasks}) }

func (u user) addTasks(format string, count int) (codes []string) {
	codes = numbered(format, count)
	for part := range slices.Chunk(codes, m.MaxItems) {
		u.write(many(len(part), func(i int) args { return args{"code": part[i], "title": "Task"} })...)
	}
	return codes
}

// heavyTags are about 6 MB, and each is within the limit of a text.
func heavyTags() []string { return numbered("%d"+text(60_000), 100) }

// Each of these is within every limit on its face. Done the plain way, it takes minutes or gigabytes.
var costlyInputs = map[string]func(u user){
	"patterns against patterns": func(u user) {
		u.write(args{"code": "A", "title": "A", "files": numbered("src/a%d*.go", m.MaxItems)}, args{"code": "B", "title": "B", "files": numbered("src/*b%d.md", m.MaxItems)},
			args{"code": "C", "title": "C", "files": append(numbered("src/c%d*.js", m.MaxItems-1), "src/a999.go")})
		u.works("task_pick", args{"task_id": "A"})
		u.works("task_pick", args{"task_id": "B"})
		u.refused(m.Conflict, "task_pick", args{"task_id": "C"})
	},
	"intricate patterns": func(u user) {
		stars := strings.Repeat("*{a,b}", 5) + strings.Repeat("*a?", 300)
		u.write(args{"code": "A", "title": "A", "files": numbered(stars+"%d/*", m.MaxItems)}, args{"code": "B", "title": "B", "files": numbered(stars+"x/*%d", m.MaxItems)})
		u.works("task_pick", args{"task_id": "A"})
		u.refused(m.Conflict, "task_pick", args{"task_id": "B"})
	},
	"deep paths": func(u user) {
		for _, code := range numbered("D%d", 7) {
			u.write(args{"code": code, "title": "Deep", "files": numbered(code+"-%d"+strings.Repeat("/a", 500), m.MaxItems)})
			u.works("task_pick", args{"task_id": code})
		}
	},
	"every edit with every dependency": func(u user) {
		first := u.addTasks("%x", m.MaxItems)
		u.write(many(m.MaxItems, func(i int) args { return args{"code": fmt.Sprint("L", i), "title": "Later", "depends_on": first} })...)
		u.refused(m.Invalid, "task_update", args{"task_id": "0", "depends_on": "L999"})
		u.works("task-read", args{"codes": numbered("L%d", m.MaxLimit), "json": true})
		u.works("task-delete", args{"codes": first})
	},
	"inherited dependencies": func(u user) {
		pool := u.addTasks("%x", 8*m.MaxItems)
		u.write(many(m.MaxDepth, func(i int) args {
			return args{"code": fmt.Sprint("P", i), "title": "Level", "depends_on": pool[i*200:][:m.MaxItems], "parent_id": map[bool]string{true: fmt.Sprint("P", i-1)}[i > 0]}
		})...)
		leaves := u.addTasks("L%d", m.MaxItems)
		u.works("task-write", args{"ids": leaves, "parent_id": fmt.Sprint("P", m.MaxDepth-1)})
		u.refused(m.NotReady, "task-write", args{"ids": leaves, "status": "in_progress", "comment": "Too soon."})
	},
	"one wide parent in every edit": func(u user) {
		u.works("project_start", args{"prd_content": "- [ ] Left\n- [ ] Right\n- [ ] Wide\n" + strings.Repeat("  - [ ] Part\n", 30_000)})
		u.write(many(m.MaxItems, func(i int) args { return args{"code": "T03", "parent_id": []string{"Left", "Right"}[i%2]} })...)
		u.works("task-delete", args{"code": "T03"})
	},
	"large fields for many ids": func(u user) {
		ids := u.addTasks("T%d", m.MaxItems)
		u.refused(m.TooLarge, "task-write", args{"ids": ids, "tags": heavyTags()})
		u.refused(m.TooLarge, "task-delete", args{"ids": ids, "comment": text(m.MaxTextBytes)})
		u.works("task-write", args{"ids": ids, "comment": text(8000)})
	},
	"one large task named again and again": func(u user) {
		u.write(args{"code": "BIG", "title": "Big", "tags": heavyTags()})
		again := slices.Repeat([]string{"BIG"}, m.MaxItems)
		u.refused(m.TooLarge, "task-write", args{"ids": again, "comment": "Again."})
		u.refused(m.TooLarge, "task-delete", args{"ids": again})
		u.works("task-read", args{"ids": again[:m.MaxLimit]})
		u.works("task-read", args{"id": "BIG", "json": true})
	},
	"details with long comments": func(u user) {
		u.addTasks("T%d", 1)
		u.write(many(m.MaxLimit, func(int) args { return args{"code": "T0", "comment": text(m.MaxTextBytes)} })...)
		for _, json := range []bool{false, true} {
			if reply := u.works("task-read", args{"ids": slices.Repeat([]string{"T0"}, m.MaxLimit), "limit": m.MaxLimit, "json": json}); !strings.Contains(reply, "Ask again for the rest") {
				u.Errorf("the reply does not say that it is cut: %s", reply[len(reply)-500:])
			}
		}
	},
	"comments full of issue numbers": func(u user) {
		u.addTasks("T%d", 1)
		for round := range 3 {
			u.write(many(50, func(i int) args {
				return args{"code": "T0", "comment": strings.Join(numbered(fmt.Sprintf("#%d%02d%%d", round+1, i), 6000), " ")}
			})...)
		}
		if found := u.works("task-read", args{"issue_ref": "#1007"}); !strings.Contains(found, "T0") {
			u.Error(found)
		}
	},
	"a long chain": func(u user) {
		const length = 20_000
		u.works("project_start", args{"order": "sequence", "prd_content": "- [ ] Step 0\n" + strings.Join(many(length-1, func(i int) string {
			return fmt.Sprintf("- [ ] Step %d\n  > Depends on: Step %d\n", i+1, i)
		}), "")})
		u.refused(m.Invalid, "task_update", args{"task_id": "T01", "depends_on": fmt.Sprint("Step ", length-1)})
		u.write(many(m.MaxItems, func(i int) args {
			return args{"code": fmt.Sprint("T", length/2+i), "depends_on": []string{"T01", fmt.Sprint("T", length/2+i-1)}}
		})...)
	},
	"long queries": func(u user) {
		u.addTasks("T%d", 2*m.MaxItems)
		for _, term := range []string{"agent:a%d", "status:all tag:%d", "t%d", `"a %d"`, "task%d-*?/", `k%d:"`} {
			query := strings.Join(numbered(term, 20_000), " ")[:m.MaxTextBytes]
			u.works("task-read", args{"query": query})
			u.works("thread_start", args{"intent": query})
		}
	},
}

// The calls go through a second process, since that costs the most: every reply is encoded whole, and kept as a receipt.
func TestInputsWithinTheLimitsCostLittle(t *testing.T) {
	for name, test := range costlyInputs {
		t.Run(name, func(t *testing.T) {
			store := testbin.NewStore(t)
			owner, joiner := store.Stdio(), store.Stdio()
			capMemory(t, owner.Process, 1024*mib)
			capMemory(t, joiner.Process, 1024*mib)
			test(user{t, joiner.Client, shop})
		})
	}
}
