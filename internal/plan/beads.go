package plan

import (
	"cmp"
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

var beadsStatuses = draft.Vocabulary(map[messages.Status]string{
	messages.Pending:    "open",
	messages.InProgress: "inprogress",
	messages.Blocked:    "blocked",
	messages.Completed:  "closed",
})

// An edge is a beads dependency that bears on readiness.
type edge struct {
	position, line int
	kind, target   string
}

func readBeads(d *draft.Draft, text string) error {
	issues, err := beadsIssues(d, text)
	if err != nil {
		return err
	}
	var edges []edge
	byID := map[string]int{}
	for _, r := range issues {
		own := takeEdges(d, r, len(d.Tasks)+1)
		task := beadsTask(d, r)
		position, err := d.Add(task)
		if err != nil {
			return err
		}
		byID[task.Code], edges = position, append(edges, own...)
	}
	if len(d.Tasks)+len(d.Memories) == 0 {
		return messages.Invalid.Errorf(`The file holds no beads issues. Write a fresh one with "bd export -o issues.jsonl".`)
	}
	for _, e := range edges {
		target, task := byID[e.target], d.Task(e.position)
		switch {
		case target == 0 || e.target == "":
			d.Dangling(e.position, e.target, e.line)
		case draft.Word(e.kind) != "parentchild":
			d.Depend(e.position, target, e.line)
		case task.Parent != 0 && task.Parent != target:
			d.Warn(e.line, "%s has more than one parent. %s was kept, and %s left out.", d.Label(e.position), d.Label(task.Parent), d.Label(target))
		default:
			task.Parent = target
		}
	}
	return nil
}

// beadsIssues lists the newest version of each issue that is not deleted, and keeps the memories.
func beadsIssues(d *draft.Draft, text string) ([]*record, error) {
	var issues []*record
	var updated []messages.Time
	indexOf, live := map[string]int{}, 0
	for file, err := range values(text) {
		if err != nil {
			return nil, err
		}
		for v := range file.elements() { // "bd list --json" gives an array
			r := v.record()
			id, kind := r.peek("id").text(), r.take("type").text()
			i, repeated := indexOf[id]
			at, _ := parseTime(r.peek("updatedat").text())
			switch {
			case kind == "memory":
				keepMemory(d, r)
			case id == "" && r.peek("title").isEmpty():
				d.Warn(v.line, "This record is no issue, so it was left out.")
			case repeated && id != "":
				if at >= updated[i] {
					issues[i], updated[i] = r, at
				}
				d.Warn(v.line, "%s is in the file more than once. Its newest version, on line %d, was kept.", draft.Quote(id), issues[i].line)
			case live == messages.MaxTasks && !isDeleted(r):
				return nil, draft.TooManyTasks(v.line)
			default:
				if !isDeleted(r) {
					live++
				}
				indexOf[id], issues, updated = len(issues), append(issues, r), append(updated, at)
			}
		}
	}
	kept := issues[:0]
	for _, r := range issues {
		if isDeleted(r) {
			d.Warn(r.line, "%s was deleted in beads, so it was left out.", draft.Quote(r.peek("id").text()))
		} else {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

func isDeleted(r *record) bool { return draft.Word(r.peek("status").text()) == "tombstone" }

func keepMemory(d *draft.Draft, r *record) {
	content := r.take("value").text()
	title := draft.Shorten(cmp.Or(r.take("key").text(), content))
	switch {
	case content == "":
		d.Warn(r.line, "This memory is empty, so it was left out.")
		return
	case len(content) > messages.MaxTextBytes:
		d.Warn(r.line, "This memory is over 64 KB. It was cut; the whole text stays in the PRD.")
	}
	d.Memories = append(d.Memories, messages.Memory{Type: messages.CodeFact, Title: title, Content: clip.Bytes(content, messages.MaxTextBytes)})
}

// takeEdges leaves the links that do not bear on readiness for the metadata.
func takeEdges(d *draft.Draft, r *record, position int) []edge {
	var edges []edge
	var links []string
	for v := range r.take("dependencies").elements() {
		link := v.record()
		e := edge{position, v.line, cmp.Or(link.peek("type").text(), link.peek("dependencytype").text(), "blocks"), v.text()}
		if v.isObject() {
			e.target = cmp.Or(link.peek("dependsonid").text(), link.peek("id").text())
		}
		switch draft.Word(e.kind) {
		case "waitsfor":
			d.Warn(v.line, "A waits-for link to %s became a dependency on it.", draft.Quote(e.target))
			fallthrough
		case "blocks", "parentchild":
			edges = append(edges, e)
		case "conditionalblocks":
			d.Warn(v.line, "A conditional-blocks link to %s has no equal here, so it is only in the metadata.", draft.Quote(e.target))
			fallthrough
		default:
			links = append(links, jsonText(map[string]string{"type": e.kind, "id": e.target}))
		}
	}
	if parent := r.take("parent").text(); parent != "" {
		edges = append(edges, edge{position, r.line, "parent-child", parent})
	}
	r.keep("links", "["+strings.Join(links, ",")+"]")
	return edges
}

func beadsTask(d *draft.Draft, r *record) messages.PlanTask {
	task := messages.PlanTask{Line: r.line}
	task.Code = r.take("id").text()
	task.Title = r.takeTitle(d, task.Code)
	task.Description = r.takeDescription("Design", "Acceptance criteria", "Notes")
	if draft.Word(r.peek("status").text()) == "hooked" {
		task.Status = messages.InProgress
	} else {
		task.Status = r.takeStatus(d, beadsStatuses)
	}
	if r.peek("istemplate").text() == "true" && task.Status == messages.Pending {
		task.Status = messages.Backlog
	}
	written := strings.TrimLeft(r.peek("priority").text(), "Pp")
	if priority, err := strconv.Atoi(written); err == nil && priority >= 0 && priority < messages.LowestPriority {
		task.Priority = priority + 1
		r.take("priority")
	}
	task.Assignee, task.Tags = r.take("assignee").text(), r.take("labels").texts()
	task.CreatedAt, task.UpdatedAt = r.takeTime("createdat"), r.takeTime("updatedat")
	if task.Status == messages.Completed {
		task.CompletedAt = r.takeTime("closedat")
	}
	task.Comments = commentsOf(r.take("comments"))
	for _, derived := range []string{"dependencycount", "dependentcount", "commentcount", "contenthash"} {
		r.take(derived)
	}
	task.Metadata = r.metadata()
	return task
}
