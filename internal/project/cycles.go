package project

import (
	"slices"
	"strings"

	m "taskhelix/messages"
)

// A step is the start or the end of a task. Dependencies and parents are one graph over steps:
// a task starts after its parent may and its dependencies end, and ends after it starts and its children end.
type step int

func startOf(n int) step   { return step(2 * n) }
func endOf(n int) step     { return step(2*n + 1) }
func (s step) task() int   { return int(s / 2) }
func (s step) isEnd() bool { return s%2 == 1 }

// An edges function returns a step's ith neighbour. The steps of task 0, the missing parent, have none.
type edges func(s step, i int) (next step, ok bool)

// before gives the steps that s waits for.
func (p *Project) before(s step, i int) (step, bool) {
	n := s.task()
	if s.isEnd() {
		return neighbour(n, i, startOf(n), p.node(n).children, endOf)
	}
	return neighbour(n, i, startOf(p.task(n).Parent), p.task(n).DependsOn, endOf)
}

// after gives the steps that wait for s.
func (p *Project) after(s step, i int) (step, bool) {
	n := s.task()
	if s.isEnd() {
		return neighbour(n, i, endOf(p.task(n).Parent), p.node(n).dependents, startOf)
	}
	return neighbour(n, i, endOf(n), p.node(n).children, startOf)
}

func neighbour(n, i int, first step, others []int, stepOf func(int) step) (step, bool) {
	switch {
	case n == 0 || i > len(others):
		return 0, false
	case i == 0:
		return first, true
	}
	return stepOf(others[i-1]), true
}

// checkLinks refuses a cycle or too deep a nesting among tasks whose links have just changed, and keeps the order possible.
// It also returns one of those tasks that is at fault.
func (p *Project) checkLinks(relinked []int) (culprit int, err error) {
	if len(relinked) == 0 {
		return 0, nil
	}
	relinked = distinct(relinked, itself)
	if cycle := p.findCycle(relinked); cycle != nil {
		members := set(slices.Sorted(slices.Values(cycle)))
		culprit = relinked[max(0, slices.IndexFunc(relinked, members.has))]
		return culprit, m.Invalid.Errorf("These tasks would wait for each other for ever, in a cycle: %s. Remove one of the dependencies; a parent already waits for its subtasks.", p.path(cycle))
	}
	for _, n := range relinked {
		if p.tooDeep(n) {
			return n, m.TooLarge.Errorf("%s would nest subtasks more than %d deep. Give it a parent nearer the top.", p.label(n), m.MaxDepth)
		}
	}
	p.hasten(relinked)
	return 0, nil
}

func (p *Project) tooDeep(n int) bool {
	above := 0
	for parent := p.task(n).Parent; parent != 0 && above <= m.MaxDepth; parent = p.task(parent).Parent {
		above++
	}
	return above > 0 && p.deeperThan(n, m.MaxDepth-above)
}

func (p *Project) deeperThan(n, levels int) bool {
	return levels < 0 || slices.ContainsFunc(p.node(n).children, func(child int) bool { return p.deeperThan(child, levels-1) })
}

// findCycle looks both ways with a growing allowance, so linking to either end of a long chain costs little.
func (p *Project) findCycle(from []int) []int {
	floor := 0
	before := func(s step, i int) (step, bool) {
		if s.task() < floor {
			return 0, false
		}
		return p.before(s, i)
	}
	for allowance := 64 + 32*len(from); ; allowance *= 4 {
		if cycle, finished := walk(from, before, allowance); finished {
			return cycle
		}
		if cycle, finished := walk(from, p.after, allowance); finished {
			slices.Reverse(cycle)
			return cycle
		}
		if floor == 0 {
			floor = p.floorOf(slices.Min(from))
		}
	}
}

// floorOf returns a task number below which no link leads back up to n. Tasks mostly wait
// for earlier ones, so this spares a link in the middle of a long chain the search of either half.
func (p *Project) floorOf(n int) int {
	for earlier, reach := range slices.Backward(p.reach[:n]) {
		if int(reach) >= n {
			n = earlier
		}
	}
	return n
}

// walk searches depth first, and returns the tasks of the first cycle that it meets.
func walk(from []int, next edges, allowance int) (cycle []int, finished bool) {
	type visit struct {
		step
		edge int
	}
	onPath := map[step]bool{} // false once all beyond the step is searched
	var path []visit
	enter := func(s step) {
		if _, seen := onPath[s]; !seen {
			onPath[s], path = true, append(path, visit{step: s})
		}
	}
	for i := range 2 * len(from) {
		for enter(startOf(from[i/2]) + step(i%2)); len(path) > 0; allowance-- {
			if allowance == 0 {
				return nil, false
			}
			top := &path[len(path)-1]
			s, ok := next(top.step, top.edge)
			top.edge++
			switch {
			case !ok:
				onPath[top.step], path = false, path[:len(path)-1]
			case onPath[s]:
				for _, v := range path[slices.IndexFunc(path, func(v visit) bool { return v.step == s }):] {
					cycle = append(cycle, v.task())
				}
				cycle = slices.Compact(cycle)
				if len(cycle) == 1 || cycle[len(cycle)-1] != cycle[0] {
					cycle = append(cycle, cycle[0])
				}
				return cycle, true
			default:
				enter(s)
			}
		}
	}
	return nil, true
}

func (p *Project) path(tasks []int) string {
	const shown = 20
	var labels []string
	for i, n := range tasks {
		if i < shown || i == len(tasks)-1 {
			labels = append(labels, p.label(n))
		} else if i == shown {
			labels = append(labels, "…")
		}
	}
	return strings.Join(labels, " -> ")
}
