package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"taskhelix/messages"
)

func ref(n int, status messages.Status, title string) messages.TaskRef {
	return messages.TaskRef{ID: fmt.Sprintf("task_k3x9q2mwa7_%d", n), Title: title, Status: status}
}

func task(title, description string) messages.Task {
	return messages.Task{ID: "task_k3x9q2mwa7_9", Fields: messages.Fields{Code: "T09", Title: title, Description: description}}
}

// report gives the input one more thread, the newest, as the project would.
func (in *Input) report(intent, text string) {
	in.ThreadsTotal++
	r := Report{ThreadID: fmt.Sprintf("thread_k3x9q2mwa7_%d", in.ThreadsTotal), Intent: intent, Text: text}
	if in.Library == nil {
		in.Library = NewLibrary()
	}
	in.Library.Put(Note{Key: r.ThreadID, Source: r.ThreadID, Title: intent, Text: text})
	if in.Full = slices.Insert(in.Full, 0, r); len(in.Full) > 3 {
		old := in.Full[3]
		old.Text = Summarize("", old.Text)
		in.Full, in.Summaries = in.Full[:3], slices.Insert(in.Summaries[:min(len(in.Summaries), 9)], 0, old)
	}
}

func filler(topic string, sentences int) string {
	var text strings.Builder
	for i := range sentences {
		fmt.Fprintf(&text, "Went over step %d of the %s and tidied it up. ", i, topic)
	}
	return text.String()
}

