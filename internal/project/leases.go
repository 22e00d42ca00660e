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
	reserved  glob.Index     // the files of the live claims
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
			p.leases.reserved.Add(n, t.Files)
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
		p.leases.reserved.Remove(n, t.Files)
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

func (p *Project) checkFilesFree(n int, files []string) error {
	holder, pattern := p.leases.reserved.Overlapping(n, files)
	switch {
	case holder == 0:
		return nil
	case pattern == "":
		return m.Conflict.Errorf("The files of %s are too many or too intricate to tell apart from those that %s has reserved for %s. Give fewer or plainer patterns, or wait until that claim ends.",
			p.label(n), p.task(holder).Claim.holder(), p.label(holder))
	}
	return m.Conflict.Errorf("The files of %s overlap %s, which %s has reserved for %s. Work on another task until that claim ends.",
		p.label(n), quote(pattern), p.task(holder).Claim.holder(), p.label(holder))
}
