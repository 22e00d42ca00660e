package search

import (
	"math"
	"slices"
	"strings"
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

// Ranks order matches before their scores do, which stay below one step.
const (
	rankStep       = 2
	completeRank   = 1 * rankStep // it has every word
	identifierRank = 2 * rankStep // for each identifier that it has exactly
	codeRank       = (2*maxGuessed + 2) * rankStep
)

const (
	// A match has this much of the query's weight; more, when some document has every word.
	leastCover, leastCoverBesideComplete = 0.499, 0.7

	rescored  = 64  // the best keyword matches, which meaning may reorder
	shortlist = 160 // the nearest sketches, whose vectors are compared

	// A document that lacks the words is found when it is this similar, and not far behind the most similar.
	leastSimilarity, similarityLag = 0.33, 0.15
	maxByMeaning                   = 10
	// A document that has only some of the words is dropped when it is less similar than this.
	unrelatedSimilarity = 0.25
	keywordWorth        = 0.3 // beside similarity
)

// Search ranks an exact code first, then exact identifiers, then documents with every word, then the rest.
func (ix *Index) Search(q Query) Result {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	from, limit := min(max(q.Offset, 0), ix.count), ix.count
	if q.Limit > 0 {
		limit = min(q.Limit, limit)
	}
	p := ix.parse(q.Text, maxClauses, maxGuessed)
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
	s.coded = slices.DeleteFunc(s.ix.named(text), func(id uint32) bool { return !s.allow(id) })
	s.cover = leastCover
	scores := s.board.scores
	if slices.ContainsFunc(s.board.touched, func(id uint32) bool { return scores[id].clauses == s.clauses && s.allow(id) }) {
		s.cover = leastCoverBesideComplete
	}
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

// named returns the documents whose code is the query, or a word of it that could only be a code.
func (ix *Index) named(text string) (ids []uint32) {
	text = foldCode(Clip(text, maxQueryBytes))
	if id, ok := ix.codes[text]; ok {
		return []uint32{id}
	}
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimFunc(word, func(r rune) bool { return !spaced(r) })
		id, ok := ix.codes[word]
		if ok && (word == text || hasDigit(word) && hasLetter(word)) && len(ids) < maxClauses && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// fuse reorders the best keyword matches by meaning, among the documents that only meaning finds.
// The same documents take part whatever the page, so pages never overlap.
func (s *searching) fuse(matches []Match, v Vector) []Match {
	head, tail := matches[:min(len(matches), rescored)], matches[min(len(matches), rescored):]
	fused := make([]Match, 0, len(matches)+maxByMeaning)
	for _, m := range head {
		sum := s.board.scores[m.ID].sum
		similarity, known := s.ix.vectors.similarity(m.ID, v)
		if !known {
			similarity = guessedSimilarity(sum)
		} else if similarity < unrelatedSimilarity && m.Score < completeRank {
			s.total--
			continue
		}
		fused = append(fused, Match{m.ID, m.Score - sum + similarity + keywordWorth*sum})
	}
	found := s.byMeaning(v)
	s.total += len(found)
	// The tail keeps its order, each rank of it after the fused documents of that rank.
	fused = append(fused, found...)
	for _, m := range tail {
		fused = append(fused, Match{m.ID, m.Score - 1})
	}
	sortMatches(fused)
	return fused
}

// guessedSimilarity stands in for a vector that is yet to be learned.
func guessedSimilarity(sum float32) float32 { return 0.2 + 0.5*sum }

// byMeaning returns the similar documents that are not keyword matches.
func (s *searching) byMeaning(v Vector) []Match {
	if len(s.coded) > 0 && s.clauses <= 2 {
		return nil // a code has no meaning
	}
	var closest float32
	near := s.ix.vectors.nearest(v, shortlist, s.allow)
	for i, m := range near {
		near[i].Score, _ = s.ix.vectors.similarity(m.ID, v)
		closest = max(closest, near[i].Score)
	}
	found := near[:0]
	for _, m := range near {
		score := s.board.scores[m.ID]
		if m.Score >= max(leastSimilarity, closest-similarityLag) && score.covered < s.cover && !slices.Contains(s.coded, m.ID) {
			found = append(found, Match{m.ID, m.Score + keywordWorth*score.sum})
		}
	}
	sortMatches(found)
	return found[:min(len(found), maxByMeaning)]
}
