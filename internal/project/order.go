package project

import (
	"cmp"
	"slices"
)

// restage moves the frontier of the plan's order: the lowest stage that still has work.
func (p *Project) restage(n int, old, t *task) {
	from, to := old.openStage(), t.openStage()
	if from == to {
		return
	}
	p.setStage(from, n, false)
	p.setStage(to, n, true)
	was := p.frontier
	if p.frontier = 0; !p.openStages.IsEmpty() {
		p.frontier = int(p.openStages.Minimum())
	}
	if p.frontier != was {
		// The stages between the two have no work, so only the later one opens or closes.
		for _, member := range p.unsettled[max(was, p.frontier)] {
			p.refresh(member)
		}
	}
}

func (t *task) openStage() int {
	if t.unsettled() {
		return t.Stage
	}
	return 0
}

func (p *Project) setStage(stage, n int, in bool) {
	if stage == 0 {
		return
	}
	if p.unsettled.include(stage, n, in); p.unsettled[stage] == nil {
		p.openStages.Remove(uint32(stage))
	} else {
		p.openStages.AddInt(stage)
	}
}

// hasten gives whatever a staged task waits for a stage no later than its own.
// Otherwise a dependency on a later task would close the order for ever.
func (p *Project) hasten(relinked []int) {
	var seeds []int
	for _, n := range relinked {
		seeds = p.descendants(append(seeds, n, p.task(n).Parent), n)
	}
	seeds = slices.DeleteFunc(seeds, func(n int) bool { return p.task(n).Stage == 0 })
	// Earliest first, so that no task is moved twice.
	slices.SortFunc(seeds, func(a, b int) int { return cmp.Or(cmp.Compare(p.task(a).Stage, p.task(b).Stage), cmp.Compare(a, b)) })

	visited := map[step]bool{}
	for _, seed := range seeds {
		if visited[endOf(seed)] {
			continue
		}
		visited[endOf(seed)] = true
		stage := p.task(seed).Stage
		for pending := []step{endOf(seed)}; len(pending) > 0; {
			s := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			for i := 0; ; i++ {
				next, ok := p.before(s, i)
				if !ok {
					break
				}
				if !visited[next] && (!next.isEnd() || p.bringForward(next.task(), stage)) {
					visited[next], pending = true, append(pending, next)
				}
			}
		}
	}
}

func (p *Project) bringForward(n, stage int) (moved bool) {
	if current := p.task(n).Stage; current != 0 && current <= stage {
		return false
	}
	t := p.draft(n)
	t.Stage = stage
	put(p, &p.tasks, n, t)
	return true
}
