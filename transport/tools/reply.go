package tools

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

const (
	// shortText is how much of a value an error quotes.
	shortText = 80
	// longestPart fits any title, and cuts longer texts where they share a line.
	longestPart = messages.MaxTitleChars * utf8.UTFMax
	// roomForBody leaves the rest of a reply to its scope, its notices and the words on how to get more.
	roomForBody = messages.MaxReplyBytes - 4000
)

// A reply is text, or a JSON object, being written.
//
// Users' text cannot pose as a line of ours: line flattens it, block indents it,
// and only what comes last, after every line that a script looks for, is verbatim.
type reply struct {
	out []byte
	// bodyAt is where the scope and the notices go; 0 puts them at the end.
	bodyAt   int
	envelope *messages.Envelope
	// notes are about this call, where the envelope's notices are news from the project.
	notes []string
	// rest says how to read what a reply that is too long leaves out.
	rest string
}

func (r *reply) note(sentence string) { r.notes = append(r.notes, sentence) }

// add continues the line.
func (r *reply) add(parts ...string) {
	for _, part := range parts {
		r.out = append(r.out, strings.Map(flatten, clip.Marked(part, longestPart))...)
	}
}

// line ends the line with these parts.
func (r *reply) line(parts ...string) {
	r.add(parts...)
	r.out = append(r.out, '\n')
}

// field writes a labelled line, unless the value is empty.
func (r *reply) field(label, value string) {
	if value != "" {
		r.line(label, ": ", value)
	}
}

// optional continues the line with a value between two texts, unless the value is empty.
func (r *reply) optional(before, value, after string) {
	if value != "" {
		r.add(before, value, after)
	}
}

// block ends the line with a whole text, and indents the text's later lines.
func (r *reply) block(text string) {
	indent := ""
	for line := range strings.Lines(text) {
		r.out = append(r.out, indent...)
		r.out = append(r.out, strings.Map(flatten, strings.TrimRight(line, "\r\n"))...)
		indent = "\n    "
	}
	r.out = append(r.out, '\n')
}

// body starts the part of the reply that follows the scope and the notices.
func (r *reply) body() {
	if r.bodyAt == 0 {
		r.bodyAt = len(r.out)
	}
}

// verbatim ends the reply with a text as it is.
func (r *reply) verbatim(text string) {
	r.body()
	r.out = append(append(r.out, '\n'), text...)
}

func flatten(r rune) rune {
	if r != '\t' && unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
		return ' '
	}
	return r
}

func (r *reply) task(t messages.TaskRef) {
	r.line("[", string(t.Status), "] ", t.ID, ": ", t.Title)
}

// some lists the first of several tasks under a label, unless there are none.
func (r *reply) some(label string, some messages.Some) {
	if some.Total == 0 {
		return
	}
	r.line(label, ":")
	shown := r.fitting(len(some.Tasks), roomForBody*3/4, func(i int) { r.task(some.Tasks[i]) })
	r.more(some.Total - shown)
}

func (r *reply) more(left int) {
	if left > 0 {
		r.line("… and ", strconv.Itoa(left), " more; task-read lists them.")
	}
}

func (r *reply) progress(counts messages.Counts) {
	r.line("Progress: ", strconv.Itoa(counts.Completed), "/", strconv.Itoa(counts.Total()), " tasks")
}

// fitting writes up to n items, as many as end within room but at least one, and returns how many.
func (r *reply) fitting(n, room int, write func(i int)) int {
	for i := range n {
		before := len(r.out)
		if write(i); len(r.out) > room && i > 0 {
			r.out = r.out[:before]
			return i
		}
	}
	return n
}

// paged writes one page of a list: its total, its items, and how to get more.
func (r *reply) paged(label string, paging messages.Paging, n int, write func(i int)) {
	r.line(label, ": ", strconv.Itoa(paging.Total))
	r.body()
	shown := r.fitting(n, roomForBody, write)
	switch next := paging.Offset + shown; {
	case next < paging.Total:
		r.line("Showing ", strconv.Itoa(paging.Offset+1), " to ", strconv.Itoa(next), " of ", strconv.Itoa(paging.Total), ". For more, repeat with offset: ", strconv.Itoa(next), ".")
	case shown == 0 && paging.Total > 0:
		r.line("The offset is past the end. Give a smaller one.")
	}
}

func (r *reply) cover() {
	if r.envelope != nil {
		r.add("Project: ")
		r.project(r.envelope.Project)
		r.line()
		for _, notice := range r.envelope.Notices {
			r.line("Notice: ", notice)
		}
	}
	for _, note := range r.notes {
		r.line("Note: ", note)
	}
}

func (r *reply) project(p messages.ProjectRef) {
	if p.Backlog {
		r.add(p.ID, " (backlog of ", p.Repo, ")")
		return
	}
	r.add(p.ID, " (", clip.Marked(p.Name, 200))
	r.optional(", in ", p.Repo, "")
	r.add(")")
}

func (r *reply) finishText() string {
	r.body()
	end := len(r.out)
	r.cover()
	var whole strings.Builder
	whole.Grow(len(r.out))
	whole.Write(r.out[:r.bodyAt])
	whole.Write(r.out[end:])
	whole.Write(r.out[r.bodyAt:end])
	text := strings.TrimSuffix(whole.String(), "\n")
	if len(text) > messages.MaxReplyBytes {
		ending := "\n" + r.cutNote("the end")
		return clip.Marked(text, messages.MaxReplyBytes-len(ending)) + ending
	}
	return text
}

func (r *reply) cutNote(what string) string {
	return strings.TrimSpace("Cut to fit 80 KB: " + what + ". " + r.rest)
}

func lowBudget(budget *messages.Budget) string {
	return fmt.Sprintf("This key's budget is low: %d of %d calls left. Finish or release your task, and ask the operator to raise it with budget_set.", budget.Remaining, budget.Total)
}

// readOn returns as much of a long text as fits a reply, from the byte that an argument names,
// and tells the caller how to get the rest.
func (c *call) readOn(text, argument string) string {
	const room = roomForBody - 4000 // the record's other fields
	from := len(clip.Bytes(text, c.number(argument)))
	part := clip.Bytes(text[from:], room)
	for c.json {
		size := len(quote(part))
		if size <= room {
			break
		}
		part = clip.Bytes(part, len(part)*(room-100)/size)
	}
	if next := from + len(part); next < len(text) {
		c.note(fmt.Sprintf("This is bytes %d to %d of %d. For the rest, repeat with %s: %d.", from, next, len(text), argument, next))
		if c.json {
			c.put("next_"+argument, next)
		}
	}
	return part
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
