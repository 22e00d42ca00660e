package search

import (
	"cmp"
	"math"
	"slices"
)

// A Match is a document and how well it fits a query.
type Match struct {
	ID    uint32
	Score float32
}

// sortMatches puts the best first and, among equals, the newest.
func sortMatches(matches []Match) {
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.ID, a.ID))
	})
}

// best keeps the n best of the matches that it is given. It sorts only when it holds twice that many.
type best struct {
	n       int
	matches []Match
	bar     Match // the worst that the last sort kept
}

func newBest(n int) best { return best{n: max(n, 1), bar: Match{Score: -math.MaxFloat32}} }

func (b *best) wants(m Match) bool {
	return m.Score > b.bar.Score || m.Score == b.bar.Score && m.ID > b.bar.ID
}

func (b *best) add(m Match) {
	if b.matches = append(b.matches, m); len(b.matches) >= 2*b.n {
		b.bar = b.sorted()[b.n-1]
	}
}

func (b *best) sorted() []Match {
	sortMatches(b.matches)
	b.matches = b.matches[:min(len(b.matches), b.n)]
	return b.matches
}
