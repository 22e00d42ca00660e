package crash_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"taskhelix/e2e/trial"
	"taskhelix/messages"
)

// A ledger holds what the store must contain, as facts. Each write carries a mark that no other has,
// and its facts say where in an export that mark shows, so a lost write and a doubled one can both be counted.
type ledger struct {
	marks   atomic.Int64
	mu      sync.Mutex
	entries map[string][]entry // by project
}

// An entry is the facts of one write.
type entry struct {
	facts        []string
	acknowledged bool
}

// catalog stands for the list of projects.
const catalog = "the list of projects"

var marked = regexp.MustCompile(`^mark\d+`)

func (l *ledger) mark() string { return fmt.Sprint("mark", l.marks.Add(1)) }

func (l *ledger) expect(project string, acknowledged bool, facts ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries = map[string][]entry{}
	}
	if len(facts) > 0 {
		l.entries[project] = append(l.entries[project], entry{facts, acknowledged})
	}
}

func (l *ledger) projects() []string { return slices.Sorted(maps.Keys(l.entries)) }

func (l *ledger) compare(t *testing.T, found map[string][]string, tally *trial.Tally) {
	fault := trial.Faults(t)
	for project, facts := range found {
		counts := map[string]int{}
		for _, fact := range facts {
			counts[fact]++
		}
		for _, e := range l.entries[project] {
			want := 1
			if !e.acknowledged {
				want = min(counts[e.facts[0]], 1)
				tally.Add("writes of unknown outcome, found "+[]string{"absent", "whole"}[want], 1)
			}
			for _, fact := range e.facts {
				if counts[fact] != want {
					fault("%s has %q %d times, not %d (acknowledged: %t)", project, fact, counts[fact], want, e.acknowledged)
				}
				delete(counts, fact)
			}
		}
		for fact := range counts {
			fault("%s has %q, which no write accounts for", project, fact)
		}
	}
}

func taskFact(title string, status messages.Status, moves []messages.Status) string {
	return fmt.Sprintf("task %s, %s after %v", title, status, moves)
}

func projectFact(name string, state messages.State, completed, total int) string {
	return fmt.Sprintf("project %s, %s at %d/%d", name, state, completed, total)
}

func catalogFacts(projects []messages.Summary) (facts []string) {
	for _, p := range projects {
		if !p.Backlog {
			facts = append(facts, projectFact(p.Name, p.State, p.Counts.Completed, p.Counts.Total()))
		}
	}
	return facts
}

func facts(export messages.Plan) (facts []string) {
	note := func(place, text string) {
		if mark := marked.FindString(text); mark != "" {
			facts = append(facts, place+" "+mark)
		}
	}
	for _, task := range export.Tasks {
		var moves []messages.Status
		note("description", task.Description)
		for _, comment := range task.Comments {
			note("comment", comment.Text)
			if comment.PreviousStatus != "" && comment.NextStatus != "" {
				moves = append(moves, comment.NextStatus)
			}
		}
		facts = append(facts, taskFact(task.Title, task.Status, moves))
	}
	for _, entry := range export.Log {
		note("log", entry.Message)
	}
	for _, thread := range export.Threads {
		note("thread", thread.Intent)
		for _, report := range thread.Reports {
			note("report", report)
		}
	}
	for _, memory := range export.Memories {
		note("memory", memory.Content)
	}
	for _, handoff := range export.Handoffs {
		facts = append(facts, fmt.Sprint("handoff ", handoff.Summary, " ", handoff.Status))
	}
	return facts
}

const budget = 1_000_000_000

// A meter bounds what a key, whose calls come one at a time, may have been charged.
type meter struct {
	key string
	// least counts the calls that met no kill and were a write, or were followed by one before any kill.
	least int64
	// most counts every call that reached a server, and once more for each kill that it met.
	most     int64
	answered int64

	era     int64
	unsaved int64        // charges of this era that no write has taken to the disk
	seen    map[any]bool // request ids
}

func (m *meter) count(outcome trial.Outcome, writes bool, requestID any, began, ended int64) {
	if outcome == trial.Unsent {
		return
	}
	if m.seen == nil {
		m.seen = map[any]bool{}
	}
	// A repeat may be answered from its receipt, with no commit.
	commits := writes && (requestID == nil || !m.seen[requestID])
	m.seen[requestID] = true
	kills := (ended+1)/2 - began/2
	if m.most += 1 + kills; outcome == trial.OK {
		m.answered++
	}
	if ended != m.era {
		m.era, m.unsaved = ended, 0
	}
	if kills > 0 || outcome != trial.OK {
		return
	}
	if m.unsaved++; commits {
		m.least, m.unsaved = m.least+m.unsaved, 0
	}
}

func (m *meter) compare(t *testing.T, got messages.Budget, tally *trial.Tally) {
	if got.Key != m.key || got.Total != budget || got.Remaining != got.Total-got.Spent || got.Spent < m.least || got.Spent > m.most {
		t.Errorf("the budget of %s is %+v, but it must have spent from %d to %d", m.key, got, m.least, m.most)
	}
	tally.Add("charges: answered calls", int(m.answered))
	tally.Add("charges: at least", int(m.least))
	tally.Add("charges: at most", int(m.most))
	tally.Add("charges: in the store", int(got.Spent))
}
