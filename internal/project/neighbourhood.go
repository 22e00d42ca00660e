package project

import (
	"cmp"
	"maps"
	"slices"

	m "taskhelix/messages"
)

const (
	defaultGraphSize = 60
	maxGraphSize     = 300
)

func (p *Project) neighbourhood(r m.GetGraph) (*m.Graph, error) {
	focus, err := p.findOptionalTask(r.Focus)
	if err != nil {
		return nil, err
	}
	limit := min(cmp.Or(max(r.Limit, 0), defaultGraphSize), maxGraphSize)
	shown := map[int]bool{}
	var queue []int
	show := func(tasks ...int) {
		for _, n := range firstOf(tasks, 2*limit) {
			if n != 0 && !shown[n] && len(shown) < limit {
				shown[n], queue = true, append(queue, n)
			}
		}
	}
	switch {
	case focus != 0:
		show(focus)
	case p.tasks.len() <= limit:
		for n := range p.tasks.len() {
			show(n + 1)
		}
	default:
		for _, status := range []m.Status{m.InProgress, m.Failed, m.Blocked} {
			show(slice(nil, p.withStatus(status), 0, limit/6)...)
		}
		if show(p.bestReady(limit / 3)...); len(shown) == 0 {
			show(p.tasks.len())
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, neighbours := range p.neighbours(queue[i]) {
			show(neighbours...)
		}
	}

	graph := &m.Graph{Focus: p.taskID(focus), Total: p.tasks.len()}
	for _, n := range slices.Sorted(maps.Keys(shown)) {
		graph.Nodes = append(graph.Nodes, p.graphNode(n, shown))
	}
	return graph, nil
}

func (p *Project) neighbours(n int) [4][]int {
	t, d := p.task(n), p.node(n)
	var parent []int
	if t.Parent != 0 {
		parent = []int{t.Parent}
	}
	return [...][]int{t.DependsOn, parent, d.dependents, d.children}
}

func (p *Project) graphNode(n int, shown map[int]bool) m.Node {
	t, d := p.task(n), p.node(n)
	node := m.Node{TaskRef: p.taskRef(n), Ready: d.ready()}
	if t.Claim != nil {
		node.Holder = t.Claim.Agent
	}
	if t.Status != m.Completed {
		node.HoldsUp = len(d.dependents)
	}
	if shown[t.Parent] {
		node.Parent = p.taskID(t.Parent)
	}
	for _, dependency := range t.DependsOn {
		if shown[dependency] {
			node.DependsOn = append(node.DependsOn, p.taskID(dependency))
		}
	}
	node.Hidden = len(t.DependsOn) - len(node.DependsOn) + int(oneIf(t.Parent != 0 && node.Parent == ""))
	for _, others := range []set{d.dependents, d.children} {
		node.Hidden += len(others) - others.countIn(shown)
	}
	return node
}
