package prompt

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"taskhelix/messages"
)

func TestBriefLayout(t *testing.T) {
	b := Brief{
		Task: task("Refunds", "Full and partial."), Parent: new(ref(1, messages.Pending, "Billing")), Children: 2,
		Dependencies: []Outcome{{Task: ref(2, messages.Completed, "Payments"), Evidence: "Tests pass.", CommitID: "abc123", ChangedFiles: []string{"pay.go"}}},
		Failures:     []messages.Comment{{Agent: "a1", Text: "No sandbox key.\nAsk for one."}}, DependenciesTotal: 3,
		Notes:     []messages.Comment{{Agent: "a2", Text: "Key added."}},
		Handoff:   &messages.Handoff{ID: "handoff_1", From: "a1", Status: messages.HandoffAccepted, Summary: "Half done.", Context: []byte(`{"branch":"x"}`)},
		Decisions: []messages.Memory{{Code: "D1", Title: "Cents", Content: "Use integers."}},
	}
	b.Task.Files = []string{"billing/**"}
	b.Task.Checklist = []messages.CheckItem{{Text: "Full", Done: true}, {Text: "Partial"}}
	want := `Task T09 (task_k3x9q2mwa7_9): Refunds
Subtasks: all 2 children are done. Check their work against this task; do not redo it.
Files: billing/**
Part of task_k3x9q2mwa7_1: Billing

Full and partial.

### Guidance from people (newest first)

- From pat: Keep commits small.

### Checklist

- [x] Full
- [ ] Partial

### Handoff

- From a1 (handoff_1, accepted):
  > Half done.
  > Context: {"branch":"x"}

### Earlier failures (newest first)

- From a1:
  > No sandbox key.
  > Ask for one.

### Decisions to follow

- Memory D1, Cents: Use integers.

### What its dependencies delivered

- task_k3x9q2mwa7_2 (Payments): Tests pass. (commit abc123) (changed pay.go)

(2 more left out; see task-read.)

### Comments (newest first)

- From a2: Key added.`
	if diff := cmp.Diff(want, b.Render([]messages.Entry{{Agent: "pat", Message: "Keep commits small."}}, 1)); diff != "" {
		t.Error(diff)
	}
}

func TestHugeBriefKeepsSomeOfEachPart(t *testing.T) {
	long := filler("parser", 1300)
	b := Brief{Task: task("Title", "Describe. "+long), Failures: []messages.Comment{{Text: "Failed. " + long}, {Text: "Failed before."}}}
	for i := range 20 {
		b.Dependencies = append(b.Dependencies, Outcome{Task: ref(100+i, messages.Completed, "Earlier"), Evidence: long, CommitID: "abc123"})
	}
	got := b.Render([]messages.Entry{{Message: "Advice."}}, 1)
	if len(got) > maxBriefBytes || len(got) < maxBriefBytes*9/10 || strings.Count(got, "(commit abc123)") != 20 {
		t.Errorf("%d bytes, %d commits", len(got), strings.Count(got, "(commit abc123)"))
	}
	contains(t, got[:30_000], "Describe.", "Advice.")
	if !strings.Contains(got, "Failed before.") || !strings.Contains(got, "cut; see task-read id="+b.Task.ID) {
		t.Error("lacks the older failure, or the call that shows what was cut")
	}
}

func TestAnyBriefFitsAndHasOnlyItsOwnHeadings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := drawBrief(t).Render(drawGuidance(t), 0)
		if len(got) > maxBriefBytes || !utf8.ValidString(got) || slices.ContainsFunc(headings(t, got, 3), func(h string) bool {
			return !strings.HasPrefix(h, "### ") || strings.Contains(h, "orged")
		}) {
			t.Fatalf("%d bytes:\n%s", len(got), got)
		}
	})
}

func BenchmarkPlainBrief(b *testing.B) {
	brief := Brief{Task: task("Add refunds", "Support full and partial refunds through the ledger.")}
	for b.Loop() {
		brief.Render(nil, 0)
	}
}
