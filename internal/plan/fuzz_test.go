package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"taskhelix/messages"
)

func allExamples() []example {
	return slices.Concat(ownExamples, dialectExamples, taskMasterExamples, beadsExamples, csvExamples)
}

func FuzzMarkdown(f *testing.F) {
	fuzzReader(f, "markdown", slices.Concat(ownExamples, dialectExamples, []example{exportedAs(f, "markdown")}))
}
func FuzzTaskMaster(f *testing.F) { fuzzReader(f, "taskmaster", taskMasterExamples) }
func FuzzBeads(f *testing.F)      { fuzzReader(f, "beads", beadsExamples) }
func FuzzCSV(f *testing.F) {
	fuzzReader(f, "csv", append([]example{exportedAs(f, "csv")}, csvExamples...))
}
func FuzzExport(f *testing.F) { fuzzReader(f, "json", []example{exportedAs(f, "json")}) }

func exportedAs(t testing.TB, format string) example {
	return example{file: written(t, samplePlan(), format)}
}

// fuzzReader checks that any input is refused properly, or gives a plan that a project accepts.
func fuzzReader(f *testing.F, format string, seeds []example) {
	for _, seed := range seeds {
		f.Add([]byte(quotes.Replace(seed.file)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, options := range []Options{{Format: format}, {Order: messages.Phases}} {
			p, err := Read(data, options)
			if err == nil {
				checkSound(t, p)
			} else if !messages.Invalid.Is(err) && !messages.TooLarge.Is(err) {
				t.Fatal(err)
			}
		}
	})
}

func checkSound(t testing.TB, p messages.Plan) {
	t.Helper()
	codes := map[string]bool{}
	for _, task := range p.Tasks {
		code := strings.ToLower(strings.TrimSpace(task.Code))
		for fault, found := range map[string]bool{
			"a bad code":         code != "" && codes[code] || len(task.Code) > 100 || strings.ContainsAny(task.Code, "\r\n"),
			"a bad title":        strings.TrimSpace(task.Title) == "" || utf8.RuneCountInString(task.Title) > messages.MaxTitleChars,
			"broken text":        !utf8.ValidString(task.Code + " " + task.Title + " " + task.Description + " " + task.Phase),
			"too much text":      max(len(task.Description), len(task.Metadata), len(task.Phase)) > messages.MaxTextBytes,
			"too long a list":    max(len(task.DependsOn), len(task.Checklist), len(task.Tags)) > messages.MaxItems,
			"bad metadata":       task.Metadata != nil && (!json.Valid(task.Metadata) || !bytes.HasPrefix(task.Metadata, []byte("{"))),
			"an unknown status":  task.Status != "" && !slices.Contains(messages.Statuses, task.Status),
			"a bad priority":     task.Priority < 0 || task.Priority > messages.LowestPriority,
			"a stage below zero": task.Stage < 0,
		} {
			if found {
				t.Fatalf("%+v has %s", task, fault)
			}
		}
		codes[code] = true
	}
	if !canFinish(p.Tasks) {
		t.Fatalf("%s has a cycle", sketch(p))
	}
}

// canFinish works a plan by the project's rules, and reports whether every task gets done.
func canFinish(tasks []messages.PlanTask) bool {
	started, done := map[int]bool{0: true}, map[int]bool{}
	for moved := true; moved; {
		moved = false
		waiting := map[int]bool{}
		for i, task := range tasks {
			waiting[task.Parent] = waiting[task.Parent] || !done[i+1]
		}
		for i, task := range tasks {
			if !done[i+1] && started[task.Parent] && !slices.ContainsFunc(task.DependsOn, func(on int) bool { return !done[on] }) {
				moved = moved || !started[i+1] || !waiting[i+1]
				if started[i+1] = true; !waiting[i+1] {
					done[i+1] = true
				}
			}
		}
	}
	return len(done) == len(tasks)
}
