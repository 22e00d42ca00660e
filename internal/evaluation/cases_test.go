package evaluation

import (
	"os"
	"slices"
	"strings"
	"testing"

	"taskhelix/internal/embed"
	"taskhelix/internal/search"
)

const tuning, heldOut = "tuning", "held-out"

// tuningOnly leaves the held-out cases unscored, and prints the misses.
var tuningOnly = os.Getenv("TASKHELIX_TEST_TUNING") == "1"

// A product is a folder of testdata: one project, and cases to find in it.
type product struct {
	name     string
	parts    []string
	wordings []string // the first columns of a case
	varied   bool     // it has other tasks and findings written out, before those from templates
}

var products = []product{
	{"shop", []string{tuning, heldOut}, []string{"distant", "close"}, false},
	{"editor", []string{tuning}, []string{"distant"}, true},
	{"fleet", []string{heldOut}, []string{"natural"}, true},
}

func eachProduct(t *testing.T, evaluate func(*testing.T, product)) {
	t.Parallel()
	for _, p := range products {
		t.Run(p.name, func(t *testing.T) {
			if tuningOnly && !slices.Contains(p.parts, tuning) {
				t.Skip("held out")
			}
			t.Parallel()
			evaluate(t, p)
		})
	}
}

// targets are what the cases of one kind should find, then the others that are written out.
func (p product) targets(t *testing.T, kind, others string) (targets [][]string) {
	for _, part := range p.parts {
		for _, row := range rows(t, p.name+"/"+kind+"-"+part) {
			targets = append(targets, row[len(p.wordings):])
		}
	}
	return append(targets, p.others(t, others)...)
}

func (p product) others(t *testing.T, name string) [][]string {
	if !p.varied {
		return nil
	}
	return rows(t, p.name+"/"+name)
}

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

// floors are the least percentages that pass, by "product part measure". They lie a little below
// today's figures, to catch a change for the worse. A measure that has none is only logged.
type floors map[string]int

// measure scores each wording of each part's cases, and then the unrelated texts.
func (p product) measure(t *testing.T, kind string, least floors, finds func(text string, target []string) bool, ignores func(text string) bool) {
	t.Helper()
	for _, part := range p.parts {
		if tuningOnly && part == heldOut {
			continue
		}
		for i, wording := range p.wordings {
			least.check(t, p.name+" "+part+" "+wording, rows(t, p.name+"/"+kind+"-"+part), func(row []string) bool {
				return finds(row[i], row[len(p.wordings):])
			})
		}
		least.check(t, p.name+" "+part+" unrelated", rows(t, "unrelated-"+part), func(row []string) bool { return ignores(row[0]) })
	}
}

func (f floors) check(t *testing.T, name string, cases [][]string, passes func(row []string) bool) {
	t.Helper()
	passed := 0
	for _, row := range cases {
		if passes(row) {
			passed++
		} else if tuningOnly {
			t.Logf("missed: %s: %q", name, row)
		}
	}
	t.Logf("%s: %d of %d (%.0f%%)", name, passed, len(cases), 100*float64(passed)/float64(len(cases)))
	if 100*passed < f[name]*len(cases) {
		t.Errorf("%s: under the floor of %d%%", name, f[name])
	}
}
