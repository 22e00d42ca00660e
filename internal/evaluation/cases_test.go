package evaluation

import (
	"os"
	"strings"
	"testing"

	"taskhelix/internal/embed"
	"taskhelix/internal/search"
)

const tuning, heldOut = "tuning", "held-out"

var parts = []string{tuning, heldOut}

// rows reads a file of testdata, whose columns are separated by " | ".
func rows(t *testing.T, name string) (rows [][]string) {
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			rows = append(rows, strings.Split(strings.TrimSpace(line), " | "))
		}
	}
	return rows
}

func about(template string, subject []string) string {
	return strings.ReplaceAll(template, "%", subject[0])
}

// An embedder is the real model. The nil one stands for keywords only.
type embedder struct {
	t     *testing.T
	model *embed.Model
	known map[string]search.Vector
}

func newEmbedder(t *testing.T) *embedder {
	if os.Getenv("TASKHELIX_TEST_MODEL") != "1" {
		t.Skip("set TASKHELIX_TEST_MODEL=1 to download and evaluate the real model")
	}
	model := embed.New("")
	t.Cleanup(model.Close)
	if err := model.Pull(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	return &embedder{t, model, map[string]search.Vector{}}
}

func (e *embedder) vector(text string) search.Vector {
	if e == nil {
		return nil
	}
	if e.known[text] == nil {
		vectors, err := e.model.Embed(e.t.Context(), []string{text})
		if err != nil {
			e.t.Fatal(err)
		}
		e.known[text] = vectors[0]
	}
	return e.known[text]
}

func (e *embedder) teach(learner search.Learner) {
	for e != nil && learner.Unembedded() > 0 {
		texts := learner.NextTexts(64)
		vectors := make([]search.Vector, len(texts))
		for i, text := range texts {
			vectors[i] = e.vector(text)
		}
		learner.Learn(texts, vectors)
	}
}

// measure logs how many cases of each part pass, and fails if either part's share is under the floor.
// Floors lie a little below today's figures, to catch a change for the worse.
func measure(t *testing.T, name, file string, floor float64, passes func(row []string) bool) {
	t.Helper()
	for _, part := range parts {
		cases, passed := rows(t, file+"-"+part), 0
		for _, row := range cases {
			if passes(row) {
				passed++
			} else if part == tuning && os.Getenv("TASKHELIX_TEST_MISSES") == "1" {
				t.Log("missed:", name, row)
			}
		}
		report(t, name+", "+part, passed, len(cases), floor)
	}
}

// wordings are the first two columns of a case.
var wordings = [2]string{"distant", "close"}

func report(t *testing.T, name string, passed, cases int, floor float64) {
	t.Helper()
	share := float64(passed) / float64(cases)
	t.Logf("%s: %d of %d (%.0f%%)", name, passed, cases, 100*share)
	if share < floor {
		t.Errorf("%s: under the floor of %.0f%%", name, 100*floor)
	}
}
