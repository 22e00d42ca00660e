package markdown

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// arrange gives each task its place, and the plan the order that its dialect implies.
func (r *reader) arrange() {
	if r.dialect == exported {
		return
	}
	shared := r.items[0].section
	for _, it := range r.items {
		shared = shared.common(it.section)
	}
	storiesApart := r.dialect == specKit && !slices.ContainsFunc(r.lines, chainsStories)
	phases := map[*section]bool{}                    // whether each is a story
	drawn := r.dialect == headed && len(r.items) > 1 // every task says what it waits for
	for i, it := range r.items {
		drawn = drawn && (it.declares || i == 0)
		if it.section == nil {
			continue
		}
		gate := it.section.within(phaseTopic)
		if _, known := phases[gate]; gate != nil && !known {
			phases[gate] = storiesApart && storyPhase.MatchString(gate.title)
		}
		place := r.Place(i + 1)
		place.Section, place.Gate, place.Story = it.section.line, cmp.Or(gate, it.section.outermost(shared)).line, phases[gate]
	}
	switch {
	case r.quotedLinks, drawn:
		r.Order = messages.Declared
	case r.dialect != listed:
		r.Order = messages.Sequence
		r.readWaves()
	case !r.Strict && len(phases) > 1:
		r.Order = messages.Phases
	}
}

var storyDependency = regexp.MustCompile(`(?i)\b(?:depends on|after|requires|builds on|extends) \**(?:US-?\d|(?:user )?story \d|phase [3-9])`)

// chainsStories reports whether a line says that one story waits for another.
func chainsStories(l line) bool {
	return (l.kind == prose || l.kind == bullet) && storyPhase.MatchString(clip.Bytes(l.text, 40)) && storyDependency.MatchString(l.text) ||
		l.kind == prose && fieldOf(l.text).name == dependsField && storyPhase.MatchString(l.text)
}

// readWaves takes the stages from Kiro's list of the tasks that can run together. It lists only
// leaves, so a parent goes with its last child, and a checkpoint after everything above it.
func (r *reader) readWaves() {
	var graph struct{ Waves []struct{ Tasks []string } }
	for _, block := range r.jsonBlocks {
		var text strings.Builder
		for _, l := range block {
			text.WriteString(l.raw)
		}
		if strings.Contains(text.String(), `"waves"`) && json.Unmarshal([]byte(text.String()), &graph) == nil {
			break
		}
	}
	stages := map[string]int{}
	for i, wave := range graph.Waves {
		for _, code := range wave.Tasks {
			stages[code] = 2 * (i + 1) // which leaves room for checkpoints between waves
		}
	}
	if !slices.ContainsFunc(r.items, func(it item) bool { return stages[it.id.text] != 0 }) {
		return
	}
	r.Staged = true
	children, last := draft.Children(r.Tasks), 0
	for i := range r.Tasks {
		if task := &r.Tasks[i]; len(children[i+1]) == 0 {
			task.Stage = cmp.Or(stages[task.Code], last|1)
			last = max(last, task.Stage)
		}
	}
	for i := range slices.Backward(r.Tasks) {
		if parent := r.Tasks[i].Parent; parent != 0 {
			r.Task(parent).Stage = max(r.Task(parent).Stage, r.Tasks[i].Stage)
		}
	}
}
