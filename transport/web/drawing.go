package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"taskhelix/messages"
)

const (
	boxWidth, boxHeight = 184, 84
	columnStep          = boxWidth + 48
	boxGap              = 12
	groupGap            = 28
	drawingMargin       = 16
	looseColumns        = 6
	orderingSweeps      = 4
)

// A drawing lays tasks out in columns, each to the right of all that must finish before it.
type drawing struct {
	width, height int
	boxes         []box
	lines         []line
}

type box struct {
	*messages.Node
	x, y int
}

// A line runs from a task to one that depends on it, or from a subtask to its parent.
type line struct {
	from, to *messages.Node
	subtask  bool
	path     string
}

// A slot is a place in a column: a task's box, or the lane in which all of one task's lines
// cross that column. Lanes keep lines from running behind boxes.
type slot struct {
	node        *messages.Node // nil for a lane
	column      int
	left, right []*slot
	lane        *slot   // this slot's lane in the next column
	order       float64 // within its column
	y           int     // of its middle
	grouped     bool
}

type link struct {
	from, to *slot
	subtask  bool
}

func draw(nodes []messages.Node) drawing {
	slots, links := linkUp(nodes)
	assignColumns(slots, links)
	for _, l := range links {
		join(l.from.reach(l.to.column-1), l.to)
	}

	var d drawing
	var loose []*slot
	top := drawingMargin
	for _, s := range slots {
		if len(s.left)+len(s.right) == 0 {
			loose = append(loose, s)
		} else if !s.grouped {
			top = arrange(groupOf(s), top) + groupGap
		}
	}
	for i, s := range loose {
		s.column, s.y = i%looseColumns, top+i/looseColumns*(boxHeight+boxGap)+boxHeight/2
	}
	for _, s := range slots {
		d.boxes = append(d.boxes, box{s.node, s.x(), s.y - boxHeight/2})
		d.width = max(d.width, s.x()+boxWidth+drawingMargin)
		for ; s != nil; s = s.lane {
			d.height = max(d.height, s.y+s.height()/2+drawingMargin)
		}
	}
	for _, l := range links {
		d.lines = append(d.lines, line{l.from.node, l.to.node, l.subtask, l.path()})
	}
	return d
}

func linkUp(nodes []messages.Node) (slots []*slot, links []link) {
	byID := make(map[string]*slot, len(nodes))
	for i := range nodes {
		slots = append(slots, &slot{node: &nodes[i], order: float64(i)})
		byID[nodes[i].ID] = slots[i]
	}
	for _, s := range slots {
		for _, id := range s.node.DependsOn {
			links = append(links, link{from: byID[id], to: s})
		}
		if parent := byID[s.node.Parent]; parent != nil {
			links = append(links, link{from: s, to: parent, subtask: true})
		}
	}
	return slots, links
}

// assignColumns puts each task just after the last that it follows. A task that follows none
// then moves up to the first that follows it, which keeps lines short.
func assignColumns(slots []*slot, links []link) {
	// No chain is longer than the number of tasks, since the engine allows no cycle.
	for moved, round := true, 0; moved && round < len(slots); round++ {
		moved = false
		for _, l := range links {
			if l.to.column <= l.from.column {
				l.to.column, moved = l.from.column+1, true
			}
		}
	}
	firstFollower := map[*slot]int{}
	for _, l := range links {
		if l.from.column == 0 {
			firstFollower[l.from] = min(cmp.Or(firstFollower[l.from], l.to.column), l.to.column)
		}
	}
	for s, column := range firstFollower {
		s.column = column - 1
	}
}

// reach returns the slot or its lane in a column, making the lanes that lead there.
func (s *slot) reach(column int) *slot {
	for ; s.column < column; s = s.lane {
		if s.lane == nil {
			s.lane = &slot{column: s.column + 1, order: s.order}
			join(s, s.lane)
		}
	}
	return s
}

func join(left, right *slot) {
	left.right, right.left = append(left.right, right), append(right.left, left)
}

// groupOf returns, by column, all the slots that are connected to one.
func groupOf(first *slot) (columns [][]*slot) {
	first.grouped = true
	for queue := []*slot{first}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		for len(columns) <= s.column {
			columns = append(columns, nil)
		}
		columns[s.column] = append(columns[s.column], s)
		for _, next := range slices.Concat(s.left, s.right) {
			if !next.grouped {
				next.grouped, queue = true, append(queue, next)
			}
		}
	}
	return columns
}

// arrange places a group's slots from top down, and returns where they end.
func arrange(columns [][]*slot, top int) (bottom int) {
	toLeft, toRight := func(s *slot) []*slot { return s.left }, func(s *slot) []*slot { return s.right }
	for range orderingSweeps {
		for _, column := range slices.Backward(columns) {
			untangle(column, toRight)
		}
		for _, column := range columns {
			untangle(column, toLeft)
		}
	}
	// Each column is packed, then centred on the tallest.
	heights := make([]int, len(columns))
	for i, column := range columns {
		for _, s := range column {
			s.y = heights[i] + s.height()/2
			heights[i] += s.height() + boxGap
		}
	}
	tallest := slices.Max(heights)
	for i, column := range columns {
		for _, s := range column {
			s.y += top + (tallest-heights[i])/2
		}
	}
	return top + tallest - boxGap
}

// untangle sorts a column by the mean place of each slot's neighbours, so that few lines cross.
func untangle(column []*slot, neighbours func(*slot) []*slot) {
	for _, s := range column {
		if others := neighbours(s); len(others) > 0 {
			s.order = 0
			for _, other := range others {
				s.order += other.order / float64(len(others))
			}
		}
	}
	slices.SortStableFunc(column, func(a, b *slot) int { return cmp.Compare(a.order, b.order) })
	for i, s := range column {
		s.order = float64(i) - float64(len(column)-1)/2
	}
}

func (s *slot) x() int { return drawingMargin + s.column*columnStep }

func (s *slot) height() int {
	if s.node == nil {
		return 0
	}
	return boxHeight
}

// path curves between columns and runs straight along lanes.
func (l link) path() string {
	var path strings.Builder
	fmt.Fprintf(&path, "M%d %d", l.from.x()+boxWidth, l.from.y)
	curve := func(from, to *slot) {
		middle := (from.x() + boxWidth + to.x()) / 2
		fmt.Fprintf(&path, "C%d %d %d %d %d %d", middle, from.y, middle, to.y, to.x(), to.y)
	}
	s := l.from
	for ; s.column < l.to.column-1; s = s.lane {
		curve(s, s.lane)
		fmt.Fprintf(&path, "h%d", boxWidth)
	}
	curve(s, l.to)
	return path.String()
}
