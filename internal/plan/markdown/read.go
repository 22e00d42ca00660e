// Package markdown reads plans in our own markdown syntax and in other tools' dialects, and writes ours.
package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// A dialect is a way of writing tasks. The content shows it; a file's path does not.
type dialect uint8

const (
	listed   dialect = iota // our own syntax, or a TODO list
	exported                // our own, to be read to the letter
	specKit                 // boxes with ids such as T004
	numbered                // boxes with ids such as 2.1: Kiro, OpenSpec, ai-dev-tasks
	headed                  // headings such as Task 3 or US-002, whose boxes are checklists
)

type reader struct {
	*draft.Draft
	lines       []line
	jsonBlocks  [][]line
	legend      map[rune]messages.Status
	dialect     dialect
	labels      map[int32]label // by line number: of each heading that is a task, and each box with an id
	title       *line           // the heading that names the plan
	items       []item          // one for each task
	references  []reference
	quotedLinks bool // a box has a "> Depends on:" line, as in our own syntax
}

// Read fills a draft from markdown. If it finds no tasks, it returns the tables, which may hold some.
func Read(d *draft.Draft, source string) ([]Table, error) {
	r := &reader{Draft: d, lines: splitLines(source), legend: map[rune]messages.Status{}, labels: map[int32]label{}}
	if len(r.lines) == 0 {
		return nil, nil
	}
	if marker := exportMarker.FindStringSubmatch(r.lines[0].raw); marker != nil {
		r.dialect, r.Strict, r.Order = exported, true, messages.Order(marker[1])
	}
	name := hideFrontMatter(r.lines)
	r.hideQuoted()
	markHeadings(r.lines)
	r.findTitle()
	r.findUnits()
	if r.dialect != exported {
		r.hideLegends()
		r.readProseLegends()
		r.boxMarkedBullets()
		r.findDialect()
	}
	if r.title != nil {
		r.Name = r.literal(r.title.text, plainTitle)
		r.takeTitleAsTask()
	}
	r.Name = cmp.Or(r.Name, name)
	if err := (&outline{reader: r}).read(); err != nil {
		return nil, err
	}
	if r.Goal = r.goal(); len(r.Tasks) == 0 {
		r.Strict = r.dialect == exported
		return r.tables(), nil
	}
	r.link()
	r.arrange()
	return nil, nil
}

// literal decodes text from an export, and tidies any other.
func (r *reader) literal(text string, tidy func(string) string) string {
	if r.dialect == exported {
		return unescape(strings.TrimSpace(text))
	}
	return tidy(text)
}

// findTitle takes an opening H1 as the plan's name, unless it is one of a series of tasks or phases.
func (r *reader) findTitle() {
	var first *line
	for i := range r.lines {
		l := &r.lines[i]
		switch {
		case first == nil && l.kind == box:
			return
		case l.kind != heading || l.indent != 1:
		case first == nil:
			first, r.title = l, l
		case unitOf(first.text).ok && unitOf(l.text).ok, phaseHeading.MatchString(first.text) && phaseHeading.MatchString(l.text):
			r.title = nil
			return
		default:
			return
		}
	}
}

// takeTitleAsTask reads "# Task: Title" as a task where the file has no other.
func (r *reader) takeTitleAsTask() {
	if unit := unitOf(r.title.text); unit.ok && unit.id.text == "" && len(r.labels) == 0 && !slices.ContainsFunc(r.lines, func(l line) bool { return l.kind == box }) {
		r.labels[r.title.number] = unit
	}
}

func (r *reader) findUnits() {
	for i := range r.lines {
		if l := &r.lines[i]; l.kind == heading && l != r.title {
			if unit := unitOf(l.text); unit.ok && (r.dialect != exported || unit.id.text == "") {
				r.labels[l.number] = unit
			}
		}
	}
}

