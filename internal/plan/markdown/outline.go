package markdown

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// An item is what the file shows of a task, beyond its fields.
type item struct {
	id       id
	section  *section
	heading  bool
	counted  bool    // its id is only its place in a list
	alias    string  // its title as written, if that differs
	body     []*line // its description
	declares bool    // it has a line about its dependencies, if only "none"
}

// An outline walks the lines, and gives each to the task that it belongs to.
type outline struct {
	*reader
	section   *section
	headings  []opened // the task headings round this line
	boxes     []opened // the boxes round this line
	byKey     map[string]int
	unitCount int
	listField field // a field whose values are the bullets below it
	listDepth int32
	runOn     strings.Builder // the last reference, once it takes several lines
	runsTo    int             // its last line
	board     bool            // it is headings that say what is done, and not ticks
	skipped   struct{ line, count int }
}

type opened struct {
	position int // 0 for a box that is no task
	depth    int32
}

func innermost(stack []opened) int {
	if len(stack) == 0 {
		return 0
	}
	return stack[len(stack)-1].position
}

// closeFrom drops what is as deep as this, or deeper.
func closeFrom(stack []opened, depth int32) []opened {
	for len(stack) > 0 && stack[len(stack)-1].depth >= depth {
		stack = stack[:len(stack)-1]
	}
	return stack
}

func (o *outline) read() error {
	o.byKey, o.board = map[string]int{}, isBoard(o.lines)
	for i := range o.lines {
		var err error
		switch l := &o.lines[i]; l.kind {
		case hidden:
		case heading:
			err = o.readHeading(l)
		case box:
			err = o.readBox(l)
		default:
			o.readDetail(l, &o.lines[max(i-1, 0)])
		}
		if err != nil {
			return err
		}
	}
	o.reportSkipped()
	for i := range o.items {
		o.finishTask(i + 1)
	}
	return nil
}

func (o *outline) readHeading(l *line) error {
	o.reportSkipped()
	o.boxes, o.listField = nil, field{}
	o.headings = closeFrom(o.headings, l.indent)
	for o.section != nil && o.section.level >= l.indent {
		o.section = o.section.parent
	}
	unit, isUnit := o.labels[l.number]
	around := innermost(o.headings)
	if around != 0 && unit.id.text != "" && unit.id == o.items[around-1].id {
		isUnit = false // "Task 3 notes", within Task 3
	}
	switch {
	case isUnit && o.dialect != specKit:
		return o.readUnit(l, unit, around)
	case around != 0:
		o.describe(around, l)
	case l != o.title:
		o.section = newSection(o.section, l, o.literal(l.text, plainTitle))
	}
	return nil
}

func (o *outline) readUnit(l *line, unit label, around int) error {
	task := messages.PlanTask{Line: int(l.number), Parent: around}
	_, leading := cutHeadingStatus(clip.Bytes(l.text, 8))
	task.Title, task.Status = cutHeadingStatus(unit.title)
	if unit.id.text == "" && !leavesOnlyMark(unit.title, task.Title) {
		task.Title, task.Status = unit.title, ""
	}
	task.Title, task.Status = cmp.Or(task.Title, l.text), cmp.Or(task.Status, leading)
	if strings.HasPrefix(l.text, "~~") {
		task.Title, task.Status = strings.Replace(task.Title, "~~", "", 1), cmp.Or(task.Status, messages.Completed)
	}
	position, err := o.add(task, item{id: unit.id, heading: true})
	o.headings = append(o.headings, opened{position, l.indent})
	o.unitCount++
	return err
}

// leavesOnlyMark reports whether a title lost no word with its status: our own headings are taken as written.
func leavesOnlyMark(written, title string) bool {
	lost := draft.Word(strings.Replace(written, title, "", 1))
	return lost == "" || lost == "x"
}

func (o *outline) readBox(l *line) error {
	o.listField = field{}
	o.boxes = closeFrom(o.boxes, l.indent-1) // one space is a slip, not a level
	around, number := innermost(o.headings), int(l.number)
	label, hasID := o.labels[l.number]
	text, optional := cutOptional(l.text)
	switch {
	case around != 0 && o.dialect == headed:
		o.check(around, l.mark, text)
		o.describe(around, l)
		return nil
	case len(o.boxes) > 0 && innermost(o.boxes) == 0, len(o.boxes) == 0 && o.isCheck(label, hasID):
		o.boxes = append(o.boxes, opened{0, l.indent})
		o.skipped.line, o.skipped.count = cmp.Or(o.skipped.line, number), o.skipped.count+1
		return nil
	case text == "":
		o.Warn(number, "This box has no text, so it was left out.")
		return nil
	}
	task := messages.PlanTask{Line: number, Parent: cmp.Or(innermost(o.boxes), around)}
	task.Title, task.Status = text, o.statusOf(l)
	if hasID {
		var starred bool
		task.Title, starred = cutOptional(label.title)
		optional = optional || starred
	}
	if optional {
		task.Tags = []string{"optional"}
	}
	if column := o.section.column(); column != "" && l.mark == ' ' && len(o.boxes) == 0 && !o.Strict && (o.board || column != messages.Completed) {
		if task.Status = column; column.Settled() {
			o.Warn(number, "This box is open, but the heading above it says that the task is %s. The heading was followed.", column)
		}
	}
	position, err := o.add(task, item{id: label.id, counted: label.counted})
	o.boxes = append(o.boxes, opened{position, l.indent})
	return err
}

