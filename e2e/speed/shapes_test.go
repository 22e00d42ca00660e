package speed_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"taskhelix/internal/plan"
	"taskhelix/internal/testbin"
	m "taskhelix/messages"
)

// words draws from a vocabulary in which, as in real text, a few words are common and most are rare.
type words struct{ *rand.Zipf }

func newWords() words { return words{rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 8, 20_000)} }

func (w words) some(n int) string {
	syllables := strings.Fields("ka lo mi ren tas vod pel nur sig fab jet qui")
	var text []string
	for range n {
		word := ""
		for rank := w.Uint64() + 200; rank > 0; rank /= uint64(len(syllables)) {
			word += syllables[rank%uint64(len(syllables))]
		}
		text = append(text, word)
	}
	return strings.Join(text, " ")
}

func (w words) sentences(n int) string {
	var text strings.Builder
	for range n {
		text.WriteString("The " + w.some(11) + ". ")
	}
	return text.String()
}

// A shape changes the ith of n tasks.
type shape func(t *m.PlanTask, i, n int)

// mixed is an ordinary backlog: a third done, with phases, tags, subtasks and a few dependencies.
func mixed(t *m.PlanTask, i, n int) {
	t.Priority, t.Phase, t.Tags = 1+i*7%5, fmt.Sprint("Phase ", i*10/n), []string{fmt.Sprint("area-", i%17)}
	if i%10 > 6 {
		t.Parent = i - i%10 + 7
	}
	if i%4 == 3 && i > 20 {
		t.DependsOn = []int{i - 19}
	}
	if i < n/3 {
		t.Status = m.Completed
		t.Comments = []m.Comment{{Text: "Done: " + t.Description, Agent: "ann", PreviousStatus: m.InProgress, NextStatus: m.Completed}}
	}
}

func flat(*m.PlanTask, int, int) {}

func chain(t *m.PlanTask, i, _ int) {
	if i > 0 {
		t.DependsOn = []int{i}
	}
}

func sequence(t *m.PlanTask, i, _ int) { t.Stage = i + 1 }

// fan has every task under the first, and waiting on the second.
func fan(t *m.PlanTask, i, _ int) {
	if i == 1 {
		t.Status = m.Completed
	} else if i > 1 {
		t.Parent, t.DependsOn = 1, []int{2}
	}
}

func globs(t *m.PlanTask, i, _ int) {
	t.Files = []string{fmt.Sprintf("src/pkg%d/**", i), fmt.Sprintf("docs/page%d-*.md", i)}
}

// planOf has as many log entries as tasks, and a thread, a memory and a handoff for every 100.
func planOf(n int, change shape) m.Plan {
	w := newWords()
	p := m.Plan{Name: "Speed", Order: m.Declared}
	for i := range n {
		t := m.PlanTask{Fields: m.Fields{Code: fmt.Sprint("P", i), Title: w.some(5), Description: w.sentences(2)}}
		change(&t, i, n)
		p.Tasks, p.Log = append(p.Tasks, t), append(p.Log, m.Entry{Kind: m.LogNote, Message: w.some(8), Agent: "ann", CreatedAt: m.Time(i + 1)})
		if i%100 == 0 || i < 20 {
			p.Threads = append(p.Threads, m.PlanThread{Thread: m.Thread{Intent: w.some(6), UpdatedAt: m.Time(i + 1)}, Reports: []string{w.sentences(8)}})
			p.Memories = append(p.Memories, m.Memory{Title: w.some(4), Content: w.sentences(2)})
			p.Handoffs = append(p.Handoffs, m.Handoff{Summary: w.sentences(1), Status: m.HandoffAccepted})
		}
	}
	return p
}

func save(store *testbin.Store, p m.Plan, format string) string {
	file, err := os.Create(filepath.Join(store.T.TempDir(), "plan."+format))
	if err != nil {
		store.T.Fatal(err)
	}
	defer file.Close()
	if err := plan.Write(file, p, format); err != nil {
		store.T.Fatal(err)
	}
	return file.Name()
}

var projectID = regexp.MustCompile(`proj_\w+`)

// seed imports a small and a large project of one shape, and returns their ids by size.
func seed(store *testbin.Store, change shape) map[int]string {
	ids := map[int]string{}
	for _, n := range []int{small, large} {
		ids[n] = projectID.FindString(store.Must("import", save(store, planOf(n, change), "json")))
	}
	return ids
}
