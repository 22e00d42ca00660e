package search

import (
	"slices"
	"sync"
)

// A score is one document's standing against a query's words.
type score struct {
	sum         float32 // BM25, as a fraction of the most that the query can score
	covered     float32 // the fraction of the query's weight that it has
	latest      float32 // what the clause being read has added to sum
	clause      uint8   // that clause, counted from 1
	clauses     uint8   // how many it has
	identifiers uint8   // how many it has exactly
}

// support is what the words add to meaning: a few of them in common are mostly chance.
func (s score) support() float32 { return s.sum * s.covered * s.covered }

// A scoreboard has a score for every id. Only the touched ones are not zero.
type scoreboard struct {
	scores  []score
	touched []uint32
}

var scoreboards = sync.Pool{New: func() any { return new(scoreboard) }}

// score reads the newest postings of each term, up to depth of them. The caller releases the board.
func (ix *Index) score(p parsed, depth int) *scoreboard {
	b := scoreboards.Get().(*scoreboard)
	b.scores = grown(b.scores, len(ix.entries))
	b.touched = slices.Grow(b.touched, len(ix.entries)+1)
	newest := func(t *term) []posting { return t.postings[max(len(t.postings)-depth, 0):] }
	for i, c := range p.clauses {
		for _, o := range c.options {
			b.add(newest(o.term), uint8(i+1), c.weight/p.weight, o.worth)
		}
	}
	for _, t := range p.identifiers {
		for _, posting := range newest(t) {
			if s := &b.scores[posting.id()]; s.clauses > 0 {
				s.identifiers++
			}
		}
	}
	return b
}

// add credits each document with its best option for the clause. Going from the newest lets ties lose at once.
func (b *scoreboard) add(postings []posting, clause uint8, weight, worth float32) {
	scores, touched, n := b.scores, b.touched[:cap(b.touched)], len(b.touched)
	for _, p := range slices.Backward(postings) {
		s, gain := &scores[p.id()], weight*worth*p.impact()
		if s.clause != clause {
			touched[n] = p.id()
			n += oneIf(s.clauses == 0)
			s.sum += gain
			s.covered += weight
			s.latest, s.clause = gain, clause
			s.clauses++
		} else if gain > s.latest {
			s.sum += gain - s.latest
			s.latest = gain
		}
	}
	b.touched = touched[:n]
}

// oneIf compiles without a branch, which the processor would often guess wrong.
func oneIf(condition bool) (n int) {
	if condition {
		n = 1
	}
	return n
}

func (b *scoreboard) release() {
	for _, id := range b.touched {
		b.scores[id] = score{}
	}
	b.touched = b.touched[:0]
	scoreboards.Put(b)
}
