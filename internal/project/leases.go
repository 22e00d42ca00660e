package project

import (
	"container/heap"
	"slices"

	"taskhelix/internal/glob"
	m "taskhelix/messages"
)

// leases is a heap of the live claims, soonest to end first. Going stale is derived from the
// time and never stored, so it needs no timer and no commit.
type leases struct {
	live      []lease
	nodes     *[]*node
	processes map[string]int // claims, by the stdio server that took them
}

type lease struct {
	task int
	end  m.Time
}

func (l *leases) Len() int           { return len(l.live) }
func (l *leases) Less(i, j int) bool { return l.live[i].end < l.live[j].end }
func (l *leases) place(i int)        { (*l.nodes)[l.live[i].task].leaseSlot = int32(i) }

func (l *leases) Swap(i, j int) {
	l.live[i], l.live[j] = l.live[j], l.live[i]
	l.place(i)
	l.place(j)
}

func (l *leases) Push(x any) {
	l.live = append(l.live, x.(lease))
	l.place(len(l.live) - 1)
}

func (l *leases) Pop() any {
	l.live = l.live[:len(l.live)-1]
	return nil
}

// NextLeaseEnd is when the next live claim goes stale; 0 if there is none.
func (p *Project) NextLeaseEnd() m.Time {
	if len(p.leases.live) == 0 {
		return 0
	}
	return p.leases.live[0].end
}

func (p *Project) leaseChanged(n int, old, t *task) {
	if old.Claim == t.Claim && slices.Equal(old.Files, t.Files) {
		return
	}
	if old.Claim != nil {
		p.fileClaim(n, old.Claim, false)
		if p.node(n).stale {
			p.setStale(n, false)
		} else {
			p.endLease(n, old)
		}
	}
	if t.Claim != nil {
		p.fileClaim(n, t.Claim, true)
		if t.Claim.ExpiresAt <= p.now {
			p.setStale(n, true)
		} else {
			heap.Push(&p.leases, lease{n, t.Claim.ExpiresAt})
			p.reserve(n, t.Files, true)
		}
	}
}

func (p *Project) fileClaim(n int, c *claim, in bool) {
	p.facets.include(holderFacet, c.identity(), n, in)
	if c.Process == "" {
		return
	}
	if in {
		p.leases.processes[c.Process]++
	} else if p.leases.processes[c.Process]--; p.leases.processes[c.Process] == 0 {
		delete(p.leases.processes, c.Process)
	}
}

func (p *Project) endLease(n int, t *task) {
	heap.Remove(&p.leases, int(p.node(n).leaseSlot))
	if len(t.Files) > 0 {
		p.reserve(n, t.Files, false)
		p.openingsYet++
	}
}

func (p *Project) setStale(n int, stale bool) {
	p.node(n).stale = stale
	p.facets.include(staleFacet, "", n, stale)
}

func (p *Project) lapseLeases() {
	for len(p.leases.live) > 0 && p.leases.live[0].end <= p.now {
		n := p.leases.live[0].task
		p.endLease(n, p.task(n))
		p.setStale(n, true)
		p.refresh(n)
	}
}

// reserve files a live claim under the folders of its patterns, so that a check compares only with near ones.
func (p *Project) reserve(n int, files []string, in bool) {
	for _, file := range files {
		anchor := glob.Anchor(file)
		p.facets.include(reservedAtFacet, anchor, n, in)
		for folder := range glob.Above(anchor) {
			p.facets.include(reservedBelowFacet, folder, n, in)
		}
	}
}

// reserver returns a task other than n whose live claim reserves one of these files, and that pattern of its.
func (p *Project) reserver(n int, files []string) (holder int, pattern string) {
	clashes := func(kind facet, folder, file string) bool {
		for other := range each(p.facets.get(kind, folder)) {
			for _, reserved := range p.task(other).Files {
				if other != n && glob.Overlap(file, reserved) {
					holder, pattern = other, reserved
					return true
				}
			}
		}
		return false
	}
	for _, file := range files {
		anchor := glob.Anchor(file)
		if clashes(reservedAtFacet, anchor, file) || clashes(reservedBelowFacet, anchor, file) {
			return holder, pattern
		}
		for folder := range glob.Above(anchor) {
			if clashes(reservedAtFacet, folder, file) {
				return holder, pattern
			}
		}
	}
	return 0, ""
}

func (p *Project) checkFilesFree(n int, files []string) error {
	holder, pattern := p.reserver(n, files)
	if holder == 0 {
		return nil
	}
	return m.Conflict.Errorf("The files of %s overlap %s, which %s has reserved for %s. Work on another task until that claim ends.",
		p.label(n), quote(pattern), p.task(holder).Claim.holder(), p.label(holder))
}
