package plan

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"taskhelix/messages"
)

func written(t testing.TB, p messages.Plan, format string) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, p, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func samplePlan() messages.Plan {
	return messages.Plan{Name: "Pottery", Goal: "A shop for pots.", Order: messages.Declared, Tasks: []messages.PlanTask{
		{Fields: messages.Fields{Code: "T01", Title: "Build the kiln", Phase: "Yard", Status: messages.InProgress, Priority: 3, Description: "Bricks.\n\nDepends on: weather"}},
		{Fields: messages.Fields{Code: "T02", Title: `Fire a "test" <pot>`, Status: messages.Blocked, Priority: 1, Tags: []string{"hot"}, Checklist: []messages.CheckItem{{Text: "Cone 6"}}}, DependsOn: []int{1}},
		{Fields: messages.Fields{Code: "T03", Title: "Lay the floor", Phase: "Yard", Status: messages.Completed, Priority: 3}, Parent: 1},
	}}
}

func TestMarkdownExport(t *testing.T) {
	const want = `<!-- taskhelix export, order: declared -->
# Pottery

A shop for pots.

## Yard

- [>] [T01] Build the kiln
  > Bricks.
  >
  > Depends on&#58; weather
  - [x] [T03] Lay the floor

---

- [ ] [T02] Fire a "test" <pot>
  > Depends on: T01
  > Status: blocked
  > Priority: 1
  > Tags: hot
  > - [ ] Cone 6
`
	same(t, written(t, samplePlan(), "markdown"), want)

	edited := strings.Replace(want, "- [ ] [T02]", "- [x] [T02]", 1) + "- [ ] Sell it\n  > Depends on: lay the floor, T02\n"
	same(t, sketch(mustRead(t, edited, Options{})),
		`T01|Build the kiln [in_progress]; T03|Lay the floor [completed] ^1; T02|Fire a "test" <pot> [completed] <1; Sell it <2 <3`)
	refused(t, want+"- [ ] [t01] Again", Options{}, messages.Invalid, "Line 22:", "twice")
}

func TestMermaidExport(t *testing.T) {
	graph, _, _ := strings.Cut(written(t, samplePlan(), "mermaid"), "  classDef")
	same(t, graph, `flowchart TD
  t1["T01 Build the kiln"]:::in_progress
  t2["T02 Fire a #34;test#34; #60;pot#62;"]:::blocked
  t3["T03 Lay the floor"]:::completed
  t1 --> t2
  t3 -.-> t1
`)
}

func TestWriteErrors(t *testing.T) {
	same(t, messages.Invalid.Is(Write(io.Discard, samplePlan(), "pdf")), true)
	reader, writer := io.Pipe()
	reader.CloseWithError(errors.New("disk full"))
	same(t, strings.Contains(fmt.Sprint(Write(writer, samplePlan(), "csv")), "disk full"), true)
}

func TestDamagedJSONExport(t *testing.T) {
	file := written(t, samplePlan(), "json")
	for _, c := range [][3]string{
		{`"taskhelix_export": 1`, `"taskhelix_export": 2`, "Upgrade"},
		{`"parent": 1`, `"parent": 9`, "parent that is not in the file"},
		{`"parent": 1`, `"parent": 3`, "cycle"},
		{`"name": "Pottery"`, `"name": 5`, "Line 4:"},
		{`"blocked"`, `"soon"`, "unknown status"},
		{`"T03"`, `"t01"`, "twice"},
	} {
		refused(t, strings.Replace(file, c[0], c[1], 1), Options{}, messages.Invalid, c[2])
	}
}