func (r *reader) findDialect() {
	var labels []label
	var numbers []int32
	units, unitsLikeBoxes, ownSyntax := 0, false, false
	for i := range r.lines {
		l := &r.lines[i]
		if unit, ok := r.labels[l.number]; l.kind == heading && ok && unit.id.text != "" {
			units++
			unitsLikeBoxes = unitsLikeBoxes || unit.id.prefix == "t"
		} else if ok || l.kind == quote && (i > 0 && r.lines[i-1].kind == box || dependsOn.MatchString(clip.Bytes(l.text, 20))) {
			ownSyntax = true
		} else if l.kind == box {
			labels, numbers = append(labels, boxLabel(l.text)), append(numbers, l.number)
		}
	}
	counts := families(labels, len(labels))
	upperT := false
	for i, label := range labels {
		if label.ok && !label.vague && counts[label.id.prefix] > 0 {
			r.labels[numbers[i]] = label
			upperT = upperT || label.id.prefix == "t" && label.id.text[0] == 'T'
		}
	}
	if units > 1 && r.unitsOnlyGroup() {
		units = 0
		for _, l := range r.lines {
			if l.kind == heading {
				delete(r.labels, l.number)
			}
		}
	}
	switch {
	case upperT && counts["t"] >= counts[""] && (units == 0 || !unitsLikeBoxes && 2*counts["t"] > len(labels)):
		r.dialect = specKit
	case units > 0:
		r.dialect = headed
		r.findUnnumberedUnits()
	case 8*counts[""] > len(labels):
		r.dialect = numbered
	default:
		r.Strict = ownSyntax && len(counts) == 0
	}
}

// unitsOnlyGroup reports whether the first box under each task heading is that task again, with its id.
func (r *reader) unitsOnlyGroup() bool {
	var awaited id
	for _, l := range r.lines {
		label, ok := r.labels[l.number]
		switch {
		case awaited.text != "" && (l.kind == heading && ok || l.kind == box && label.id != awaited):
			return false
		case l.kind == heading && ok:
			awaited = label.id
		case l.kind == box:
			awaited = id{}
		}
	}
	return awaited.text == ""
}

// findUnnumberedUnits adds the siblings of numbered tasks that declare dependencies as they do.
func (r *reader) findUnnumberedUnits() {
	var unit, sibling *line
	for i := range r.lines {
		l := &r.lines[i]
		_, isUnit := r.labels[l.number]
		switch {
		case l.kind != heading:
			if sibling != nil && l.kind < fenced && fieldOf(l.text).name == dependsField && dependsOn.MatchString(l.text) {
				r.labels[sibling.number] = label{title: sibling.text, ok: true}
			}
		case unit != nil && l.indent > unit.indent:
			if isUnit {
				sibling = nil // a group of tasks
			}
		case isUnit:
			unit, sibling = l, nil
		case unit != nil && l.indent == unit.indent && !phaseHeading.MatchString(l.text):
			sibling = l
		default:
			unit, sibling = nil, nil
		}
	}
}

var dependsOn = regexp.MustCompile(`(?i)^\W*depends on`)

// goal is a line labelled Goal, or else the prose that comes before the first task.
func (r *reader) goal() string {
	var words []string
	size := 0
	for i := range r.lines {
		l := &r.lines[i]
		if len(r.Tasks) > 0 && int(l.number) >= r.Tasks[0].Line || l.kind == heading && l != r.title && phaseHeading.MatchString(l.text) {
			break
		}
		if f := fieldOf(l.text); l.kind != heading && l.kind < fenced && f.name == goalField && f.value != "" {
			words = []string{f.value}
			break
		}
		if (l.kind == prose || l.kind == bullet) && size < 8*draft.MaxGoalBytes {
			words = append(words, strings.TrimSpace(l.raw))
			size += len(l.raw)
		}
	}
	return clip.Bytes(r.literal(strings.Join(words, " "), strings.TrimSpace), draft.MaxGoalBytes)
}
