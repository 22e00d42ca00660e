package evaluation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"taskhelix/internal/search"
)

// backlog is 1,000 tasks: those that the paraphrases mean, and chores on the same subjects.
func backlog(t *testing.T) (tasks []search.Document) {
	for _, part := range parts {
		for _, row := range rows(t, "paraphrases-"+part) {
			tasks = append(tasks, search.Document{Title: row[2], Body: row[3]})
		}
	}
	subjects := rows(t, "subjects")
	for _, chore := range rows(t, "chores") {
		for _, subject := range subjects {
			tasks = append(tasks, search.Document{Title: about(chore[0], subject), Body: about(chore[1], subject)})
		}
	}
	tasks = tasks[:1000]
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	return tasks
}

func evaluateSearch(t *testing.T, e *embedder, floors [2]float64, choreFloor float64) {
	tasks, index := backlog(t), search.NewIndex()
	for id := range tasks {
		tasks[id].Code = fmt.Sprintf("T%02d", id+1)
		index.Put(uint32(id), tasks[id])
	}
	e.teach(index)
	top := func(text string) []uint32 {
		return index.Search(search.Query{Text: text, Vector: e.vector(text), Limit: 3}).IDs
	}
	finds := func(text, title string) bool {
		return slices.ContainsFunc(top(text), func(id uint32) bool { return tasks[id].Title == title })
	}
	for i, wording := range wordings {
		measure(t, wording+" paraphrases", "paraphrases", floors[i], func(row []string) bool { return finds(row[i], row[2]) })
	}
	measure(t, "unrelated queries", "unrelated", 0.9, func(row []string) bool { return len(top(row[0])) == 0 })
	// The paraphrased tasks are each one of a kind. A chore must be found too, among the dozens that are like it.
	subjects, found, asked := rows(t, "subjects"), 0, 0
	for i, chore := range rows(t, "chores") {
		for j := i % 13; j < 39; j += 13 {
			asked++
			if finds(about(chore[2], subjects[j]), about(chore[0], subjects[j])) {
				found++
			}
		}
	}
	report(t, "chores", found, asked, choreFloor)
	for id := 0; id < len(tasks); id += 25 {
		for _, text := range []string{tasks[id].Code, tasks[id].Title} {
			if found := top(text); len(found) == 0 || found[0] != uint32(id) {
				t.Errorf("%q finds %v, want %d first", text, found, id)
			}
		}
	}
}

func TestSearchByKeywords(t *testing.T) { evaluateSearch(t, nil, [2]float64{0, 0.5}, 0.35) }

func TestSearchWithTheModel(t *testing.T) {
	t.Parallel()
	evaluateSearch(t, newEmbedder(t), [2]float64{0.65, 0.85}, 0.7)
}