// awkward is text that some format would take for its own syntax.
var awkward = []string{
	"pot", "Kiln", "窯", "🔥", "é", " ", "  ", "\n", "\n\n", "\r", "\r\n", "\t", "\u00a0", "\u3000", "\u2028", "\ufeff", ",", ";", "|", `"`, "'", "\\", "`", "```", "~~~",
	"- [ ] ", "- [x]", "[x] ", "[", "]", "] ", "[P] ", "(", "> ", "#", "## ", "Task: ", "Task 1: ", "**", "* ", "_", "---", "===", "<!--", "-->", "<b>", "&#10;", "&", ":", "：",
	"Depends on: ", "Status: done", "Phase:", "Stage: 2", "Goal: ", "T01", "1.1 ", "none", "Done", "✅", "=1+1", "+", "-", "@", "＝", "{", `[{"text":"a"}]`, `["a"]`, "title", "%%", "direction LR",
}

type generator struct{ *rand.Rand }

func (g generator) text() string {
	var text string
	for range g.IntN(5) {
		text += awkward[g.IntN(len(awkward))]
	}
	return text
}

func (g generator) words() string {
	for {
		if text := g.text(); strings.TrimSpace(text) != "" {
			return text
		}
	}
}

func (g generator) list() (list []string) {
	for range g.IntN(3) {
		list = append(list, g.words())
	}
	return list
}

// plan makes a plan as a project exports it. Links are tried at random, and kept if they make no cycle.
func (g generator) plan() messages.Plan {
	p := messages.Plan{Name: g.words(), Goal: g.text(), Source: g.text(), Format: "beads", Order: messages.Orders[g.IntN(3)], CreatedAt: 5}
	codes := map[string]bool{}
	for range 1 + g.IntN(8) {
		code := strings.TrimSpace(strings.NewReplacer("\n", "", "\r", "", "\t", "").Replace(g.text()))
		if code == "" || codes[strings.ToLower(code)] {
			code = fmt.Sprint("K", len(p.Tasks))
		}
		codes[strings.ToLower(code)] = true
		task := messages.PlanTask{ForRole: g.text(), Fields: messages.Fields{
			Code: code, Title: g.words(), Description: g.text(), Phase: g.text(), Assignee: g.text(), Agent: g.text(), Tags: g.list(), Files: g.list(),
			Status: messages.Statuses[g.IntN(7)], Priority: 1 + g.IntN(5), EstTokens: g.IntN(5000), CreatedAt: messages.Time(g.Int64N(2e12)),
			Metadata: json.RawMessage(jsonText(map[string]string{g.text(): g.text()})),
		}}
		for _, text := range g.list() {
			task.Checklist = append(task.Checklist, messages.CheckItem{Text: text, Done: g.IntN(2) == 0})
		}
		if p.Order != messages.Declared {
			task.Stage = g.IntN(4)
		}
		p.Tasks = append(p.Tasks, task)
	}
	for range 2 * len(p.Tasks) {
		task, other := &p.Tasks[g.IntN(len(p.Tasks))], 1+g.IntN(len(p.Tasks))
		was := *task
		if g.IntN(2) == 0 {
			task.Parent = other
		} else if !slices.Contains(task.DependsOn, other) {
			task.DependsOn = append(slices.Clone(task.DependsOn), other)
		}
		if !canFinish(p.Tasks) {
			*task = was
		}
	}
	return p
}

