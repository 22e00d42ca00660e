package glob

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// An Index holds numbered owners' patterns, sorted by their heads. Two patterns overlap only if
// one's head starts the other's, so a check compares with those alone.
type Index struct{ entries []*entry }

type entry struct {
	head, pattern string
	owner         int
	forms         []form
}

func newEntry(owner int, pattern string) *entry {
	return &entry{head: head(clean(pattern)), pattern: pattern, owner: owner}
}

func (x *Index) find(e *entry) (int, bool) {
	return slices.BinarySearchFunc(x.entries, e, func(a, b *entry) int {
		return cmp.Or(strings.Compare(a.head, b.head), cmp.Compare(a.owner, b.owner), strings.Compare(a.pattern, b.pattern))
	})
}

// Add files an owner's patterns.
func (x *Index) Add(owner int, patterns []string) {
	for _, pattern := range patterns {
		e := newEntry(owner, pattern)
		if i, found := x.find(e); !found {
			e.forms, x.entries = formsOf(pattern), slices.Insert(x.entries, i, e)
		}
	}
}

// Remove undoes Add.
func (x *Index) Remove(owner int, patterns []string) {
	for _, pattern := range patterns {
		if i, found := x.find(newEntry(owner, pattern)); found {
			x.entries = slices.Delete(x.entries, i, i+1)
		}
	}
}

// Comparing every pattern with every other has no cheap way, so the work is rationed by the number of patterns.
const (
	stepsAtFirst    = 1 << 16
	stepsPerPattern = 1 << 12
)

// Overlapping returns an owner other than this one with a pattern that overlaps one of these, and that pattern; or 0.
// There is no pattern if the two owners' are too intricate to tell apart.
func (x *Index) Overlapping(owner int, patterns []string) (other int, theirs string) {
	if len(x.entries) == 0 {
		return 0, ""
	}
	c := comparison{steps: stepsAtFirst + stepsPerPattern*(len(patterns)+len(x.entries))}
	for _, pattern := range patterns {
		forms := formsOf(pattern)
		for _, e := range x.near(head(clean(pattern))) {
			if e.owner == owner || !c.overlap(forms, e.forms) {
				continue
			}
			if c.gaveUp() {
				return e.owner, ""
			}
			return e.owner, e.pattern
		}
	}
	return 0, ""
}

// near returns the entries whose heads start with this one, or start it.
func (x *Index) near(head string) []*entry {
	from := func(head string) int {
		return sort.Search(len(x.entries), func(i int) bool { return x.entries[i].head >= head })
	}
	i := from(head)
	longer := x.entries[i:]
	near := slices.Clip(longer[:sort.Search(len(longer), func(j int) bool { return !strings.HasPrefix(longer[j].head, head) })])
	for i--; i >= 0; i-- {
		if e := x.entries[i]; strings.HasPrefix(head, e.head) {
			near = append(near, e)
		} else { // skip to what the two heads share
			shared := 0
			for e.head[shared] == head[shared] {
				shared++
			}
			i = from(head[:shared] + "\x00")
		}
	}
	return near
}
