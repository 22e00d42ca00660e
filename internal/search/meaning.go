package search

import (
	"math"
	"slices"
)

// A document's crowding is its mean similarity to this many neighbours.
const neighbours = 3

// A candidate is a document weighed by meaning.
type candidate struct {
	id         uint32
	similarity float32 // to the query
	crowding   float32 // boilerplate is like many documents, and somewhat like every query
	learned    bool    // it has a vector; if not, the rest is zero
}

// candidates weighs the keyword matches, in their order, and then the others on a shortlist of the nearest to v.
func (vs *vectors) candidates(v Vector, matches []Match, shortlist int, allow func(uint32) bool) []candidate {
	all, listed := make([]candidate, 0, len(matches)+shortlist), make(map[uint32]bool, len(matches))
	add := func(id uint32) {
		similarity, learned := vs.similarity(id, v)
		all = append(all, candidate{id: id, similarity: similarity, learned: learned})
	}
	for _, m := range matches {
		listed[m.ID] = true
		add(m.ID)
	}
	for _, m := range vs.nearest(v, shortlist, allow) {
		if !listed[m.ID] {
			add(m.ID)
		}
	}
	vs.measureCrowding(all)
	return all
}

func closest(all []candidate) (similarity float32) {
	for _, c := range all {
		similarity = max(similarity, c.similarity)
	}
	return similarity
}

// measureCrowding compares the candidates' sketches with each other. Copies of one text count as one.
func (vs *vectors) measureCrowding(all []candidate) {
	places := make(map[sketch]int, len(all))
	sketches := make([]sketch, 0, len(all))
	for _, c := range all {
		if c.learned {
			if s := vs.sketches[c.id]; places[s] == 0 {
				sketches = append(sketches, s)
				places[s] = len(sketches)
			}
		}
	}
	const unrelated = sketchBits / 2
	nearest := slices.Repeat([][neighbours]int{{unrelated, unrelated, unrelated}}, len(sketches))
	for i := range sketches {
		for j := range i {
			d := sketches[i].distance(&sketches[j])
			if d < nearest[i][neighbours-1] {
				insert(&nearest[i], d)
			}
			if d < nearest[j][neighbours-1] {
				insert(&nearest[j], d)
			}
		}
	}
	for i, c := range all {
		if c.learned {
			sum := 0
			for _, d := range nearest[places[vs.sketches[c.id]]-1] {
				sum += d
			}
			all[i].crowding = float32(math.Cos(math.Pi * float64(sum) / (neighbours * sketchBits)))
		}
	}
}

func insert(sorted *[neighbours]int, d int) {
	for i, other := range sorted {
		sorted[i], d = min(d, other), max(d, other)
	}
}

// score fuses meaning with a keyword score. A vector that is yet to be learned is guessed from the keywords.
func (c candidate) score(keywords, keywordWorth, crowdingCost float32) float32 {
	const usualCrowding = 0.5
	if !c.learned {
		return 0.2 + (0.5+keywordWorth)*keywords
	}
	return c.similarity + keywordWorth*keywords - crowdingCost*(c.crowding-usualCrowding)
}
