package markdown

import (
	"math"
	"strconv"
	"strings"

	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// readField applies a line that is a field, and reports whether the description can do without it.
func (o *outline) readField(position int, l *line) bool {
	text, number := l.text, int(l.number)
	if l.kind == quote && o.dialect != exported {
		text, _ = cutBullet(text)
	}
	f := fieldOf(text)
	if o.listField.name != noField && l.kind == bullet && l.indent > o.listDepth && f.name == noField {
		o.references = append(o.references, reference{position, number, field{o.listField.name, text}, false})
		return false
	}
	o.listField = field{}
	switch {
	case f.name == noField && !o.Strict:
		o.references = append(o.references, reference{position, number, field{value: text}, false})
	case f.name == dependsField && (!o.Strict || dependsOn.MatchString(text)), f.name == blocksField && !o.Strict:
		o.items[position-1].declares = true
		if f.value == "" {
			if o.listField, o.listDepth = f, l.indent; l.kind != bullet {
				o.listDepth--
			}
		}
		o.references = append(o.references, reference{position, number, f, false})
		return o.Strict && f.value != ""
	case o.dialect == exported:
		return o.readExportedField(o.Task(position), f, number)
	case f.name == statusField && o.items[position-1].heading && o.Task(position).Status == "":
		o.Task(position).Status, _ = StatusOf(f.value)
	case f.name == priorityField:
		// A bare number is often a rank among the stories, which is no priority of ours.
		word, _, _ := strings.Cut(strings.TrimLeftFunc(f.value, isDecoration), " ")
		if priority, ok := draft.Priority(word); ok && (o.Strict || !isDigit(word[0])) {
			o.Task(position).Priority = priority
		}
	}
	return false
}

func (o *outline) readExportedField(task *messages.PlanTask, f field, line int) bool {
	ok := true
	switch value := unescape(f.value); f.name {
	case statusField:
		var status messages.Status
		if status, ok = draft.Status(value); task.Status != messages.Completed { // a box ticked since
			task.Status = status
		}
	case priorityField:
		task.Priority, ok = draft.Priority(value)
	case stageField:
		stage, err := strconv.Atoi(value)
		task.Stage, o.Staged, ok = stage, true, err == nil && stage >= 0
	case phaseField:
		task.Phase = value
	case assigneeField:
		task.Assignee = value
	case tagsField:
		task.Tags = append(task.Tags, splitEscaped(f.value)...)
	default:
		return false
	}
	if !ok {
		o.Refuse(line, "%s is no value for this field. Correct it, or remove the line.", draft.Quote(f.value))
	}
	return true
}

// description joins a task's lines, less the indent or quote marks that only place them under it.
func (o *outline) description(it *item) string {
	body := it.body
	for len(body) > 0 && body[len(body)-1].kind == rule {
		body = body[:len(body)-1]
	}
	unquoted := func(l *line) bool { return l.kind == quote && !it.heading }
	margin := math.MaxInt
	for _, l := range body {
		if !unquoted(l) {
			margin = min(margin, len(l.raw)-len(strings.TrimLeft(l.raw, " \t")))
		}
	}
	var text strings.Builder
	for i, l := range body {
		if i > 0 {
			blanks := int(l.blanks)
			if l.kind != fenced {
				blanks = min(blanks, 1)
			}
			text.WriteString(strings.Repeat("\n", 1+blanks))
		}
		if unquoted(l) {
			text.WriteString(l.text)
		} else {
			text.WriteString(l.raw[margin:])
		}
	}
	if o.dialect == exported {
		return unescape(text.String())
	}
	return strings.Trim(text.String(), "\n")
}
