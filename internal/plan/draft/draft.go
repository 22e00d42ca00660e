// Package draft holds a plan while a reader fills it in, then makes it one that a project accepts.
package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

const (
	maxWarnings   = 200
	maxRefusals   = 20
	progressEvery = 1000 // tasks
)

// A Draft is a Plan that may still have faults. Tasks are known by position, counted from 1.
type Draft struct {
	messages.Plan
	// Strict refuses the faults that are otherwise repaired. It is for files in our own syntax.
	Strict bool
	// Staged says that the file gave each task's Stage.
	Staged bool
	// Progress, if set, is told the line of a task now and then.
	Progress func(line int)

	places   []Place
	links    [][]link
	warnings notes
	refusals notes
	code     messages.Code // of the first refusal
}

// TooManyTasks is the refusal of the first task past the limit.
func TooManyTasks(line int) error {
	return messages.TooLarge.Errorf("%sThe plan has more than %d tasks. Split it into several projects.", at(line), messages.MaxTasks)
}

// Add appends a task and returns its position.
func (d *Draft) Add(task messages.PlanTask) (int, error) {
	if len(d.Tasks) == messages.MaxTasks {
		return 0, TooManyTasks(task.Line)
	}
	if len(d.Tasks) == cap(d.Tasks) {
		d.Tasks = slices.Grow(d.Tasks, len(d.Tasks)) // append alone grows by a quarter, and tasks are large
	}
	d.Tasks = append(d.Tasks, task)
	d.places = append(d.places, Place{})
	d.links = append(d.links, nil)
	if d.Progress != nil && len(d.Tasks)%progressEvery == 0 {
		d.Progress(task.Line)
	}
	return len(d.Tasks), nil
}

// Task points to the task at a position, until the next Add.
func (d *Draft) Task(position int) *messages.PlanTask { return &d.Tasks[position-1] }

// Label names a task in a message.
func (d *Draft) Label(position int) Quote {
	task := d.Task(position)
	return Quote(cmp.Or(task.Code, task.Title))
}

// Warn reports something that was changed or left out. Line 0 is the whole file.
func (d *Draft) Warn(line int, format string, args ...any) {
	d.warnings.add(maxWarnings, line, format, args)
}

// Refuse makes Finish fail. Reading goes on, so that one error lists every fault.
func (d *Draft) Refuse(line int, format string, args ...any) {
	d.refuse(messages.Invalid, line, format, args...)
}

func (d *Draft) refuse(code messages.Code, line int, format string, args ...any) {
	d.code = cmp.Or(d.code, code)
	d.refusals.add(maxRefusals, line, format, args)
}

// A fault is refused with its remedy in a strict draft, and reported with its repair in any other.
type fault struct {
	code                    messages.Code
	problem, remedy, repair string
}

func (d *Draft) report(line int, f fault, args ...any) {
	if d.Strict {
		d.refuse(f.code, line, f.problem+" "+f.remedy, args...)
	} else {
		d.Warn(line, f.problem+" "+f.repair, args...)
	}
}

// Finish repairs or refuses the draft's faults and gives each task its stage.
// An order overrides the draft's own.
func (d *Draft) Finish(order messages.Order) (messages.Plan, error) {
	d.separateCodes()
	d.rootParents()
	d.breakCycles()
	for position := range d.Tasks {
		d.fit(position + 1)
	}
	if d.refusals.count > 0 {
		return messages.Plan{}, d.code.Errorf("%s", strings.Join(d.refusals.list("faults"), "\n"))
	}
	if !d.Strict {
		d.reportEarlyParents()
	}
	if !d.Staged || order != "" && order != d.Order {
		d.Order = cmp.Or(order, d.Order, messages.Declared)
		for i, stage := range Stages(d.Tasks, d.places, d.Order) {
			d.Tasks[i].Stage = stage
		}
	}
	d.Warnings = append(d.Warnings, d.warnings.list("warnings")...)
	return d.Plan, nil
}

// notes keeps the first few messages, and counts the rest.
type notes struct {
	kept  []note
	count int
}

type note struct {
	line int
	text string
}

func (n *notes) add(limit, line int, format string, args []any) {
	if n.count++; n.count <= limit {
		next := note{line, fmt.Sprintf(format, args...)}
		if slices.Contains(n.kept, next) {
			n.count--
		} else {
			n.kept = append(n.kept, next)
		}
	}
}

func (n *notes) list(noun string) []string {
	slices.SortStableFunc(n.kept, func(a, b note) int { return a.line - b.line })
	var list []string
	for _, note := range n.kept {
		list = append(list, at(note.line)+note.text)
	}
	if more := n.count - len(n.kept); more > 0 {
		list = append(list, fmt.Sprintf("And %d more %s.", more, noun))
	}
	return list
}

func at(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf("Line %d: ", line)
}

// A Quote shows a user's text in a message: short, and on one line.
type Quote string

func (q Quote) String() string {
	text := clip.Bytes(string(q), 80)
	if len(text) < len(q) {
		text += "…"
	}
	return strconv.Quote(text)
}
