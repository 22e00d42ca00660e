package search

import (
	"hash/fnv"
	"math/bits"
	"slices"
)

// A Topic is a piece of work, described at any length.
type Topic struct {
	Text   string
	Detail string // says more, and counts for less
	Vector Vector // of Text; may be nil
}

const (
	// relatedDepth keeps Related's cost flat: a word in more documents than this says little.
	relatedDepth     = 1000
	relatedByWords   = 160 // the best keyword matches, which compete for a place
	relatedShortlist = 512
	detailWorth      = 0.4

	// Meaning counts only when some document is this close to the topic.
	leastClosest           = 0.25
	leastRelatedSimilarity = 0.1
	leastRelatedScore      = 0.05
	leastRelatedByWords    = 0.04 // about one word that a fifth of the documents have
	relatedKeywordWorth    = 0.3
	relatedCrowdingCost    = 0.5
	repetitionCost         = 0.9
)

// Related returns up to n documents that bear on a topic and differ from each other, best first.
// Unlike Search it asks for no share of the words: one rare word in common is enough.
func (ix *Index) Related(t Topic, n int) []Match {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	p := ix.parse(t.Text, 0)
	for _, c := range ix.parse(t.Detail, 0).clauses {
		c.weight *= detailWorth
		p.clauses = append(p.clauses, c)
	}
	p.clauses = distinct(p.clauses, 2*maxClauses)
	// Scores are measured against three words that one document alone has, so a long topic does not dilute them.
	p.weight = 3 * rarity(1, max(ix.count, 1))
	board := ix.score(p, relatedDepth)
	defer board.release()

	byWords := newBest(relatedByWords)
	for _, id := range board.touched {
		if m := (Match{id, board.scores[id].sum}); m.Score >= leastRelatedByWords && byWords.wants(m) {
			byWords.add(m)
		}
	}
	matches := byWords.sorted()
	if t.Vector != nil {
		candidates := ix.vectors.candidates(t.Vector, matches, relatedShortlist, ix.vectors.firstCopies())
		matches = matches[:0]
		related := closest(candidates) >= leastClosest
		for _, c := range candidates {
			sum := board.scores[c.id].sum
			score := c.score(sum, relatedKeywordWorth, relatedCrowdingCost) - leastRelatedScore
			if score > 0 && (sum >= leastRelatedByWords || related && c.similarity >= leastRelatedSimilarity) {
				matches = append(matches, Match{c.id, score})
			}
		}
	}
	return ix.varied(matches, n)
}

// varied picks the best match again and again, each time marking down those that are worded like it.
func (ix *Index) varied(matches []Match, n int) (picked []Match) {
	type contender struct {
		Match
		full    float32
		wording wording
	}
	left := make([]contender, len(matches))
	for i, m := range matches {
		left[i] = contender{m, m.Score, wordingOf(ix.entries[m.ID].words)}
	}
	for len(picked) < n && len(left) > 0 {
		top := 0
		for i := range left {
			if left[i].Score > left[top].Score {
				top = i
			}
		}
		winner := left[top]
		picked, left = append(picked, winner.Match), slices.Delete(left, top, top+1)
		for i := range left {
			c := &left[i]
			c.Score = min(c.Score, c.full*(1-repetitionCost*c.wording.overlap(&winner.wording)))
		}
	}
	return picked
}

// A wording is a document's stems, hashed to bits.
type wording [4]uint64

func wordingOf(words []*word) (w wording) {
	hash := fnv.New32a()
	for _, word := range words {
		hash.Reset()
		hash.Write([]byte(word.term.stem))
		bit := hash.Sum32() % 256
		w[bit/64] |= 1 << (bit % 64)
	}
	return w
}

// overlap is the share of their stems that two documents have in common.
func (w *wording) overlap(other *wording) float32 {
	both, either := 0, 0
	for i := range w {
		both += bits.OnesCount64(w[i] & other[i])
		either += bits.OnesCount64(w[i] | other[i])
	}
	return float32(both) / float32(max(either, 1))
}
