package draft

import "taskhelix/messages"

type link struct{ on, line int } // on is 0 once the link is dropped

var (
	unknownTask = fault{messages.Invalid, "%s names %s, which is no task in this plan.",
		"Correct the name, or add that task.", "The link was left out."}
	cycle = fault{messages.Invalid, "%s cannot depend on %s: that makes a cycle, in which each waits for the other.",
		"Remove one dependency of the cycle; a task and its own subtask need none.", "This dependency was left out."}
	parentCycle = fault{messages.Invalid, "%s is its own ancestor, which is a cycle.",
		"Change its parent.", "It is now a top-level task."}
	tooDeep = fault{messages.TooLarge, "%s is nested more than 32 deep.",
		"Move it up.", "It was moved up to that depth."}
)

// Depend records that a task depends on another, as declared on this line.
func (d *Draft) Depend(task, on, line int) {
	d.links[task-1] = append(d.links[task-1], link{on, line})
}

// Dangling reports that a task links to a name that fits no task.
func (d *Draft) Dangling(task int, name string, line int) {
	d.report(line, unknownTask, d.Label(task), Quote(name))
}

// rootParents makes the parents a forest of bounded depth.
func (d *Draft) rootParents() {
	const unseen, onPath = 0, -1
	depths := make([]int, len(d.Tasks)+1)
	var path []int
	for start := 1; start <= len(d.Tasks); start++ {
		for position := start; position != 0 && depths[position] == unseen; position = d.Task(position).Parent {
			depths[position] = onPath
			path = append(path, position)
		}
		for ; len(path) > 0; path = path[:len(path)-1] {
			position := path[len(path)-1]
			task := d.Task(position)
			switch depths[task.Parent] {
			case onPath:
				d.report(task.Line, parentCycle, d.Label(position))
				task.Parent = 0
			case messages.MaxDepth + 1: // the parent has MaxDepth ancestors already
				d.report(task.Line, tooDeep, d.Label(position))
				task.Parent = d.Task(task.Parent).Parent
			}
			depths[position] = depths[task.Parent] + 1
		}
	}
}

// Children lists each task's children in order; those of position 0 are the top-level tasks.
func Children(tasks []messages.PlanTask) [][]int {
	children := make([][]int, len(tasks)+1)
	for i := range tasks {
		parent := tasks[i].Parent
		children[parent] = append(children[parent], i+1)
	}
	return children
}

// breakCycles fills in DependsOn from the links, without repeats or any link that closes a cycle.
func (d *Draft) breakCycles() {
	w := walk{Draft: d, children: Children(d.Tasks), moments: make([]moment, 2*len(d.Tasks)+2)}
	lastDependent := make([]int, len(d.Tasks)+1)
	for position := 1; position <= len(d.Tasks); position++ {
		for i, link := range d.links[position-1] {
			if lastDependent[link.on] == position {
				d.links[position-1][i].on = 0
			}
			lastDependent[link.on] = position
		}
	}
	// From the last task back, so that the link that gives way tends to be one that points forward.
	for position := len(d.Tasks); position >= 1; position-- {
		w.end(position)
	}
	for i, links := range d.links {
		for _, link := range links {
			if link.on != 0 {
				d.Tasks[i].DependsOn = append(d.Tasks[i].DependsOn, link.on)
			}
		}
	}
}

// A walk searches, depth first, what each task's start and end wait for. A start waits for the
// parent's start and the dependencies' ends; an end waits for its own start and the children's ends.
// On meeting a cycle it backs out to the last dependency that it followed, and drops that.
// It backs out of at most twice MaxDepth moments, which resume where they stopped, so it is linear.
type walk struct {
	*Draft
	children [][]int
	moments  []moment
}

type moment struct {
	open, done bool
	next       int // the link or child to try next
}

// visit reports whether the moment can come, which it cannot while it waits for itself.
func (m *moment) visit(waits func() bool) bool {
	if !m.done && !m.open {
		m.open = true
		m.done = waits()
		m.open = false
	}
	return m.done
}

func (w *walk) start(position int) bool {
	m := &w.moments[2*position]
	return position == 0 || m.visit(func() bool {
		if !w.start(w.Task(position).Parent) {
			return false
		}
		for links := w.links[position-1]; m.next < len(links); m.next++ {
			if link := &links[m.next]; link.on != 0 && !w.end(link.on) {
				w.report(link.line, cycle, w.Label(position), w.Label(link.on))
				link.on = 0
			}
		}
		return true
	})
}

func (w *walk) end(position int) bool {
	m := &w.moments[2*position+1]
	return m.visit(func() bool {
		if !w.start(position) {
			return false
		}
		for children := w.children[position]; m.next < len(children); m.next++ {
			if !w.end(children[m.next]) {
				return false
			}
		}
		return true
	})
}

func (d *Draft) reportEarlyParents() {
	reported := map[int]bool{}
	for i := range d.Tasks {
		task := &d.Tasks[i]
		if parent := task.Parent; parent != 0 && !task.Status.Settled() && d.Task(parent).Status == messages.Completed && !reported[parent] {
			reported[parent] = true
			d.Warn(d.Task(parent).Line, "%s is completed, but its subtask %s is not. Each keeps its status.", d.Label(parent), d.Label(i+1))
		}
	}
}
