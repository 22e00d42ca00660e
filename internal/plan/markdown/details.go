package markdown

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

func (o *outline) check(position int, mark rune, text string) {
	task := o.Task(position)
	if text = o.literal(text, plainTitle); text != "" || o.dialect == exported {
		task.Checklist = append(task.Checklist, messages.CheckItem{Text: text, Done: marks[string(mark)] == messages.Completed})
	}
}

// readDetail gives a line to the box that it is under, or else to the heading.
func (o *outline) readDetail(l, above *line) {
	adjoins := l.blanks == 0 && l != above
	switch {
	case l.kind == rule && l.indent == 0:
		if o.boxes = nil; o.dialect == exported {
			o.section = nil
		}
	case l.kind == quote && (adjoins || l.indent == 0), l.kind == prose && adjoins && above.kind != fenced, l.kind == fenced && above.kind == fenced:
		// A line that runs on from the one above needs no indent.
	default:
		o.boxes = closeFrom(o.boxes, l.indent)
	}
	position := innermost(o.boxes)
	if len(o.boxes) == 0 {
		position = innermost(o.headings)
	}
	if position == 0 {
		if _, _, boxed := quotedBox(l); boxed {
			o.leftOut(int(l.number), 1, "in a quotation")
		}
		return
	}
	if adjoins && (above.kind == wrapped || o.Task(position).Line == int(above.number)) && len(o.boxes) > 0 && o.wraps(l, o.Task(position).Title) {
		if last := len(o.references) - 1; last >= 0 && o.references[last].inTitle && o.runsTo == int(above.number) {
			o.references = o.references[:last] // the whole title takes its place
		}
		o.Task(position).Title += " " + l.text
		o.refer(reference{position, int(l.number), field{value: o.Task(position).Title}, true})
		l.kind = wrapped
		return
	}
	switch mark, text, boxed := quotedBox(l); {
	case boxed && len(o.boxes) > 0:
		o.check(position, mark, text)
	case o.extend(l, above):
		if !o.Strict || o.references[len(o.references)-1].name == noField {
			o.describe(position, l)
		}
	case l.kind == fenced || !o.readLine(position, l):
		o.describe(position, l)
	}
}

func quotedBox(l *line) (mark rune, text string, ok bool) {
	if item, bulleted := cutBullet(l.text); l.kind == quote && bulleted {
		return cutBox(item)
	}
	return 0, "", false
}

// minWrappedTitle is the shortest first line that its writer could have had to wrap.
const minWrappedTitle = 40

// wraps reports whether a line is the rest of the title above it.
func (o *outline) wraps(l *line, title string) bool {
	first, _ := utf8.DecodeRuneInString(l.text)
	return !o.Strict && l.kind == prose && len(title) >= minWrappedTitle && len(title)+len(l.text) < messages.MaxTitleChars &&
		(unicode.IsLower(first) || first == '`' || first == '(') && !strings.Contains(clip.Bytes(l.text, 24), ":") && !strings.HasSuffix(title, ".")
}

func (o *outline) describe(position int, l *line) {
	o.items[position-1].body = append(o.items[position-1].body, l)
}

// readLine applies the fields in a line, and reports whether the description can do without it.
func (o *outline) readLine(position int, l *line) bool {
	if o.dialect == exported {
		return o.readField(position, l, l.text)
	}
	text, whole, taken := l.text, true, false
	if l.kind == quote {
		text, _ = cutBullet(text)
	}
	for more := true; more; whole = whole && !more {
		var part string
		part, text, more = cutField(text)
		taken = o.readField(position, l, part)
	}
	return whole && taken
}

func (o *outline) refer(ref reference) {
	o.references = append(o.references, ref)
	o.runOn.Reset()
	o.runsTo = ref.line
}

// extend adds a line to the reference above it, if that broke off in the middle.
func (o *outline) extend(l, above *line) bool {
	if o.runsTo != int(above.number) || l.blanks > 0 || l == above || l.kind != prose && (l.kind != quote || above.kind != quote) {
		return false
	}
	ref := &o.references[len(o.references)-1]
	broken := strings.HasSuffix(ref.value, ",") || ref.name == noField && (hangs(ref.value) || strings.HasPrefix(l.text, "and "))
	if !broken || fieldOf(l.text).name != noField {
		return false
	}
	if o.runOn.Len() == 0 {
		o.runOn.WriteString(ref.value)
	}
	o.runOn.WriteString(" " + l.text)
	ref.value, o.runsTo = o.runOn.String(), int(l.number)
	return true
}

// readField applies text that is a field, and reports whether the description can do without it.
func (o *outline) readField(position int, l *line, text string) bool {
	f, number := fieldOf(text), int(l.number)
	if o.listField.name != noField && l.kind == bullet && l.indent > o.listDepth && f.name == noField {
		o.refer(reference{position, number, field{o.listField.name, text}, false})
		return false
	}
	o.listField = field{}
	_, unlabelled := cutWord(text, "depends on ")
	switch {
	case f.name == noField && o.dialect != exported && (unlabelled || !o.Strict && (strings.ContainsAny(text, "0123456789") || hangs(text))):
		o.refer(reference{position, number, field{value: text}, false}) // it may name a task
	case f.name == dependsField && (!o.Strict || dependsOn.MatchString(text)), f.name == blocksField && !o.Strict:
		o.items[position-1].declares = true
		o.quotedLinks = o.quotedLinks || l.kind == quote && !o.items[position-1].heading
		if f.value == "" {
			if o.listField, o.listDepth = f, l.indent; l.kind != bullet {
				o.listDepth--
			}
		}
		o.refer(reference{position, number, f, false})
		return o.Strict && f.value != ""
	case o.dialect == exported:
		return o.readExportedField(o.Task(position), f, number)
	case f.name == statusField && o.items[position-1].heading && l.indent < 4 && o.Task(position).Status == "":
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
		stage, err := strconv.ParseUint(value, 10, 31)
		task.Stage, o.Staged, ok = int(stage), true, err == nil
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

// withoutBareChecklist drops a checklist that is all in one run. Steps with text between them stay, to head it.
func withoutBareChecklist(body []*line) []*line {
	isBox := func(l *line) bool { return l.kind == box }
	from := slices.IndexFunc(body, isBox)
	if from < 0 {
		return body
	}
	to := from
	for to < len(body) && isBox(body[to]) {
		to++
	}
	if slices.ContainsFunc(body[to:], isBox) {
		return body
	}
	return slices.Delete(body, from, to)
}

// description joins a task's lines, less the indent or quote marks that only place them under it.
func (o *outline) description(it *item) string {
	body := withoutBareChecklist(it.body)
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
