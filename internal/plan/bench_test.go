package plan

import (
	"fmt"
	"strings"
	"testing"

	"taskhelix/messages"
)

// shapes make files that grow in step with n: ordinary ones, then hostile ones.
var shapes = []struct {
	name string
	file func(n int) string
}{
	{"own", func(n int) string {
		return "- [ ] Fire batch 0\n" + repeat(n, "- [ ] Fire batch N\n  > Hold for an hour.\n  > Depends on: fire batch M\n")
	}},
	{"spec-kit", func(n int) string {
		return "- [x] T0 Start\n" + repeat(n, "- [ ] TN [P] [US1] Read probe N in src/probe.go (depends on TM)\n")
	}},
	{"headings", func(n int) string {
		return repeat(n, "### Task N: Timer\n\n- [ ] **Step 1: Test**\n\n```go\nrun()\n```\n\n")
	}},
	{"taskmaster", func(n int) string {
		return `{"tasks":[` + repeat(n, `{"id":N,"title":"Batch N","details":"Hold.","status":"pending","dependencies":[M]},`+"\n") + `{"id":0,"title":"Start"}]}`
	}},
	{"beads", func(n int) string {
		return repeat(n, `{"id":"k-N","title":"Batch N","status":"open","priority":2,"dependencies":[{"depends_on_id":"k-M","type":"blocks"}]}`+"\n")
	}},
	{"csv", func(n int) string {
		return "task_code,title,status,depends_on\n" + repeat(n, "K-N,Batch N,pending,K-M\n")
	}},
	{"export", func(n int) string {
		return `{"taskhelix_export":1,"plan":{"tasks":[{"title":"Start"}` + repeat(n, `,{"task_code":"KN","title":"Batch N","depends_on":[N]}`) + "]}}"
	}},

	{"nested-bullets", func(n int) string { return strings.Repeat("- > ", 10*n) + "[ ] a" }},
	{"brackets", func(n int) string {
		return "- [ ] T001 " + strings.Repeat("[P] [a] ", n) + strings.Repeat("[(*`", 10*n)
	}},
	{"comments", func(n int) string { return strings.Repeat("<!----> ", n) + repeat(n, "\n- [ ] a <!-- b") + "\n-->" }},
	{"fences", func(n int) string { return repeat(n, "```markdown\n- [ ] a\n") }},
	{"phrases", func(n int) string { return "- [ ] T001 a\n  " + repeat(n, "(depends on (after TN, ") }},
	{"run-on", func(n int) string { return "- [ ] T1 a\n- [ ] T2 b (depends on\n" + strings.Repeat("  T1,\n", n) }},
	{"huge-ranges", func(n int) string { return repeat(n, "- [ ] TN a (depends on T1-T999999999)\n") }},
	{"commas", func(n int) string {
		return "- [ ] " + strings.Repeat("a,", 200) + "b\n- [ ] c\n  Depends on: " + strings.Repeat("a,", 10*n)
	}},
	{"one-code", func(n int) string { return "code,title,depends_on\n" + strings.Repeat("K,a,K\n", n) }},
	{"rings", func(n int) string {
		return "code,title,parent,depends_on\n" + repeat(n, fmt.Sprintf("KN,a,KM,KM K%d\n", n))
	}},
	{"long-heading", func(n int) string {
		return "## Phase 1 " + strings.Repeat("a ", 10*n) + "\n- [ ] 1.0 a\n" + repeat(n, "- [ ] 1.N a\n")
	}},
	{"long-title", func(n int) string {
		return "- [ ] " + strings.Repeat("a ", 10*n) + "\n" + repeat(n, "  Depends on: zN\n")
	}},
	{"wide-rows", func(n int) string { return "title,status" + repeat(1000, ",cN") + "\n" + repeat(n, "a\n") }},
	{"many-keys", func(n int) string { return `{"tasks":[{"title":"a"` + repeat(n, `,"kN":1`) + "}]}" }},
}

// BenchmarkRead is linear where MB/s holds from one size to the next.
func BenchmarkRead(b *testing.B) {
	for _, shape := range shapes {
		for _, n := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				data := []byte(shape.file(n))
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Read(data, Options{MaxBytes: len(data)}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestEveryShapeGivesASoundPlan(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) { checkSound(t, mustRead(t, shape.file(100), Options{Order: messages.Sequence})) })
	}
}
