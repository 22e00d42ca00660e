package draft

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxParts bounds the search for titles with commas among other names. Alone, a title may have any number.
const maxParts = 16

// Names finds tasks by code or title, in any case.
type Names struct {
	draft  *Draft
	codes  map[string][]int
	titles map[string][]int
	parts  int // the most comma-separated parts in any name
}

// Names indexes the tasks added so far.
func (d *Draft) Names() *Names {
	n := &Names{draft: d, codes: map[string][]int{}, titles: make(map[string][]int, len(d.Tasks)), parts: 1}
	for i := range d.Tasks {
		task := &d.Tasks[i]
		n.Alias(i+1, task.Title)
		if task.Code != "" {
			code := strings.ToLower(task.Code)
			n.codes[code] = append(n.codes[code], i+1)
		}
	}
	return n
}

// Alias gives a task one more title.
func (n *Names) Alias(position int, title string) {
	parts := keys(strings.Split(title, ","))
	n.parts = min(max(n.parts, len(parts)), maxParts)
	key := strings.Join(parts, ",")
	if known := n.titles[key]; len(known) == 0 || known[len(known)-1] < position {
		n.titles[key] = append(known, position)
	}
}

// keys drops what people vary when they repeat a name: case, spacing, emphasis, quotes, a full stop,
// the encoding of accents.
func keys(parts []string) []string {
	keys := make([]string, len(parts))
	for i, part := range parts {
		if strings.ContainsAny(part, "*`’\t\n") || strings.Contains(part, "  ") {
			part = strings.Join(strings.Fields(unmarked.Replace(part)), " ")
		}
		keys[i] = strings.ToLower(strings.Trim(norm.NFC.String(part), " ._\"'“”"))
	}
	return keys
}

var unmarked = strings.NewReplacer("*", "", "`", "", "’", "'")

// Code returns the task with exactly this code, as the task at from means it, or 0.
func (n *Names) Code(code string, from, line int) int {
	return n.draft.Nearest(n.codes[strings.ToLower(code)], code, from, line)
}

// Find returns the task with this code or title, as the task at from means it, or 0.
func (n *Names) Find(name string, from, line int) int {
	if position := n.Code(name, from, line); position != 0 {
		return position
	}
	return n.draft.Nearest(n.fitting(strings.Join(keys(strings.Split(name, ",")), ",")), name, from, line)
}

func (n *Names) fitting(key string) []int {
	if positions := n.codes[key]; positions != nil {
		return positions
	}
	return n.titles[key]
}

// Nearest chooses among the tasks that share a name, given in order: the last before from, else the next.
func (d *Draft) Nearest(positions []int, name string, from, line int) int {
	switch len(positions) {
	case 0:
		return 0
	case 1:
		return positions[0]
	}
	i, self := slices.BinarySearch(positions, from)
	switch {
	case i > 0:
		i--
	case self:
		i++
	}
	d.Warn(line, "%d tasks are called %s. The one on line %d was taken.", len(positions), Quote(name), d.Task(positions[i]).Line)
	return positions[i]
}

// List reads names separated by commas, where a title may hold commas itself.
// It takes the reading that leaves the fewest parts unknown.
func (n *Names) List(list string, from, line int) (found []int, unknown []string) {
	if position := n.Find(list, from, line); position != 0 {
		return []int{position}, nil
	}
	parts := strings.Split(list, ",")
	keys := keys(parts)
	joined := strings.Join(keys, ",")
	starts := make([]int, len(parts)+1)
	for i, key := range keys {
		starts[i+1] = starts[i] + len(key) + len(",")
	}
	fitting := func(i, size int) []int { return n.fitting(joined[starts[i] : starts[i+size]-len(",")]) }

	sizes, missed := make([]int, len(parts)), make([]int, len(parts)+1)
	for i := range slices.Backward(parts) {
		missed[i] = missed[i+1] + 1
		for size := 1; size <= min(n.parts, len(parts)-i); size++ {
			if missed[i+size] <= missed[i] && fitting(i, size) != nil {
				sizes[i], missed[i] = size, missed[i+size]
			}
		}
	}
	for i := 0; i < len(parts); i += max(sizes[i], 1) {
		if name := strings.TrimSpace(parts[i]); sizes[i] > 0 {
			found = append(found, n.draft.Nearest(fitting(i, sizes[i]), name, from, line))
		} else if !IsNothing(name) {
			unknown = append(unknown, name)
		}
	}
	return found, unknown
}
