package evaluation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"taskhelix/internal/prompt"
	"taskhelix/messages"
)

// history is 300 threads, oldest first. Each fact lies inside one report, whose intent and other
// sentences are about something else, so that only the fact itself can lead to it.
func (p product) history(t *testing.T) []prompt.Report {
	facts := make([]string, 0, 300)
	for _, row := range p.targets(t, "facts", "findings") {
		facts = append(facts, row[0])
	}
	facts = facts[:300]
	random := rand.New(rand.NewPCG(2, 2))
	random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })

	subjects, chores, remarks, tasks := rows(t, p.name+"/subjects"), rows(t, "chores"), rows(t, "remarks"), p.others(t, "tasks")
	var threads []prompt.Report
	for i, fact := range facts {
		subject := subjects[random.IntN(len(subjects))]
		var sentences []string
		for _, r := range random.Perm(len(remarks))[:7] {
			sentences = append(sentences, about(remarks[r][0], subject))
		}
		if fact != "" {
			sentences = slices.Insert(sentences, 1+random.IntN(len(sentences)), fact)
		}
		intent := about(chores[random.IntN(len(chores))][0], subject)
		if i < len(tasks) {
			intent, sentences = tasks[i][0], slices.Insert(sentences, 0, tasks[i][1])
		}
		threads = append(threads, prompt.Report{ThreadID: fmt.Sprintf("thread_k3x9q2mwa7_%d", i), Intent: intent, Text: strings.Join(sentences, " ")})
	}
	return threads
}

// project is a prompt's input after those threads, with 1,000 tasks competing for the room.
func (p product) project(t *testing.T) prompt.Input {
	in := prompt.Input{
		ProjectID: "proj_k3x9q2mwa7", ThreadID: "thread_k3x9q2mwa7_300", Goal: "Run and improve the online " + p.name + ".",
		MaxTokens: 2000, Library: prompt.NewLibrary(), CompletedTotal: 500, RemainingTotal: 500,
	}
	threads := p.history(t)
	for _, r := range threads {
		in.Library.Put(prompt.Note{Key: r.ThreadID, Kind: prompt.ReportPart, Source: r.ThreadID, Title: r.Intent, Text: r.Text})
	}
	slices.Reverse(threads)
	in.Full, in.Summaries, in.ThreadsTotal = threads[:3], threads[3:13], len(threads)
	for i, r := range in.Summaries {
		in.Summaries[i].Text = prompt.Summarize("", r.Text)
	}
	for i, task := range p.backlog(t)[:200] {
		ref := messages.TaskRef{ID: fmt.Sprintf("task_k3x9q2mwa7_%d", i), Title: task.Title, Status: messages.Pending}
		if i < 100 {
			in.Completed = append(in.Completed, prompt.Outcome{Task: ref, Evidence: "Merged after review; the full suite passes."})
		} else {
			in.Remaining = append(in.Remaining, prompt.Remaining{Task: ref})
		}
	}
	return in
}

func evaluatePrompt(t *testing.T, p product, in prompt.Input, e *embedder, least floors) {
	build := func(intent string) string {
		in.Intent, in.Vector = intent, e.vector(intent)
		text := prompt.Build(in)
		if len(text) > 4*in.MaxTokens {
			t.Errorf("a prompt of %d bytes", len(text))
		}
		return text
	}
	p.measure(t, "facts", least,
		func(intent string, fact []string) bool { return strings.Contains(build(intent), fact[0]) },
		func(intent string) bool { return strings.Count(build(intent), "\n- thread_") <= 3 })
}

func TestPromptByRecency(t *testing.T) {
	eachProduct(t, func(t *testing.T, p product) {
		in := p.project(t)
		in.Library = nil
		evaluatePrompt(t, p, in, nil, nil)
	})
}

func TestPromptByKeywords(t *testing.T) {
	least := floors{
		"editor tuning distant": 24, "editor tuning unrelated": 80,
		"fleet held-out natural": 46, "fleet held-out unrelated": 75,
		"shop held-out close": 98, "shop held-out distant": 21, "shop held-out unrelated": 85,
		"shop tuning close": 98, "shop tuning distant": 10, "shop tuning unrelated": 85,
	}
	eachProduct(t, func(t *testing.T, p product) { evaluatePrompt(t, p, p.project(t), nil, least) })
}

func TestPromptWithTheModel(t *testing.T) {
	least := floors{
		"editor tuning distant": 80, "editor tuning unrelated": 75,
		"fleet held-out natural": 85, "fleet held-out unrelated": 55,
		"shop held-out close": 98, "shop held-out distant": 80, "shop held-out unrelated": 90,
		"shop tuning close": 98, "shop tuning distant": 82, "shop tuning unrelated": 80,
	}
	eachProduct(t, func(t *testing.T, p product) {
		e, in := newEmbedder(t), p.project(t)
		e.teach(in.Library)
		evaluatePrompt(t, p, in, e, least)
	})
}
