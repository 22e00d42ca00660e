package evaluation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"taskhelix/internal/search"
)

// backlog is 1,000 tasks: those that are written out, and chores on the same subjects.
func (p product) backlog(t *testing.T) (tasks []search.Document) {
	for _, row := range p.targets(t, "paraphrases", "tasks") {
		tasks = append(tasks, search.Document{Title: row[0], Body: row[1]})
	}
	subjects := rows(t, p.name+"/subjects")
	for _, chore := range rows(t, "chores") {
		for _, subject := range subjects {
			tasks = append(tasks, search.Document{Title: about(chore[0], subject), Body: about(chore[1], subject)})
		}
	}
	tasks = tasks[:1000]
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	return tasks
}

// chores are paraphrases and titles of tasks that must be found among the dozens that are like them.
func (p product) chores(t *testing.T) (cases [][]string) {
	subjects := rows(t, p.name+"/subjects")
	for i, chore := range rows(t, "chores") {
		for j := i % 13; j < 39; j += 13 {
			cases = append(cases, []string{about(chore[2], subjects[j]), about(chore[0], subjects[j])})
		}
	}
	return cases
}

func evaluateSearch(t *testing.T, p product, e *embedder, least floors) {
	tasks, index := p.backlog(t), search.NewIndex()
	for id := range tasks {
		tasks[id].Code = fmt.Sprintf("T%02d", id+1)
		index.Put(uint32(id), tasks[id])
	}
	e.teach(index)
	top := func(text string) []uint32 {
		return index.Search(search.Query{Text: text, Vector: e.vector(text), Limit: 3}).IDs
	}
	finds := func(text string, target []string) bool {
		return slices.ContainsFunc(top(text), func(id uint32) bool { return tasks[id].Title == target[0] })
	}
	p.measure(t, "paraphrases", least, finds, func(text string) bool { return len(top(text)) == 0 })
	if slices.Contains(p.parts, tuning) {
		least.check(t, p.name+" tuning chores", p.chores(t), func(row []string) bool { return finds(row[0], row[1:]) })
	}
	for id := 0; id < len(tasks); id += 25 {
		for _, text := range []string{tasks[id].Code, tasks[id].Title} {
			if found := top(text); len(found) == 0 || found[0] != uint32(id) {
				t.Errorf("%q finds %v, want %d first", text, found, id)
			}
		}
	}
}

func TestSearchByKeywords(t *testing.T) {
	least := floors{
		"editor tuning chores": 38, "editor tuning distant": 2, "editor tuning unrelated": 90,
		"fleet held-out natural": 13, "fleet held-out unrelated": 80,
		"shop held-out close": 63, "shop held-out distant": 1, "shop held-out unrelated": 95,
		"shop tuning chores": 41, "shop tuning close": 56, "shop tuning distant": 2, "shop tuning unrelated": 95,
	}
	eachProduct(t, func(t *testing.T, p product) { evaluateSearch(t, p, nil, least) })
}

func TestSearchWithTheModel(t *testing.T) {
	least := floors{
		"editor tuning chores": 75, "editor tuning distant": 40, "editor tuning unrelated": 80,
		"fleet held-out natural": 58, "fleet held-out unrelated": 85,
		"shop held-out close": 93, "shop held-out distant": 68, "shop held-out unrelated": 95,
		"shop tuning chores": 75, "shop tuning close": 96, "shop tuning distant": 74, "shop tuning unrelated": 95,
	}
	eachProduct(t, func(t *testing.T, p product) { evaluateSearch(t, p, newEmbedder(t), least) })
}
