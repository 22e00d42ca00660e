package search

// A Topic is a piece of work, described at any length.
type Topic struct {
	Text   string
	Detail string // says more, and counts for less
	Vector Vector // of Text; may be nil
}

const (
	// relatedDepth keeps Related's cost flat: a word in more documents than this says little.
	relatedDepth = 1000
	detailWorth  = 0.4

	leastRelatedSimilarity = 0.2
	relatedKeywordWorth    = 0.5
)

// Related returns up to n documents that bear on a topic, best first. Unlike Search it asks for no share
// of the words: one rare word in common is enough.
func (ix *Index) Related(t Topic, n int) []Match {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	p := ix.parse(t.Text, maxClauses, 0)
	for _, c := range ix.parse(t.Detail, maxClauses, 0).clauses {
		c.weight *= detailWorth
		p.clauses = append(p.clauses, c)
	}
	p.clauses = distinct(p.clauses, 2*maxClauses)
	// Scores are measured in words that only one document has, so a long topic does not dilute them.
	p.weight = 3 * rarity(1, max(ix.count, 1))
	board := ix.score(p, relatedDepth)
	defer board.release()

	byWords := newBest(n)
	for _, id := range board.touched {
		if m := (Match{id, board.scores[id].sum}); byWords.wants(m) {
			byWords.add(m)
		}
	}
	if t.Vector == nil {
		return byWords.sorted()
	}
	fused, seen := newBest(n), map[uint32]bool{}
	for _, m := range append(ix.vectors.nearest(t.Vector, shortlist, orAll(nil)), byWords.sorted()...) {
		if seen[m.ID] {
			continue
		}
		seen[m.ID] = true
		sum := board.scores[m.ID].sum
		similarity, known := ix.vectors.similarity(m.ID, t.Vector)
		if !known {
			similarity = guessedSimilarity(sum)
		}
		if score := similarity + relatedKeywordWorth*sum - leastRelatedSimilarity; score > 0 {
			fused.add(Match{m.ID, score})
		}
	}
	return fused.sorted()
}
