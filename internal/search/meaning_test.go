package search

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// scattered gives each text a vector unrelated to any other's.
func scattered(text string) Vector {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	random, v := rand.New(rand.NewPCG(hash.Sum64(), 0)), make(Vector, sketchBits)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return unit(v)
}

func unit(v Vector) Vector {
	var squares float64
	for _, x := range v {
		squares += float64(x * x)
	}
	for i := range v {
		v[i] /= float32(math.Sqrt(squares))
	}
	return v
}

// leaning gives a text a vector at about this cosine from a subject's.
func leaning(text, subject string, cosine float32) Vector {
	v, toward := scattered(text), scattered(subject)
	for i := range v {
		v[i] = cosine*toward[i] + float32(math.Sqrt(float64(1-cosine*cosine)))*v[i]
	}
	return unit(v)
}

func teach(l Learner, n int, embed func(string) Vector) {
	texts := l.NextTexts(n)
	var vectors []Vector
	for _, text := range texts {
		vectors = append(vectors, embed(text))
	}
	l.Learn(texts, vectors)
}

func teachAll(l Learner, embed func(string) Vector) {
	for l.Unembedded() > 0 {
		teach(l, 256, embed)
	}
}

func TestLearning(t *testing.T) {
	ix := indexOf(Document{Title: "one", Body: "body"}, Document{Title: "two"}, Document{Title: "two"}, Document{Title: "three"})
	check := func(unembedded int, next ...string) {
		t.Helper()
		if got := ix.NextTexts(9); ix.Unembedded() != unembedded || !slices.Equal(got, next) {
			t.Fatalf("%d to learn, %q; want %d, %q", ix.Unembedded(), got, unembedded, next)
		}
	}
	check(4, "three", "two", "one\nbody")
	texts := ix.NextTexts(2)
	ix.Put(3, Document{Title: "edited meanwhile"})
	ix.Learn(texts, []Vector{scattered("a"), scattered("b")})
	check(2, "edited meanwhile", "one\nbody")
	teachAll(ix, scattered)
	ix.Put(0, Document{Title: "one", Body: "body", Comments: []string{"a comment"}})
	check(0)
	ix.Put(1, Document{Title: "new"})
	check(1, "new")
	expect(t, ix, Query{Text: "nonesuch", Vector: scattered("b")}, 2)
	ix.Remove(1)
	check(0)
}

func TestFusion(t *testing.T) {
	ix := titled("Signed out early", "Session of the book club", "Session timeout", "Paint the shed", "Call renewSession")
	teachAll(ix, func(text string) Vector {
		return leaning(text, "login", map[string]float32{"Signed out early": 0.7, "Session timeout": 0.55}[text])
	})
	login := scattered("login")
	expect(t, ix, Query{Text: "session expires", Vector: login}, 0, 2)
	expect(t, ix, Query{Text: "session timeout", Vector: login}, 2, 0)
	expect(t, ix, Query{Text: "renewSession", Vector: login}, 4, 0, 2)
	expect(t, ix, Query{Text: "expires", Vector: login, Allow: func(id uint32) bool { return id != 0 }}, 2)
	expect(t, ix, Query{Text: "bananas", Vector: scattered("fruit")})
	expect(t, ix, Query{Text: "shed", Vector: Vector{1}}, 3)

	ix.Put(5, Document{Title: "Cookie expires"})
	expect(t, ix, Query{Text: "cookie jar", Vector: scattered("fruit")}, 5) // found before its vector is learned
}

func TestSketchesFindTheOneSimilarDocument(t *testing.T) {
	ix := generated(4 * shortlist)
	target := ix.entries[9].text()
	teachAll(ix, scattered)
	expect(t, ix, Query{Text: "nonesuch", Vector: leaning("query", target, 0.4)}, 9)
}

func TestRelatedNeedsOneRareWordAndAvoidsRepeats(t *testing.T) {
	titles := append(slices.Repeat([]string{"Update the common module"}, 40),
		"Stripe retries webhooks for three days", "Stripe retries webhooks for three days now", "Stripe keys live in the vault", "Ledger rounding")
	var got []uint32
	topic := Topic{Text: "Handle common Stripe webhooks " + strings.Repeat("somehow ", 50), Detail: "and post to the ledger"}
	for _, m := range titled(titles...).Related(topic, 10) {
		got = append(got, m.ID)
	}
	if want := []uint32{40, 42, 43, 41}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRelatedSeesPastCopies(t *testing.T) {
	const fact, boilerplate = "The secret rotates", "All tests pass"
	ix := titled(append([]string{fact}, slices.Repeat([]string{boilerplate}, 2*relatedShortlist)...)...)
	teachAll(ix, func(text string) Vector {
		return leaning(text, "topic", map[string]float32{fact: 0.3, boilerplate: 0.7}[text])
	})
	got := ix.Related(Topic{Text: "nonesuch", Vector: scattered("topic")}, 10)
	if len(got) != 2 || got[0].ID != 2*relatedShortlist || got[1].ID != 0 {
		t.Errorf("got %v, want the newest copy and then the fact", got)
	}
}
