package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// A record is an object whose members are taken one by one, by name in any spelling.
// What is left of it becomes metadata.
type record struct {
	line    int
	members []member
}

type member struct {
	key, word string
	value
}

func (v value) record() *record {
	r := &record{line: v.line}
	for key, value := range v.members() {
		r.members = append(r.members, member{key, draft.Word(key), value})
	}
	return r
}

func (r *record) peek(word string) value {
	for _, m := range r.members {
		if m.word == word && !m.isEmpty() {
			return m.value
		}
	}
	return value{line: r.line}
}

func (r *record) take(word string) value {
	for i, m := range r.members {
		if m.word == word && !m.isEmpty() {
			r.members[i].raw = ""
			return m.value
		}
	}
	return value{line: r.line}
}

func (r *record) keep(key, raw string) {
	r.members = append(r.members, member{key: key, value: value{raw: raw}})
}

// takeTime leaves what is no time for the metadata.
func (r *record) takeTime(word string) messages.Time {
	time, ok := parseTime(r.peek(word).text())
	if ok {
		r.take(word)
	}
	return time
}

// takeStatus leaves a word that says more than our status does for the metadata.
func (r *record) takeStatus(d *draft.Draft, exact map[string]messages.Status) messages.Status {
	v := r.peek("status")
	if status, ok := exact[draft.Word(v.text())]; ok || v.isEmpty() {
		r.take("status")
		return cmp.Or(status, messages.Pending)
	}
	status, ok := draft.Status(v.text())
	if !ok {
		d.Warn(v.line, "%s is no status that is known, so the task is pending. The word is in its metadata.", draft.Quote(v.text()))
	}
	return cmp.Or(status, messages.Pending)
}

// takeTitle falls back on the description, then on the code.
func (r *record) takeTitle(d *draft.Draft, code string) string {
	title := r.take("title").text()
	if title == "" {
		first, _, _ := strings.Cut(r.peek("description").text(), "\n")
		title = draft.Shorten(cmp.Or(first, code, "Untitled"))
		d.Warn(r.line, "This task has no title, so it is called %s.", draft.Quote(title))
	}
	return title
}

// takeDescription joins the description and the other texts that tell a worker what to do, under these headings.
func (r *record) takeDescription(headings ...string) string {
	var parts []string
	for _, heading := range append([]string{"Description"}, headings...) {
		text := strings.Join(r.take(draft.Word(heading)).texts(), "\n")
		if text != "" && heading != "Description" {
			text = "**" + heading + "**\n\n" + text
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// metadata is the record's own metadata, and the members that were not taken.
func (r *record) metadata() json.RawMessage {
	var own []member
	if r.peek("metadata").isObject() {
		own = r.take("metadata").record().members
	}
	out := bytes.NewBufferString("{")
	used := map[string]bool{}
	for i, m := range append(own, r.members...) {
		if m.isEmpty() && i >= len(own) {
			continue
		}
		if used[m.key] {
			m.key += "_" + strconv.Itoa(i+1)
		}
		if used[m.key] = true; out.Len() > 1 {
			out.WriteByte(',')
		}
		out.WriteString(jsonText(m.key) + ":")
		_ = json.Compact(out, []byte(m.raw)) // it is valid
	}
	if out.Len() == 1 {
		return nil
	}
	return append(out.Bytes(), '}')
}

// jsonText encodes plain data, and leaves <, > and & readable.
func jsonText(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return strings.TrimSuffix(out.String(), "\n")
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04",
	"2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2 15:04:05Z07:00", "2006-1-2 15:04:05 Z0700",
	"2006/1/2", "2006/1/2 15:04", "2006/1/2 15:04:05", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
}

// parseTime reads the dates whose day cannot be taken for the month. Without a zone they are in UTC.
func parseTime(text string) (messages.Time, bool) {
	if text == "" {
		return 0, false
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil && t.UTC().Year() >= 1 && t.UTC().Year() <= 9999 {
			return messages.At(t), true
		}
	}
	return 0, false
}

// commentsOf reads a list of comments as beads and local-memory-mcp write them.
func commentsOf(list value) []messages.Comment {
	var comments []messages.Comment
	for v := range list.elements() {
		r := v.record()
		comment := messages.Comment{
			ID:        len(comments) + 1,
			Text:      cmp.Or(r.peek("text").text(), r.peek("comment").text(), v.text()),
			Agent:     cmp.Or(r.peek("author").text(), r.peek("agent").text()),
			CreatedAt: r.takeTime("createdat"),
		}
		comment.PreviousStatus, _ = draft.Status(r.peek("previousstatus").text())
		comment.NextStatus, _ = draft.Status(r.peek("nextstatus").text())
		if comment.Text != "" {
			comments = append(comments, comment)
		}
	}
	return comments
}
