package project

import (
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// A facet is a way to group tasks. Filters intersect facets, so a list costs little however many tasks there are.
type facet uint8

const (
	statusFacet facet = iota
	priorityFacet
	readyFacet // by priority
	phaseFacet
	tagFacet
	agentFacet
	roleFacet     // by the role that the task was written for; "" has all that have one
	assigneeFacet // "" has all that have one
	issueFacet
	holderFacet // by identity
	staleFacet
	strandedFacet
	archivedFacet
	childFacet // by the parent's number
	facetCount
)

// facets holds, for each facet and value, the numbers of the tasks that have it.
type facets [facetCount]map[string]*roaring.Bitmap

var noTasks = roaring.New()

// get returns a bitmap that the caller must not change.
func (f *facets) get(kind facet, value string) *roaring.Bitmap {
	if members := f[kind][value]; members != nil {
		return members
	}
	return noTasks
}

func (f *facets) include(kind facet, value string, n int, in bool) {
	members := f[kind][value]
	switch {
	case in && members == nil:
		if f[kind] == nil {
			f[kind] = map[string]*roaring.Bitmap{}
		}
		f[kind][value] = roaring.BitmapOf(uint32(n))
	case in:
		members.AddInt(n)
	case members != nil:
		members.Remove(uint32(n))
		if members.IsEmpty() && kind > readyFacet { // the first few have a fixed range of values
			delete(f[kind], value)
		}
	}
}

// move refiles a task under a text, in any case. No text is filed nowhere.
func (f *facets) move(kind facet, n int, from, to string) {
	if from == to {
		return
	}
	if from != "" {
		f.include(kind, fold(from), n, false)
	}
	if to != "" {
		f.include(kind, fold(to), n, true)
	}
}

func (f *facets) moveAll(kind facet, n int, from, to []string) {
	if slices.Equal(from, to) {
		return
	}
	for _, value := range from {
		f.move(kind, n, value, "")
	}
	for _, value := range to {
		f.move(kind, n, "", value)
	}
}

// rank is the facet value of a priority; 0 has none.
func rank(priority int) string {
	return [...]string{"", "1", "2", "3", "4", "5"}[priority]
}

func each(tasks *roaring.Bitmap) iter.Seq[int] {
	return func(yield func(int) bool) {
		tasks.Iterate(func(n uint32) bool { return yield(int(n)) })
	}
}

func count(tasks *roaring.Bitmap) int { return int(tasks.GetCardinality()) }

// slice appends to numbers the members at positions [from, to).
func slice(numbers []int, tasks *roaring.Bitmap, from, to int) []int {
	from, to = max(from, 0), min(to, count(tasks))
	if from >= to {
		return numbers
	}
	first, _ := tasks.Select(uint32(from))
	members := tasks.Iterator()
	members.AdvanceIfNeeded(first)
	for range to - from {
		numbers = append(numbers, int(members.Next()))
	}
	return numbers
}
