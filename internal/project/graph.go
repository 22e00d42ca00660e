package project

import (
	"slices"
	"strconv"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	m "taskhelix/messages"
)

// graph is all that is derived from the tasks. taskChanged alone keeps it current,
// so loading, changing and undoing cannot disagree.
type graph struct {
	nodes  []*node // by task number
	reach  []int32 // by task number: no later task is its dependency, parent or child
	counts m.Counts
	codes  map[string]int
	titles sets[string]
	facets facets
	days   map[m.Time]m.Day

	unsettled   sets[int] // by stage, outside stage 0
	openStages  *roaring.Bitmap
	frontier    int // the lowest of them
	readyCount  int
	openingsYet int
}

func newGraph() graph {
	return graph{
		codes: map[string]int{}, titles: sets[string]{}, days: map[m.Time]m.Day{},
		unsettled: sets[int]{}, openStages: roaring.New(),
	}
}

// A node is what follows for one task from the others.
type node struct {
	children, dependents set
	unmet                int32 // dependencies that are not completed
	broken               int32 // dependencies that are failed or canceled
	openChildren         int32 // neither completed nor canceled
	leaseSlot            int32 // in the heap of live leases
	held                 bool  // an ancestor keeps it from starting
	holds                bool  // it keeps its descendants from starting
	stale, stranded      bool
	readyAt              int8 // its priority while it is ready
}

func (d *node) ready() bool    { return d.readyAt != 0 }
func (d *node) canStart() bool { return d.unmet == 0 && !d.held }

// node makes room as needed, since a task may name one that is loaded after it.
func (g *graph) node(n int) *node {
	for n >= len(g.nodes) {
		g.nodes, g.reach = append(g.nodes, new(node)), append(g.reach, 0)
	}
	return g.nodes[n]
}

var noTask task

// task returns a row that must not be changed; for a number with no task, an empty one.
func (p *Project) task(n int) *task {
	if t := p.tasks.get(n); t != nil {
		return t
	}
	return &noTask
}

func (p *Project) taskChanged(n int, old, _ *task) {
	if old == nil {
		old = &noTask
	}
	t := p.task(n)
	p.refile(n, old, t)
	p.recount(old, -1)
	p.recount(t, +1)
	p.relink(n, old, t)
	p.leaseChanged(n, old, t)
	p.restage(n, old, t)
	p.refresh(n)
	if p.node(n).ready() || p.counts.Open() == 0 {
		p.openingsYet++
	}
	p.indexes.touch(taskKind, n)
}

func (p *Project) refile(n int, old, t *task) {
	if old.Code != t.Code {
		if code := fold(old.Code); p.codes[code] == n {
			delete(p.codes, code)
		}
		if t.Code != "" {
			p.codes[fold(t.Code)] = n
		}
	}
	if old.Title != t.Title {
		p.titles.include(fold(old.Title), n, false)
		p.titles.include(fold(t.Title), n, t != &noTask)
	}
	f := &p.facets
	f.move(statusFacet, n, string(old.Status), string(t.Status))
	f.move(priorityFacet, n, rank(old.Priority), rank(t.Priority))
	f.move(phaseFacet, n, old.Phase, t.Phase)
	f.move(agentFacet, n, old.Agent, t.Agent)
	if old.ForRole != t.ForRole || old.Assignee != t.Assignee {
		f.move(roleFacet, n, old.ForRole, t.ForRole)
		f.include(roleFacet, "", n, t.ForRole != "")
		f.move(assigneeFacet, n, old.Assignee, t.Assignee)
		f.include(assigneeFacet, "", n, t.Assignee != "")
	}
	f.moveAll(tagFacet, n, old.Tags, t.Tags)
	f.moveAll(issueFacet, n, old.issues(), t.issues())
	if old.Parent != t.Parent {
		f.include(childFacet, strconv.Itoa(old.Parent), n, false)
		f.include(childFacet, strconv.Itoa(t.Parent), n, t.Parent != 0)
	}
	if old.Evidence != t.Evidence {
		f.include(archivedFacet, "", n, t.Evidence != 0)
	}
}