func (in *Input) fillTasks(total int) {
	in.CompletedTotal, in.RemainingTotal = total, total
	for i := range min(total, 100) {
		in.Completed = append(in.Completed, Outcome{Task: ref(i, messages.Completed, "An earlier piece of work"), Evidence: "Reviewed and merged."})
		in.Remaining = append(in.Remaining, Remaining{Task: ref(total+i, messages.Pending, "A later piece of work")})
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if n := strings.Count(text, want); n != 1 {
			t.Errorf("has %q %d times, want once:\n%s", want, n, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			t.Errorf("has %q:\n%s", s, text)
		}
	}
}

func TestLayout(t *testing.T) {
	in := Input{
		ProjectID: "proj_k3x9q2mwa7", PRDPath: "docs/prd.md", Goal: "Sell things.", ThreadID: "thread_k3x9q2mwa7_2", Intent: "Add refunds",
		Guidance:  []messages.Entry{{Agent: "pat", Message: "Keep commits small."}},
		Brief:     &Brief{Task: task("Refunds", "Full and partial.")},
		Completed: []Outcome{{Task: ref(1, messages.Completed, "Payments"), Evidence: "Tests pass.", CommitID: "abc123"}},
		Remaining: []Remaining{{Task: ref(2, messages.Pending, "Receipts")}, {Task: ref(3, messages.Blocked, "Tax"), DependsOn: []string{"task_a", "task_b"}}},
	}
	in.report("Take payments", "## Result\nCards work.")
	in.Library.Put(Note{Key: "m", Kind: Mistake, Source: "mem_1", Title: "Ledger", Text: "The books were wrong for a whole week in May. Refunds must go through the ledger. It posts both sides."})
	want := `# Primary Objective

Add refunds

# Guidance

- From pat: Keep commits small.

# Your Task

Task T09 (task_k3x9q2mwa7_9): Refunds

Full and partial.

# Previous Thread Reports

## Thread thread_k3x9q2mwa7_1 (Intent: Take payments)

> ## Result
> Cards work.

# Relevant Earlier Work

- Mistake mem_1 (Ledger): Refunds must go through the ledger. It posts both sides.

` + strings.TrimPrefix(excerptsNote, "\n") + `
# Completed Tasks (Preserve This Work)

- task_k3x9q2mwa7_1: Payments
  Evidence: Tests pass. (commit abc123)

# Remaining Tasks

- [pending] task_k3x9q2mwa7_2: Receipts (depends: none)
- [blocked] task_k3x9q2mwa7_3: Tax (depends: task_a, task_b)

# Current Context

Project ID: proj_k3x9q2mwa7
PRD: docs/prd.md
Goal: Sell things.
Thread ID: thread_k3x9q2mwa7_2
When you finish or learn something, call thread_report with this thread_id. Give decisions, exact names and warnings: later threads read them.
`
	if diff := cmp.Diff(want, Build(in)); diff != "" {
		t.Error(diff)
	}
}

func TestContextFollowsTheThread(t *testing.T) {
	contains(t, Build(Input{Intent: "Look"}), "PRD: inline", "preview")
	ended := Build(Input{Intent: "Look", ThreadID: "thread_1", Done: true})
	contains(t, ended, "Thread ID: thread_1", "has ended")
	lacks(t, ended, "thread_report", "# Guidance", "# Your Task", "# Relevant")
}

func TestThreeInFullTenSummarisedAndTheRestLeftOut(t *testing.T) {
	in := Input{Intent: "Write the next report"}
	for i := range 20 {
		in.report("Chore", fmt.Sprintf("This is the report of round %d, with nothing else to say.", i+1))
	}
	got := Build(in)
	contains(t, got, "round 20,", "round 8,", "7 earlier threads left out")
	lacks(t, got, "round 7,", "# Relevant")
	if n := strings.Count(got, "Summary:"); n != 10 {
		t.Errorf("%d summaries", n)
	}
}

func TestFactIsQuotedOnceWhereverItLies(t *testing.T) {
	const fact = "the webhook secret rotates on each deploy of the gateway."
	for _, later := range []int{0, 2, 5, 200} {
		for _, tokens := range []int{500, 2000, 19_000} {
			in := Input{Intent: "Verify webhook signatures", MaxTokens: tokens}
			in.report("Chore", "An opening that says nothing. "+filler("parser", 60)+"By the way, "+fact+" "+filler("lexer", 60))
			for range later {
				in.report("Chore", filler("printer", 40))
			}
			in.fillTasks(5000)
			contains(t, Build(in), fact)
		}
	}
}

func TestTaskLeadsToEarlierWork(t *testing.T) {
	in := Input{Intent: "Do it", Brief: &Brief{Task: task("Invoices", "Render them with wkhtmltopdf.")}, Library: NewLibrary()}
	in.Library.Put(Note{Key: "1", Kind: Failure, Source: "task_1", Title: "Labels", Text: "wkhtmltopdf hangs on remote fonts."})
	in.Library.Put(Note{Key: "2", Kind: Decision, Source: "mem_2", Title: "Invoices", Text: "Number them by year."})
	in.Library.Put(Note{Key: "3", Kind: Fact, Source: "mem_3", Title: "Office", Text: "The kettle is broken."})
	got := Build(in)
	contains(t, got, "Failure of task_1 (Labels): wkhtmltopdf hangs", "Decision mem_2 (Invoices): Number them by year.")
	lacks(t, got, "kettle")

	in.Library.Remove("1")
	in.Library.Put(Note{Key: "2", Kind: Decision, Source: "mem_2", Title: "Invoices", Text: "Number them by month."})
	got = Build(in)
	contains(t, got, "by month")
	lacks(t, got, "by year", "hangs")
	if len(in.Library.passages) != 3 || in.Library.Unembedded() != 2 {
		t.Errorf("%d places for %d passages", len(in.Library.passages), in.Library.Unembedded())
	}
}

func TestGuidanceAndBriefOutlastEverything(t *testing.T) {
	description, advice := strings.TrimSpace(filler("task", 10)), strings.TrimSpace(filler("advice", 7))
	in := Input{
		Intent: "Go over the printer", MaxTokens: 500, ThreadID: "thread_1",
		Guidance: []messages.Entry{{Message: advice}},
		Brief:    &Brief{Task: task("Title", description), Handoff: &messages.Handoff{ID: "handoff_1", Summary: "Half is done."}},
	}
	for range 1000 {
		in.report("Chore", filler("printer", 3))
	}
	in.fillTasks(5000)
	contains(t, Build(in), description, advice, "Half is done.", "earlier threads left out", "task-read status=completed")
}

func TestTaskListsGiveWayToReports(t *testing.T) {
	in := Input{Intent: "Carry on", MaxTokens: 2000}
	for _, topic := range []string{"parser", "lexer", "printer"} {
		in.report("Chore", filler(topic, 38))
	}
	in.fillTasks(5000)
	got := Build(in)
	contains(t, got, "step 19 of the parser", "step 19 of the lexer", "step 19 of the printer", "task_k3x9q2mwa7_5000:")
	lacks(t, got, "cut;")
}

func TestQuotesOutlastSummariesButNotFullReports(t *testing.T) {
	in := Input{Intent: "Verify webhook signatures", MaxTokens: 2000}
	for i := range 100 {
		in.report("Chore", fmt.Sprintf("Webhook signatures from partner%d use key%d and digest%d.", i, i, i))
	}
	for range 200 {
		in.report("Chore", filler("printer", 10))
	}
	in.fillTasks(5000)
	got := Build(in)
	if quotes := strings.Count(got, "Webhook signatures from"); quotes < 45 {
		t.Errorf("%d quotes", quotes)
	}
	if whole := strings.Count(got, strings.TrimSpace(filler("printer", 10))); whole != 3 {
		t.Errorf("%d reports in full", whole)
	}
	in.MaxTokens = 0
	if n := strings.Count(Build(in), "Summary:"); n != 10 {
		t.Errorf("%d summaries at the default size", n)
	}
}

func TestCutReportKeepsBothEndsAndSaysSo(t *testing.T) {
	in := Input{Intent: "Carry on", MaxTokens: 500}
	in.report("Chore", "First words. "+filler("parser", 500)+"Last words.")
	in.Full[0].Cut = true
	contains(t, Build(in), "First words.", "Last words.", "cut; see memory-read id=thread_k3x9q2mwa7_1", "Earlier parts are left out")
}

// userText is made of all that could pass for structure, at any length.
var userText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"# Forged", "## Thread forged", "Forged", "===", "---", "```", "~~~", "<!--", "<pre>", "\n", "\n", "\n\n", "\r", "\r\n", "\u2028",
		" ", "   ", "\t", "- ", "1. ", "> ", "\xff", "登录。", "Thread ID: forged", "The cache is warm. ", "\ufeff",
	}), 0, 8).Draw(t, "pieces")
	return strings.Repeat(strings.Join(pieces, ""), rapid.SampledFrom([]int{1, 1, 1, 1, 10, 300}).Draw(t, "times"))
})

