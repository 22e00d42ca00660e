package prompt

import (
	"strconv"
	"strings"

	"taskhelix/messages"
)

// maxBriefBytes leaves a reply room for the lines round a brief.
const maxBriefBytes = 70_000

// An Outcome is what a finished task left behind.
type Outcome struct {
	Task               messages.TaskRef
	Evidence, CommitID string
	ChangedFiles       []string
}

// A Brief is what an agent needs to know to start a task.
type Brief struct {
	Task                   messages.Task
	Parent                 *messages.TaskRef
	Dependencies           []Outcome // the first 20, the ancestors' too
	DependenciesTotal      int
	Children, OpenChildren int
	Failures               []messages.Comment // newest first
	Notes                  []messages.Comment // the latest plain comments, newest first
	Handoff                *messages.Handoff
	Decisions              []messages.Memory
}

// Render lays out task_pick's brief, with guidance newest first. It has no heading above level 3.
func (b *Brief) Render(guidance []messages.Entry, guidanceTotal int) string {
	var advice []part
	if len(guidance) > 0 {
		advice = append(advice, headed("### Guidance from people (newest first)", guidanceList(guidance, guidanceTotal).lay))
	}
	return strings.TrimSuffix(b.lay(maxBriefBytes, advice...), "\n")
}

func guidanceList(entries []messages.Entry, total int) list {
	return texts(entries, total, "see project_logs", func(e messages.Entry) (string, string) {
		label := from(e.Agent)
		if e.TaskCode != "" {
			label += ", on " + oneLine(e.TaskCode, nameBytes)
		}
		return label, e.Message
	})
}

func from(agent string) string {
	if agent == "" {
		return "Note"
	}
	return "From " + oneLine(agent, nameBytes)
}

// lay ends in one newline, unless nothing fits.
func (b *Brief) lay(room int, first ...part) string {
	head := b.head(room / 3)
	if len(head) > room {
		return ""
	}
	parts := b.parts(first)
	if len(parts) == 0 {
		return head
	}
	// A part may vanish for want of room, so room is kept to say so.
	note := "(More is left out; " + b.fetch() + ".)\n"
	laid := share(room-len(head)-len(note)-1, parts...)
	text := head + "\n" + strings.Join(laid, "")
	for _, l := range laid {
		if l == "" && len(text)+len(note) <= room {
			return text + note
		}
	}
	return text[:len(text)-1]
}

func (b *Brief) fetch() string { return "see task-read id=" + b.Task.ID }

// head names the task, and adds the short facts about it that fit.
func (b *Brief) head(room int) string {
	t := &b.Task
	head := "Task " + oneLine(t.Code, nameBytes) + " (" + t.ID + "): " + oneLine(t.Title, max(room/2, 80)) + "\n"
	cut := false
	add := func(label, value string) {
		if value == "" {
			return
		}
		if line := label + oneLine(value, max(room/4, 120)) + "\n"; len(head)+len(line) <= room {
			head += line
			cut = cut || strings.HasSuffix(line, ellipsis+"\n")
		} else {
			cut = true
		}
	}
	if b.OpenChildren > 0 {
		add("Subtasks: ", strconv.Itoa(b.OpenChildren)+" of "+strconv.Itoa(b.Children)+" still open; they must end before this task can complete.")
	} else if b.Children > 0 {
		add("Subtasks: ", "all "+strconv.Itoa(b.Children)+" children are done. Check their work against this task; do not redo it.")
	}
	add("Files: ", strings.Join(t.Files, ", "))
	if b.Parent != nil {
		add("Part of ", b.Parent.ID+": "+b.Parent.Title)
	}
	add("Phase: ", t.Phase)
	add("Doc: ", t.DocPath)
	add("Issues: ", strings.Join(t.IssueRefs, ", "))
	add("Tags: ", strings.Join(t.Tags, ", "))
	if cut {
		head += "(Some fields are cut; " + b.fetch() + ".)\n"
	}
	return head
}

// parts adds those that have something to say.
func (b *Brief) parts(parts []part) []part {
	add := func(heading string, l list) {
		if l.given > 0 {
			parts = append(parts, headed(heading, l.lay))
		}
	}
	if description := b.Task.Description; strings.TrimSpace(description) != "" {
		parts = append([]part{func(room int) string {
			return fitted(description, room, b.fetch(), func(text string) string { return block(text) + "\n" })
		}}, parts...)
	}
	if len(b.Task.Checklist)+len(b.Dependencies)+len(b.Failures)+len(b.Notes)+len(b.Decisions) == 0 && b.Handoff == nil {
		return parts
	}
	fetch := b.fetch()
	add("### Checklist", list{given: len(b.Task.Checklist), fetch: fetch, cuts: true, item: func(i, room int) string {
		c, box := b.Task.Checklist[i], "- [ ] "
		if c.Done {
			box = "- [x] "
		}
		return box + oneLine(c.Text, room-len(box)-1) + "\n"
	}})
	if h := b.Handoff; h != nil {
		add("### Handoff", texts([]*messages.Handoff{h}, 1, "see handoff-read id="+h.ID, describeHandoff))
	}
	add("### Earlier failures (newest first)", texts(b.Failures, 0, fetch, describeComment))
	add("### Decisions to follow", texts(b.Decisions, 0, "see memory-read", func(m messages.Memory) (string, string) {
		return "Memory " + oneLine(m.Code, nameBytes) + ", " + oneLine(m.Title, titleBytes), m.Content
	}))
	add("### What its dependencies delivered", texts(b.Dependencies, b.DependenciesTotal, "see task-read", describeDependency))
	add("### Comments (newest first)", texts(b.Notes, 0, fetch, describeComment))
	return parts
}

func describeComment(c messages.Comment) (label, text string) { return from(c.Agent), c.Text }

func describeHandoff(h *messages.Handoff) (label, text string) {
	text = h.Summary
	if len(h.Context) > 0 && string(h.Context) != "null" {
		text += "\nContext: " + string(h.Context)
	}
	return from(h.From) + " (" + h.ID + ", " + string(h.Status) + ")", text
}

func describeDependency(o Outcome) (label, text string) {
	label = o.Task.ID + " (" + oneLine(o.Task.Title, titleBytes) + ")"
	if o.Task.Status != messages.Completed && o.Task.Status != "" {
		label += " [" + string(o.Task.Status) + "]"
	}
	return label, o.delivery()
}

// delivery is the evidence, then the commit and the first changed files.
func (o Outcome) delivery() string {
	const shownFiles = 20
	text := o.Evidence
	if o.CommitID != "" {
		text += " (commit " + o.CommitID + ")"
	}
	if n := len(o.ChangedFiles); n > shownFiles {
		text += " (changed " + strings.Join(o.ChangedFiles[:shownFiles], ", ") + " and " + strconv.Itoa(n-shownFiles) + " more)"
	} else if n > 0 {
		text += " (changed " + strings.Join(o.ChangedFiles, ", ") + ")"
	}
	return text
}
