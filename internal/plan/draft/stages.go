package draft

import "taskhelix/messages"

// A Place is what a file says about when a task runs, apart from its position.
type Place struct {
	// Gate tells phases apart where their names are not enough; 0 goes by the task's Phase.
	Gate int
	// Story marks a phase that runs beside the story phases next to it.
	Story bool
	// Parallel marks a task that runs beside the marked tasks next to it in its Section.
	Parallel bool
	Section  int
}

// Place points to the place of the task at a position, until the next Add.
func (d *Draft) Place(position int) *Place { return &d.places[position-1] }

// Stages gives the stage of each task under an order. There is a place for each task.
func Stages(tasks []messages.PlanTask, places []Place, order messages.Order) []int {
	s := stager{tasks: tasks, places: places, stages: make([]int, len(tasks))}
	switch order {
	case messages.Phases:
		s.children = Children(tasks)
		s.byPhase()
	case messages.Sequence:
		s.children = Children(tasks)
		s.inSequence()
	}
	return s.stages
}

type stager struct {
	tasks    []messages.PlanTask
	places   []Place
	children [][]int
	stages   []int
}

type phase struct {
	gate  int
	name  string
	story bool
}

func (s *stager) phaseOf(position int) phase {
	if place := s.places[position-1]; place.Gate != 0 {
		return phase{gate: place.Gate, story: place.Story}
	}
	return phase{name: s.tasks[position-1].Phase}
}

// byPhase leaves tasks without a phase outside the order.
func (s *stager) byPhase() {
	stages := map[phase]int{{}: 0}
	last, previous := 0, phase{}
	for _, root := range s.children[0] {
		phase := s.phaseOf(root)
		if _, known := stages[phase]; !known {
			if !phase.story || !previous.story {
				last++
			}
			stages[phase], previous = last, phase
		}
		s.fill(root, stages[phase])
	}
}

func (s *stager) fill(position, stage int) {
	s.stages[position-1] = stage
	for _, child := range s.children[position] {
		s.fill(child, stage)
	}
}

func (s *stager) inSequence() {
	from, last, previous := 0, 0, phase{}
	for roots := s.children[0]; len(roots) > 0; {
		phase, size := s.phaseOf(roots[0]), 1
		for size < len(roots) && (phase.gate == 0 && s.places[roots[size]-1].Gate == 0 || s.phaseOf(roots[size]) == phase) {
			size++
		}
		if !phase.story || !previous.story {
			from = last
		}
		last = max(last, s.run(roots[:size], from))
		roots, previous = roots[size:], phase
	}
}

// run places siblings after a stage, each after its own children, and returns the last stage used.
func (s *stager) run(siblings []int, after int) int {
	last, previous := after, Place{}
	for _, position := range siblings {
		place := s.places[position-1]
		if !place.Parallel || place != previous {
			after = last
		}
		s.stages[position-1] = s.run(s.children[position], after) + 1
		last, previous = max(last, s.stages[position-1]), place
	}
	return last
}