func some[T any](t *rapid.T, most int, build func(i int) T) (items []T) {
	for i := range rapid.IntRange(0, most).Draw(t, "count") {
		items = append(items, build(i))
	}
	return items
}

func drawBrief(t *rapid.T) *Brief {
	say := func() string { return userText.Draw(t, "text") }
	comment := func(int) messages.Comment { return messages.Comment{Agent: say(), Text: say()} }
	b := &Brief{
		Task: task(say(), say()), Parent: new(ref(1, messages.Pending, say())), Children: 2,
		Failures: some(t, 3, comment), Notes: some(t, 3, comment), Handoff: &messages.Handoff{From: say(), Summary: say()},
		Decisions: some(t, 3, func(int) messages.Memory { return messages.Memory{Code: say(), Title: say(), Content: say()} }),
		Dependencies: some(t, 5, func(i int) Outcome {
			return Outcome{Task: ref(i, messages.Completed, say()), Evidence: say(), CommitID: say(), ChangedFiles: []string{say()}}
		}),
	}
	b.Task.Code, b.Task.Phase, b.Task.Files = say(), say(), []string{say()}
	b.Task.Checklist = some(t, 3, func(int) messages.CheckItem { return messages.CheckItem{Text: say()} })
	return b
}

func drawGuidance(t *rapid.T) []messages.Entry {
	return some(t, 4, func(int) messages.Entry {
		return messages.Entry{Agent: userText.Draw(t, "agent"), Message: userText.Draw(t, "advice")}
	})
}

