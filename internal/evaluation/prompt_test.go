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
func history(t *testing.T) []prompt.Report {
	facts := make([]string, 0, 300)
	for _, part := range parts {
		for _, row := range rows(t, "facts-"+part) {
			facts = append(facts, row[2])
		}
	}
	facts = facts[:300]
	random := rand.New(rand.NewPCG(2, 2))
	random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })

	subjects, chores, remarks := rows(t, "subjects"), rows(t, "chores"), rows(t, "remarks")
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
		threads = append(threads, prompt.Report{
			ThreadID: fmt.Sprintf("thread_k3x9q2mwa7_%d", i),
			Intent:   about(chores[random.IntN(len(chores))][0], subject),
			Text:     strings.Join(sentences, " "),
		})
	}
	return threads
}

// project is a prompt's input after those threads, with 1,000 tasks competing for the room.
func project(t *testing.T) prompt.Input {
	in := prompt.Input{
		ProjectID: "proj_k3x9q2mwa7", ThreadID: "thread_k3x9q2mwa7_300", Goal: "Run and improve the online shop.",
		MaxTokens: 2000, Library: prompt.NewLibrary(), CompletedTotal: 500, RemainingTotal: 500,
	}
	threads := history(t)
	for _, r := range threads {
		in.Library.Put(prompt.Note{Key: r.ThreadID, Kind: prompt.ReportPart, Source: r.ThreadID, Title: r.Intent, Text: r.Text})
	}
	slices.Reverse(threads)
	in.Full, in.Summaries, in.ThreadsTotal = threads[:3], threads[3:13], len(threads)
	for i, r := range in.Summaries {
		in.Summaries[i].Text = prompt.Summarize("", r.Text)
	}
	for i, task := range backlog(t)[:200] {
		ref := messages.TaskRef{ID: fmt.Sprintf("task_k3x9q2mwa7_%d", i), Title: task.Title, Status: messages.Pending}
		if i < 100 {
			in.Completed = append(in.Completed, prompt.Outcome{Task: ref, Evidence: "Merged after review; the full suite passes."})
		} else {
			in.Remaining = append(in.Remaining, prompt.Remaining{Task: ref})
		}
	}
	return in
}

func evaluatePrompt(t *testing.T, in prompt.Input, e *embedder, floors [2]float64) {
	for i, wording := range wordings {
		measure(t, wording+" intents", "facts", floors[i], func(row []string) bool {
			in.Intent, in.Vector = row[i], e.vector(row[i])
			text := prompt.Build(in)
			if len(text) > 4*in.MaxTokens {
				t.Errorf("a prompt of %d bytes", len(text))
			}
			return strings.Contains(text, row[2])
		})
	}
	measure(t, "unrelated intents with few quotes", "unrelated", 0.8, func(row []string) bool {
		in.Intent, in.Vector = row[0], e.vector(row[0])
		return strings.Count(prompt.Build(in), "\n- thread_") <= 3
	})
}

func TestPromptByRecency(t *testing.T) {
	in := project(t)
	in.Library = nil
	evaluatePrompt(t, in, nil, [2]float64{})
}

func TestPromptByKeywords(t *testing.T) { evaluatePrompt(t, project(t), nil, [2]float64{0.1, 0.95}) }

func TestPromptWithTheModel(t *testing.T) {
	t.Parallel()
	e, in := newEmbedder(t), project(t)
	e.teach(in.Library)
	evaluatePrompt(t, in, e, [2]float64{0.65, 0.95})
}
