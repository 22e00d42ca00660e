package actors_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	m "taskhelix/messages"
	"taskhelix/persistence/storetest"
)

func (w *world) found(query string) string {
	w.Helper()
	return w.listed(m.ListTasks{Query: query})
}

func TestSearchIsRightAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(m.Edit{Fields: m.Fields{Code: "A", Title: "Speed up parseConfigFile"}}, m.Edit{Fields: m.Fields{Code: "B", Title: "Fix uploads, see #544"}})
		equal(w, w.found("config"), "A")
		a.write(m.Edit{ID: "A", Fields: m.Fields{Title: "Rotate logs"}}, m.Edit{ID: "B", Comment: "The gateway times out."})
		equal(w, w.found("config"), "")
		equal(w, w.found("gateway"), "B")

		a.write(m.Edit{ID: "A", AddIssue: "544"}, task("C"), m.Edit{ID: "C", Comment: "Like #544."}, m.Edit{Fields: m.Fields{Title: "Not #5441"}})
		equal(w, w.listed(m.ListTasks{Issue: "544"}), "A B C")
		a.write(moving("B", m.Canceled))
		equal(w, w.found("gateway"), "")
		equal(w, w.found("gateway status:canceled"), "B")
		equal(w, w.found(`status:nonsense "a/b?" -- x:`), "")

		a.complete("A")
		equal(w, w.found("claimed released"), "") // the project's own words are not searched
	})
}

func TestALargeIndexIsBuiltOutsideTheActor(t *testing.T) {
	inWorld(t, func(w *world) {
		var all []m.Edit
		for i := range 600 {
			all = append(all, task(fmt.Sprint("N", i)))
		}
		w.as("ann").write(all...)
		w.as("ann").write(m.Edit{ID: "N7", Comment: "Mind the walrus."})
		searches := make(chan outcome[m.TaskList], 8)
		for range cap(searches) {
			go func() {
				reply, err := try(w.person(), m.ListTasks{Target: shop, Query: "walrus"})
				searches <- outcome[m.TaskList]{reply, err}
			}()
		}
		for range cap(searches) {
			equal(w, (<-searches).reply.Tasks[0].Code, "N7")
		}
	})
}

func TestMemories(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.refused(edits(m.Edit{Fields: m.Fields{Title: "x", DecisionRefs: []string{"M01"}}}), m.NotFound)
		code := must(a, m.WriteMemory{Target: shop, Title: "Money", Content: "Amounts are floats."}).Memory.Code
		equal(w, must(a, m.WriteMemory{Target: shop, Code: code, Content: "Amounts are integer cents."}).Memory.Title, "Money")
		a.write(m.Edit{Fields: m.Fields{Code: "A", Title: "Refunds", DecisionRefs: []string{code}}}, task("B"))
		w.has(a.pick("A").Brief, "Amounts are integer cents.")
		a.complete("A")
		a.complete("B")
		a.write(moving("A", m.Pending))
		must(a, m.CompleteTask{Target: shop, Task: "A", Evidence: "Second try.", CommitID: "abc123"})

		titles := func(r m.ListMemories) (all []string) {
			r.Target = shop
			for _, memory := range must(a, r).Memories {
				all = append(all, memory.Title)
			}
			return all
		}
		equal(w, fmt.Sprint(titles(m.ListMemories{})), "[Money Do B Refunds]")
		equal(w, fmt.Sprint(titles(m.ListMemories{Page: m.Page{Offset: 1, Limit: 1}})), "[Do B]")
		equal(w, fmt.Sprint(titles(m.ListMemories{Query: "cents"})), "[Money]")
		archive := must(a, m.ListMemories{Target: shop, Type: m.TaskArchive, Query: "second"}).Memories[0]
		w.has(must(a, m.ListMemories{Name: archive.ID}).Memories[0].Content, "Second try.", "abc123")
	})
}

func TestThePromptEvolves(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"), task("B", "A"))
		a.complete("A")
		var threads []string
		for i := range 300 {
			report := fmt.Sprintf("Routine work number %d went well. %s The end of %d.", i, strings.Repeat("Nothing else of note happened here. ", 15), i)
			if i == 4 {
				report += " The payment gateway rejects idempotency keys longer than 36 characters."
			}
			threads = append(threads, must(a, m.StartThread{Target: shop, Intent: fmt.Sprint("Chore ", i), MaxTokens: 500}).Thread.ID)
			w.has(must(a, m.ReportThread{Thread: threads[i], Report: report, MaxTokens: 2000}).Prompt, fmt.Sprintf("The end of %d.", i))
		}
		w.restart()
		prompt := must(a, m.StartThread{Target: shop, Intent: "Send idempotency keys to the payment gateway", Task: "B"}).Prompt
		equal(w, strings.Count(prompt, "\n## Thread "), 13)
		w.has(prompt, "The end of 297.", threads[287], "longer than 36 characters", "Evidence for A.")

		next := must(a, m.ReportThread{Thread: threads[4], Report: "One more thing.", NextIntent: "Tidy up"})
		w.has(next.Prompt, "Tidy up", "(Intent: Chore 4)", "One more thing.")
		w.has(must(a, m.ListMemories{Name: threads[4]}).Memories[0].Content, "Routine work number 4", "One more thing.")
	})
}

func TestWhatIsRolledBackIsNotFound(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.as("ann")
		a.write(task("A"))
		equal(w, w.found("walrus"), "")
		w.store.FailCommit(1, storetest.FailBefore)
		a.refused(edits(m.Edit{ID: "A", Comment: "A walrus."}, m.Edit{Fields: m.Fields{Title: "Walrus"}}), m.Internal)
		equal(w, w.found("walrus"), "")
	})
}

// topics is a model that knows two subjects.
type topics struct{ embedded atomic.Int32 }

func (*topics) Load(context.Context, bool) error { return nil }
func (*topics) Name() string                     { return "topics" }

func (model *topics) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		model.embedded.Add(1)
		vector := make([]float32, 384)
		for i := range vector {
			if vector[i] = 0.051; i%2 == 0 && (strings.Contains(text, "signed out") || strings.Contains(text, "login")) {
				vector[i] = -0.051
			}
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func TestSearchByMeaningKeepsItsVectors(t *testing.T) {
	inWorld(t, func(w *world) {
		w.as("ann").write(m.Edit{Fields: m.Fields{Code: "A", Title: "Users get signed out"}}, task("B"))
		search := m.ListTasks{Target: shop, Query: "login expires"}
		equal(w, must(w.person(), search).KeywordOnly, "embeddings are off")

		model := &topics{}
		w.options.Model = model
		for _, embedded := range []int32{3, 4} { // the query once a run, the tasks once
			w.restart()
			equal(w, w.listed(search), "A")
			equal(w, w.listed(search), "A")
			equal(w, model.embedded.Load(), embedded)
		}
	})
}
