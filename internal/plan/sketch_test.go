package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"taskhelix/messages"
)

// sketch shows a task a line, as in: code|title [status] ^parent <dependencies.
// Links are positions, and what is empty or pending is left out.
func sketch(p messages.Plan) string {
	var lines []string
	for _, task := range p.Tasks {
		line := task.Title
		if task.Code != "" {
			line = task.Code + "|" + line
		}
		if task.Status != "" && task.Status != messages.Pending {
			line += " [" + string(task.Status) + "]"
		}
		if task.Parent != 0 {
			line += fmt.Sprint(" ^", task.Parent)
		}
		for _, on := range task.DependsOn {
			line += fmt.Sprint(" <", on)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

// An example is a small file, the sketch of its plan, and the start of each warning.
type example struct {
	name, file, want string
	warnings         []string
}

// quotes lets a raw string hold backticks, written as ´.
var quotes = strings.NewReplacer("´", "`")

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			p := mustRead(t, e.file, Options{})
			same(t, sketch(p), quotes.Replace(e.want))
			if len(p.Warnings) != len(e.warnings) {
				t.Fatalf("warnings are %q, want %q", p.Warnings, e.warnings)
			}
			for i, start := range e.warnings {
				if !strings.HasPrefix(p.Warnings[i], start) {
					t.Errorf("warning is %q, want it to start %q", p.Warnings[i], start)
				}
			}
		})
	}
}

func mustRead(t testing.TB, file string, options Options) messages.Plan {
	t.Helper()
	p, err := Read([]byte(quotes.Replace(file)), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func refused(t *testing.T, file string, options Options, code messages.Code, parts ...string) {
	t.Helper()
	_, err := Read([]byte(file), options)
	if !code.Is(err) {
		t.Fatalf("got %v, want a refusal as %s", err, code)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func each[T any](p messages.Plan, field func(messages.PlanTask) T) []T {
	var values []T
	for _, task := range p.Tasks {
		values = append(values, field(task))
	}
	return values
}

func stageOf(task messages.PlanTask) int          { return task.Stage }
func phaseOf(task messages.PlanTask) string       { return task.Phase }
func priorityOf(task messages.PlanTask) int       { return task.Priority }
func descriptionOf(task messages.PlanTask) string { return task.Description }
func metadataOf(task messages.PlanTask) string    { return string(task.Metadata) }

// repeat joins count copies of a pattern, in which N is the copy's number and M the one before.
func repeat(count int, pattern string) string {
	var out strings.Builder
	pattern = strings.NewReplacer("%", "%%", "N", "%[1]d", "M", "%[2]d").Replace(pattern) + "%[3]s"
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&out, pattern, n, n-1, "")
	}
	return out.String()
}