// isCheck reports whether a box outside every task is a check on the work, and not work itself.
func (o *outline) isCheck(label label, hasID bool) bool {
	purpose := o.section.purpose()
	switch o.dialect {
	case specKit:
		pastPhases := !hasID && purpose == anyTopic && len(o.items) > 0 && o.items[len(o.items)-1].section.within(phaseTopic) != nil
		return label.id.prefix != "t" && (purpose == checkTopic || pastPhases || hasID && checkFamilies[label.id.prefix])
	case numbered:
		return purpose == checkTopic && (!hasID || label.id.prefix != "")
	case headed:
		checks := purpose == checkTopic || o.section != nil && o.section.checks
		stray := purpose != workTopic && o.unitCount > 1 && (o.section == nil || o.section.topic != phaseTopic)
		return (!hasID || label.counted) && (checks || stray) || checkFamilies[label.id.prefix]
	case listed:
		return !o.Strict && len(o.Tasks) > 0 && purpose == checkTopic && doneHeading.MatchString(clip.Bytes(o.section.title, 200))
	}
	return false
}

var checkFamilies = draft.Vocabulary(map[bool]string{true: "sc ac fr nfr chk"})

func (o *outline) reportSkipped() {
	o.leftOut(o.skipped.line, o.skipped.count, "in a checklist that belongs to no task")
	o.skipped.line, o.skipped.count = 0, 0
}

// add makes a task, unless the file has listed it before, and returns its position.
func (o *outline) add(task messages.PlanTask, it item) (int, error) {
	it.section, task.Code = o.section, it.id.text
	parallel := false
	if o.dialect == exported {
		task.Code, task.Title = cutCode(task.Title)
	} else {
		written := task.Title
		parallel = cutLabels(&task)
		task.Title = cmp.Or(plainTitle(task.Title), it.id.text, strings.TrimSpace(written), "Untitled")
		switch {
		case it.id.text != "" && o.dialect == listed:
			it.alias = it.id.text + " " + written
		case it.id.text == "" && written != task.Title:
			it.alias = written
		}
	}
	if section := o.section; section != nil {
		if o.dialect == specKit {
			section = cmp.Or(section.within(phaseTopic), section)
		}
		task.Phase = section.title
	}
	key := ""
	if it.id.text != "" {
		key = it.id.key()
		if first := o.byKey[key]; first != 0 && o.relisted(first, task, it) {
			return first, nil
		}
		task.Parent = o.parentByNumber(it.id, task.Parent)
	}
	position, err := o.Add(task)
	if err != nil {
		return 0, err
	}
	o.items = append(o.items, it)
	o.byKey[key] = position
	o.Place(position).Parallel = parallel
	o.referTitle(position, task)
	return position, nil
}

func (o *outline) referTitle(position int, task messages.PlanTask) {
	if !o.Strict && (strings.ContainsAny(task.Title, "0123456789") || hangs(task.Title)) {
		o.refer(reference{position, task.Line, field{value: task.Title}, true})
	}
}

// relisted reports whether a task only repeats an earlier one in another section, and updates that one.
func (o *outline) relisted(position int, again messages.PlanTask, it item) bool {
	first, earlier := o.Task(position), &o.items[position-1]
	alike := gist(first.Title) == gist(again.Title)
	switch {
	case earlier.heading != it.heading && (alike || !earlier.counted && !it.counted): // a list of the headings
		if it.heading {
			first.Title, first.Phase, earlier.section, earlier.heading = again.Title, again.Phase, it.section, true
		}
	case earlier.section == it.section || !alike,
		it.id.prefix == "" && earlier.section.column() == "" && it.section.column() == "": // numbering may start again
		return false
	}
	if first.Status == "" || first.Status == messages.Pending {
		first.Status = cmp.Or(again.Status, first.Status)
	}
	o.Warn(again.Line, "%s is also listed on line %d. They are one task, which is %s.", o.Label(position), first.Line, cmp.Or(first.Status, messages.Pending))
	o.referTitle(position, again)
	return true
}

// gist is a title without the tags, owners and estimates that trail it in a TODO list.
func gist(title string) string {
	title = clip.Bytes(title, messages.MaxTitleChars)
	for _, mark := range []string{" #", " @", " ~"} {
		title, _, _ = strings.Cut(title, mark)
	}
	return draft.Word(title)
}

// parentByNumber prefers the number to the indent, where the two disagree.
func (o *outline) parentByNumber(child id, byIndent int) int {
	if byIndent != 0 {
		if around := o.items[byIndent-1].id.text; around != "" && strings.TrimRightFunc(child.text, unicode.IsLetter) == around {
			return byIndent // 1.10a, within 1.10
		}
	}
	stem, ok := child.stem()
	if !ok {
		return byIndent
	}
	if parent := o.byKey[stem.key()]; parent != 0 {
		return parent
	}
	// 1.0 is the parent of 1.1, unless a heading is group 1 and both are its tasks.
	zero := id{stem.text + ".0", stem.prefix}
	if parent := o.byKey[zero.key()]; parent != 0 && child != zero && (o.section == nil || labelOf(o.section.title).id != stem) {
		return parent
	}
	return byIndent
}

func (o *outline) finishTask(position int) {
	task, it := o.Task(position), &o.items[position-1]
	task.Description = o.description(it)
	if it.heading && task.Status == "" {
		task.Status = cmp.Or(it.section.column(), messages.Pending)
		if len(task.Checklist) > 0 && !slices.ContainsFunc(task.Checklist, func(c messages.CheckItem) bool { return !c.Done }) {
			task.Status = messages.Completed
		}
	}
}