func forRandomPlans(t *testing.T, check func(p messages.Plan)) {
	for seed := range uint64(500) {
		if check(generator{rand.New(rand.NewPCG(seed, 0))}.plan()); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func readBack(t *testing.T, p messages.Plan, format string) messages.Plan {
	t.Helper()
	file := written(t, p, format)
	back, err := Read([]byte(file), Options{Filename: "export"})
	if err != nil {
		t.Fatalf("%v\n%s", err, file)
	}
	return back
}

func TestJSONReadsBackEqual(t *testing.T) {
	forRandomPlans(t, func(p messages.Plan) {
		text := p.Tasks[0].Title
		p.Tasks[0].Comments = []messages.Comment{{ID: 1, Text: text, Replaced: map[string]string{"title": text}}}
		p.Log = []messages.Entry{{Number: 1, Message: text}}
		p.Memories = []messages.Memory{{Code: "M1", Content: text}}
		p.Handoffs = []messages.Handoff{{Summary: text, Context: p.Tasks[0].Metadata}, {Summary: "no context"}}
		p.Threads = []messages.PlanThread{{Reports: []string{text}}}
		same(t, readBack(t, p, "json"), p)
	})
}

func TestCSVReadsBackUnchanged(t *testing.T) {
	forRandomPlans(t, func(p messages.Plan) {
		back := readBack(t, p, "csv")
		for i := range back.Tasks {
			back.Tasks[i].Line = 0
		}
		same(t, back.Tasks, p.Tasks)
	})
}

func TestNoCSVCellIsAFormula(t *testing.T) {
	formula := regexp.MustCompile(`^[\t\r]|^[\s\p{Z}]*[-=+@＝]`)
	forRandomPlans(t, func(p messages.Plan) {
		rows, err := csv.NewReader(strings.NewReader(written(t, p, "csv"))).ReadAll()
		if i := slices.IndexFunc(slices.Concat(rows...), formula.MatchString); i >= 0 || err != nil {
			t.Errorf("cell %d of %q could run; error %v", i, rows, err)
		}
	})
}

func TestMarkdownReadsBackAsTheSameTasksAndGraph(t *testing.T) {
	// Subtasks move under their parents, so tasks and links are compared by code.
	byCode := func(p messages.Plan) map[string][]any {
		tasks := map[string][]any{}
		for _, task := range p.Tasks {
			if task.Priority == 0 {
				task.Priority = messages.DefaultPriority
			}
			links := []string{""}
			if task.Parent != 0 {
				links[0] = p.Tasks[task.Parent-1].Code
			}
			for _, on := range task.DependsOn {
				links = append(links, p.Tasks[on-1].Code)
			}
			tasks[task.Code] = []any{task.Title, task.Description, task.Status, task.Priority, task.Phase, task.Assignee, task.Tags, task.Checklist, task.Stage, links}
		}
		return tasks
	}
	forRandomPlans(t, func(p messages.Plan) {
		back := readBack(t, p, "markdown")
		same(t, byCode(back), byCode(p))
		same(t, []any{back.Name, back.Goal, back.Order, len(back.Warnings)}, []any{p.Name, p.Goal, p.Order, 0})
	})
}

func TestMermaidKeepsTextAsText(t *testing.T) {
	statement := regexp.MustCompile(`^(flowchart TD|  t\d+\["([\pL\pN\pM .,/'?-]|#\d+;)+"\]:::\w+|  t\d+ -\.?-> t\d+|  classDef \w+ [\w:#,-]+)\n$`)
	forRandomPlans(t, func(p messages.Plan) {
		for line := range strings.Lines(written(t, p, "mermaid")) {
			if !statement.MatchString(line) || strings.Contains(line, "direction LR") {
				t.Errorf("%q is more than a label", line)
			}
		}
	})
}

func TestRepairsDropOnlyLinksOfACycle(t *testing.T) {
	for seed := range uint64(500) {
		g := rand.New(rand.NewPCG(seed, 1))
		size := 2 + g.IntN(9)
		file := "code,title,parent,depends_on\n"
		var wanted [][]int
		for n := 1; n <= size; n++ {
			needs := []int{1 + g.IntN(size), 1 + g.IntN(size)}[:g.IntN(3)]
			file += fmt.Sprintf("%d,job,%s,%s\n", n, numberText(g.IntN(size+1)*g.IntN(2)), strings.Trim(fmt.Sprint(needs), "[]"))
			wanted = append(wanted, needs)
		}
		p := mustRead(t, file, Options{})
		checkSound(t, p)
		whole := slices.Clone(p.Tasks)
		for i := range whole {
			whole[i].DependsOn = wanted[i]
		}
		dropped := slices.ContainsFunc(p.Warnings, func(w string) bool { return strings.Contains(w, "cannot depend") })
		if dropped == canFinish(whole) {
			t.Fatalf("seed %d: warnings are %q for\n%s", seed, p.Warnings, file)
		}
	}
}