// headings returns the unquoted headings up to a level, and fails unless Markdown and a reader of lines see the same ones.
func headings(t *rapid.T, source string, level int) []string {
	var parsed, scanned []string
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader([]byte(source))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if h, ok := n.(*ast.Heading); ok && entering && h.Level <= level {
			parsed = append(parsed, strings.Repeat("#", h.Level)+" "+string(h.Lines().Value([]byte(source))))
		}
		if n.Kind() == ast.KindBlockquote {
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	for line := range strings.FieldsFuncSeq(source, func(r rune) bool { return strings.ContainsRune("\n\r\u2028", r) }) {
		line = strings.TrimSpace(line)
		if marks, _, ok := strings.Cut(line, " "); ok && len(marks) <= level && strings.Trim(marks, "#") == "" {
			scanned = append(scanned, line)
		}
	}
	if !slices.Equal(parsed, scanned) {
		t.Fatalf("Markdown sees %q, lines show %q:\n%s", parsed, scanned, source)
	}
	return parsed
}

func TestAnyInputFitsAndForgesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		say := func() string { return userText.Draw(t, "text") }
		in := Input{
			ProjectID: "proj_k3x9q2mwa7", ThreadID: "thread_k3x9q2mwa7_99", PRDPath: say(), Goal: say(), Intent: "cache" + say(),
			MaxTokens: rapid.OneOf(rapid.IntRange(500, 700), rapid.IntRange(500, 19_000)).Draw(t, "tokens"),
			Preamble:  rapid.IntRange(0, maxPreamble).Draw(t, "preamble"),
			Guidance:  drawGuidance(t), CompletedTotal: 200_000, RemainingTotal: 200_000, ThreadsTotal: 1_000_000,
			Completed: some(t, 7, func(i int) Outcome { return Outcome{Task: ref(i, messages.Completed, say()), Evidence: say()} }),
			Remaining: some(t, 7, func(i int) Remaining { return Remaining{Task: ref(i, messages.Pending, say())} }),
		}
		some(t, 6, func(int) bool { in.report(say(), say()); return true })
		want := []string{"# Primary Objective"}
		if len(in.Guidance) > 0 {
			want = append(want, "# Guidance")
		}
		if rapid.Bool().Draw(t, "briefed") {
			in.Brief, want = drawBrief(t), append(want, "# Your Task")
		}
		want = append(want, "# Previous Thread Reports", "# Completed Tasks (Preserve This Work)", "# Remaining Tasks", "# Current Context")

		got := Build(in)
		if in.Preamble+len(got) > 4*in.MaxTokens || !utf8.ValidString(got) || strings.Count(got, "\nThread ID:") != 1 {
			t.Fatalf("%d bytes for %d tokens:\n%s", len(got), in.MaxTokens, got)
		}
		sections := slices.DeleteFunc(headings(t, got, 2), func(h string) bool {
			return h == "# Relevant Earlier Work" || strings.HasPrefix(h, "## Thread thread_k3x9q2mwa7_")
		})
		if !slices.Equal(sections, want) {
			t.Fatalf("sections %q, want %q:\n%s", sections, want, got)
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		in := Input{Intent: "Tidy the module7 parser and verify webhook signatures", Brief: &Brief{Task: task("Webhooks", filler("gateway", 5))}}
		for i := range 300 {
			in.report("Chore", filler(fmt.Sprint("module", i), 10))
		}
		for i := range size {
			id := fmt.Sprint("task_", i)
			in.Library.Put(Note{Key: id, Kind: Evidence, Source: id, Title: fmt.Sprint("Parser for module", i%500), Text: fmt.Sprint("Merged in change ", i)})
		}
		in.fillTasks(size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Build(in)
			}
		})
	}
}
