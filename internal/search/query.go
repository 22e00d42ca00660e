package search

import (
	"math"
	"slices"
	"strings"

	"taskhelix/internal/clip"
)

// A Query asks for one page of documents.
type Query struct {
	Text          string
	Vector        Vector               // of Text; nil searches by keywords alone
	Allow         func(id uint32) bool // nil allows all; it must not call the index
	Offset, Limit int                  // a Limit of 0 is no limit
}

// A Result is one page, best first, and the number on all pages.
type Result struct {
	IDs   []uint32
	Total int
}

// Ranks order matches before their scores do, which stay well within half a step.
const (
	rankStep       = 8
	completeRank   = 1 * rankStep // it has every word
	identifierRank = 2 * rankStep // for each identifier that it has exactly
	codeRank       = (2*maxGuessed + 2) * rankStep
)

const (
	// A match has this much of the query's weight, and this share of what the fullest match has.
	leastCover           = 0.35
	leastCoverBesideBest = 0.7

	rescored  = 64  // the best keyword matches, which meaning may reorder
	shortlist = 256 // the nearest sketches, whose vectors are compared

	// Meaning finds documents only when one is related, and then those not far behind it.
	relatedSimilarity = 0.29
	similarityLag     = 0.25
	maxByMeaning      = 10
	// Below this, a document needs every word.
	unrelatedSimilarity = 0.2

	// Beside similarity:
	keywordWorth = 0.3
	crowdingCost = 0.3
)

// Search ranks an exact code first, then exact identifiers, then documents with every word, then the rest.
func (ix *Index) Search(q Query) Result {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	from, limit := min(max(q.Offset, 0), ix.count), ix.count
	if q.Limit > 0 {
		limit = min(q.Limit, limit)
	}
	p := ix.parse(q.Text, maxGuessed)
	s := searching{ix: ix, allow: orAll(q.Allow), clauses: uint8(len(p.clauses)), board: ix.score(p, math.MaxInt)}
	defer s.board.release()

	var matches []Match
	if q.Vector == nil {
		matches = s.byKeywords(q.Text, from+limit)
	} else {
		// Fusing may drop each of the rescored, and the page must still be full.
		matches = s.fuse(s.byKeywords(q.Text, from+limit+rescored), q.Vector)
	}
	result := Result{Total: s.total}
	for _, m := range matches[min(from, len(matches)):min(from+limit, len(matches))] {
		result.IDs = append(result.IDs, m.ID)
	}
	return result
}

func orAll(allow func(uint32) bool) func(uint32) bool {
	if allow == nil {
		return func(uint32) bool { return true }
	}
	return allow
}

// searching is the state of one Search.
type searching struct {
	ix      *Index
	allow   func(uint32) bool
	board   *scoreboard
	clauses uint8
	coded   []uint32 // the documents whose codes the query names
	cover   float32  // the least that a match has
	total   int
}

// byKeywords counts the keyword matches, and returns the n best.
func (s *searching) byKeywords(text string, n int) []Match {
	s.findCodes(text)
	scores := s.board.scores
	var widest float32
	for _, id := range s.board.touched {
		if covered := scores[id].covered; covered > widest && s.allow(id) {
			if widest = covered; scores[id].clauses == s.clauses {
				break
			}
		}
	}
	s.cover = max(leastCover, widest*leastCoverBesideBest)
	best := newBest(n)
	for _, id := range s.coded {
		best.add(Match{id, codeRank + scores[id].sum})
	}
	s.total = len(s.coded)
	for _, id := range s.board.touched {
		if score := &scores[id]; score.covered >= s.cover && s.allow(id) && !slices.Contains(s.coded, id) {
			s.total++
			if m := (Match{id, s.rank(score) + score.sum}); best.wants(m) {
				best.add(m)
			}
		}
	}
	return best.sorted()
}

func (s *searching) rank(score *score) float32 {
	rank := identifierRank * float32(score.identifiers)
	if score.clauses == s.clauses {
		rank += completeRank
	}
	return rank
}

// findCodes notes the documents whose code is the query, or a word of it that could only be a code.
func (s *searching) findCodes(text string) {
	text = strings.TrimSpace(clip.Bytes(text, maxQueryBytes))
	if s.findCode(text); len(s.coded) > 0 {
		return
	}
	for word := range strings.FieldsSeq(text) {
		if word = strings.TrimFunc(word, func(r rune) bool { return !spaced(r) }); word != text && hasDigit(word) && hasLetter(word) {
			s.findCode(word)
		}
	}
}

// findCode looks among the documents that have the code as a word, of which its owners are some.
func (s *searching) findCode(code string) {
	w := s.ix.vocabulary.codeWord(code)
	if w == nil || w.codes == 0 {
		return
	}
	for _, p := range slices.Backward(w.term.postings) {
		id := p.id()
		if strings.EqualFold(s.ix.entries[id].code, code) && len(s.coded) < maxClauses && s.allow(id) && !slices.Contains(s.coded, id) {
			s.coded = append(s.coded, id)
		}
	}
}

// fuse reorders the best keyword matches by meaning, among the documents that only meaning finds.
// The same documents take part whatever the page, so pages never overlap.
func (s *searching) fuse(matches []Match, v Vector) []Match {
	head, tail := matches[:min(len(matches), rescored)], matches[min(len(matches), rescored):]
	candidates := s.ix.vectors.candidates(v, head, shortlist, s.allow)
	fused := s.byMeaning(candidates[len(head):], closest(candidates))
	s.total += len(fused)
	for i, m := range head {
		c, sum := candidates[i], s.board.scores[m.ID].sum
		if c.learned && c.similarity < unrelatedSimilarity && m.Score < completeRank {
			s.total--
			continue
		}
		fused = append(fused, Match{m.ID, m.Score - sum + c.score(s.board.scores[m.ID].support(), keywordWorth, crowdingCost)})
	}
	// The tail keeps its order, each rank of it after the fused documents of that rank.
	for _, m := range tail {
		fused = append(fused, Match{m.ID, m.Score - rankStep/2})
	}
	sortMatches(fused)
	return fused
}

// byMeaning returns the best of the similar documents that are not keyword matches.
func (s *searching) byMeaning(candidates []candidate, top float32) []Match {
	if len(s.coded) > 0 && s.clauses <= 2 {
		return nil // a code has no meaning
	}
	if top < relatedSimilarity {
		return nil
	}
	var found []Match
	for _, c := range candidates {
		score := s.board.scores[c.id]
		if c.similarity >= max(unrelatedSimilarity, top-similarityLag) && score.covered < s.cover && !slices.Contains(s.coded, c.id) {
			found = append(found, Match{c.id, c.score(score.support(), keywordWorth, crowdingCost)})
		}
	}
	sortMatches(found)
	return found[:min(len(found), maxByMeaning)]
}
