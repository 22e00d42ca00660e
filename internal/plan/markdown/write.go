package markdown

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

var boxMarks = map[messages.Status]rune{messages.Completed: 'x', messages.InProgress: '>', messages.Canceled: '-'}

type writer struct {
	*bytes.Buffer
	tasks    []messages.PlanTask
	children [][]int
	phase    string // of the heading above
	staged   bool   // the order alone would not give the tasks their stages back
}

// Write writes a plan in our own syntax, under a comment that makes Read take it to the letter.
func Write(out *bytes.Buffer, p messages.Plan) {
	order := cmp.Or(p.Order, messages.Declared)
	w := writer{Buffer: out, tasks: p.Tasks, children: draft.Children(p.Tasks)}
	w.staged = !slices.EqualFunc(p.Tasks, draft.Stages(p.Tasks, make([]draft.Place, len(p.Tasks)), order),
		func(task messages.PlanTask, stage int) bool { return task.Stage == stage })

	fmt.Fprintf(w, "<!-- taskhelix export, order: %s -->\n", order)
	if p.Name != "" {
		fmt.Fprintf(w, "# %s\n", escapeHeading(p.Name))
	}
	if p.Goal != "" {
		fmt.Fprintf(w, "\n%s\n", escapeParagraph(p.Goal))
	}
	for i, root := range w.children[0] {
		phase := draft.Shorten(w.tasks[root-1].Phase)
		switch {
		case phase != w.phase && phase == "":
			w.WriteString("\n---\n\n")
		case phase != w.phase:
			fmt.Fprintf(w, "\n## %s\n\n", escapeHeading(phase))
		case i == 0:
			w.WriteString("\n")
		}
		w.phase = phase
		w.task(root, "")
	}
}

func escapeHeading(text string) string {
	text = escapeValue(text, "")
	if unitOf(text).ok {
		text = strings.ReplaceAll(text, ":", entity(':'))
	}
	if stem, ok := strings.CutSuffix(text, "#"); ok {
		return stem + entity('#')
	}
	return text
}

// escapeParagraph makes text one line of prose.
func escapeParagraph(text string) string {
	text = escapeField(escapeValue(text, ""))
	if first, _ := utf8.DecodeRuneInString(text); first != '&' && !unicode.IsLetter(first) && !emphasised.MatchString(text) {
		return escapeFirst(text)
	}
	return text
}

var emphasised = regexp.MustCompile(`^[*_]+\pL`)

func (w *writer) task(position int, indent string) {
	task := &w.tasks[position-1]
	title := escapeValue(task.Title, "")
	if task.Code != "" {
		title = "[" + escape(task.Code, "]") + "] " + title
	} else if strings.HasPrefix(title, "[") {
		title = escapeFirst(title)
	}
	mark, marked := boxMarks[task.Status]
	fmt.Fprintf(w, "%s- [%c] %s\n", indent, cmp.Or(mark, ' '), title)

	indent += "  "
	quoted := func(text string) { w.WriteString(strings.TrimRight(indent+"> "+text, " ") + "\n") }
	field := func(name, value string, wanted bool) {
		if wanted {
			quoted(name + ": " + value)
		}
	}
	if task.Description != "" {
		for text := range strings.SplitSeq(task.Description, "\n") {
			text = escapeField(escape(text, ""))
			if _, _, boxed := quotedBox(&line{kind: quote, text: text}); boxed {
				text = strings.Replace(text, "[", entity('['), 1)
			}
			quoted(text)
		}
	}
	var needs []string
	for _, on := range task.DependsOn {
		needs = append(needs, cmp.Or(w.tasks[on-1].Code, w.tasks[on-1].Title))
	}
	field("Depends on", joinEscaped(needs), len(needs) > 0)
	field("Status", string(task.Status), !marked && task.Status != messages.Pending && task.Status != "")
	field("Priority", strconv.Itoa(task.Priority), task.Priority != messages.DefaultPriority && task.Priority != 0)
	field("Assignee", escapeValue(task.Assignee, ""), task.Assignee != "")
	field("Tags", joinEscaped(task.Tags), len(task.Tags) > 0)
	field("Phase", escapeValue(task.Phase, ""), task.Phase != w.phase)
	field("Stage", strconv.Itoa(task.Stage), w.staged && (task.Stage != 0 || position == 1))
	for _, item := range task.Checklist {
		mark := " "
		if item.Done {
			mark = "x"
		}
		quoted("- [" + mark + "] " + escapeValue(item.Text, ""))
	}
	for _, child := range w.children[position] {
		w.task(child, indent)
	}
}