func (p *Project) recount(t *task, by int) {
	if t == &noTask {
		return
	}
	*p.counts.Of(t.Status) += by
	p.countDay(t.CreatedAt, by, 0)
	if t.Status == m.Completed && t.CompletedAt != 0 {
		p.countDay(t.CompletedAt, 0, by)
	}
}

func (g *graph) countDay(at m.Time, created, completed int) {
	date := at - at%m.Time(0).Add(24*time.Hour)
	day := m.Day{Date: date, Created: g.days[date].Created + created, Completed: g.days[date].Completed + completed}
	if g.days[date] = day; day == (m.Day{Date: date}) {
		delete(g.days, date)
	}
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

func (t *task) unmet() int32  { return oneIf(t.Status != m.Completed) }
func (t *task) broken() int32 { return oneIf(t.Status == m.Failed || t.Status == m.Canceled) }
func (t *task) unsettled() bool {
	return t != &noTask && !t.Status.Settled()
}

func (p *Project) relink(n int, old, t *task) {
	d := p.node(n)
	if unmet, broken := t.unmet()-old.unmet(), t.broken()-old.broken(); unmet != 0 || broken != 0 {
		for _, dependent := range d.dependents {
			p.node(dependent).unmet += unmet
			p.node(dependent).broken += broken
			p.refresh(dependent)
		}
	}
	if !slices.Equal(old.DependsOn, t.DependsOn) {
		for _, dependency := range old.DependsOn {
			p.node(dependency).dependents.include(n, false)
		}
		d.unmet, d.broken = 0, 0
		for _, dependency := range t.DependsOn {
			p.node(dependency).dependents.include(n, true)
			p.reach[n] = max(p.reach[n], int32(dependency))
			d.unmet += p.task(dependency).unmet()
			d.broken += p.task(dependency).broken()
		}
	}
	if old.Parent == t.Parent && old.unsettled() == t.unsettled() {
		return
	}
	if t.Parent != 0 {
		parent := p.node(t.Parent)
		parent.children.include(n, true)
		p.reach[min(n, t.Parent)] = max(p.reach[min(n, t.Parent)], int32(max(n, t.Parent)))
		parent.openChildren += oneIf(t.unsettled())
	}
	if old.Parent != 0 {
		parent := p.node(old.Parent)
		parent.children.include(n, old.Parent == t.Parent)
		parent.openChildren -= oneIf(old.unsettled())
		p.refresh(old.Parent)
	}
	if t.Parent != 0 {
		p.refresh(t.Parent)
	}
}

// refresh decides again whether a task is ready, and passes on what that changes for its descendants.
func (p *Project) refresh(n int) {
	t, d := p.task(n), p.node(n)
	d.held = t.Parent != 0 && p.node(t.Parent).holds

	readyAt := 0
	if (t.Status == m.Pending || d.stale) && d.canStart() && d.openChildren == 0 && t.Stage <= p.frontier {
		readyAt = t.Priority
	}
	if was := int(d.readyAt); was != readyAt {
		p.facets.move(readyFacet, n, rank(was), rank(readyAt))
		d.readyAt = int8(readyAt)
		p.readyCount += int(oneIf(readyAt != 0) - oneIf(was != 0))
		if was == 0 {
			p.freed = append(p.freed, n)
			p.openingsYet++
		}
	}
	if stranded := d.broken > 0 && t.Status.Open(); stranded != d.stranded {
		d.stranded = stranded
		p.facets.include(strandedFacet, "", n, stranded)
	}
	if holds := !d.canStart() || t.Status == m.Backlog || t.Status == m.Blocked; holds != d.holds {
		d.holds = holds
		for _, child := range d.children {
			p.refresh(child)
		}
	}
}

// descendants appends a task's subtasks, at every depth, to list.
func (p *Project) descendants(list []int, n int) []int {
	for _, child := range p.node(n).children {
		list = p.descendants(append(list, child), child)
	}
	return list
}

// prerequisites are the dependencies of a task and of its ancestors.
func (p *Project) prerequisites(n int) []int {
	t := p.task(n)
	if t.Parent == 0 {
		return t.DependsOn
	}
	var all []int
	for seen := roaring.New(); t != &noTask; t = p.task(t.Parent) {
		for _, dependency := range t.DependsOn {
			if seen.CheckedAdd(uint32(dependency)) {
				all = append(all, dependency)
			}
		}
	}
	return all
}
