package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/internal/plan/markdown"
	"taskhelix/messages"
)

// A row is a task whose links are still names.
type row struct {
	messages.PlanTask
	parent string
	needs  string
}

// A column reads and writes one field of a task as text. Its reader's error gives the next step.
type column struct {
	name    string
	aliases string // in order of preference
	read    func(r *row, cell string) error
	write   func(r *row) string
}

// errUnclear keeps a cell in the metadata, where another error refuses its row.
var errUnclear = errors.New("unclear")

var columns = []column{
	textColumn("task_code", "code key issuekey taskid id", func(r *row) *string { return &r.Code }),
	textColumn("title", "tasktitle taskname summary task name subject", func(r *row) *string { return &r.Title }),
	textColumn("phase", "milestone section", func(r *row) *string { return &r.Phase }),
	textColumn("description", "details notes", func(r *row) *string { return &r.Description }),
	{"status", "state", readStatus, func(r *row) string { return string(r.Status) }},
	{"priority", "", readPriority, func(r *row) string { return numberText(r.Priority) }},
	textColumn("parent", "parentcode parenttask parentid", func(r *row) *string { return &r.parent }),
	textColumn("depends_on", "dependencies depends deps blockedby", func(r *row) *string { return &r.needs }),
	{"checklist", "", readChecklist, writeChecklist},
	listColumn("tags", "labels", func(r *row) *[]string { return &r.Tags }),
	textColumn("assignee", "assignedto", func(r *row) *string { return &r.Assignee }),
	textColumn("agent", "", func(r *row) *string { return &r.Agent }),
	textColumn("role", "", func(r *row) *string { return &r.Role }),
	textColumn("for_role", "", func(r *row) *string { return &r.ForRole }),
	textColumn("model", "", func(r *row) *string { return &r.Model }),
	textColumn("doc_path", "", func(r *row) *string { return &r.DocPath }),
	listColumn("files", "", func(r *row) *[]string { return &r.Files }),
	listColumn("decision_refs", "", func(r *row) *[]string { return &r.DecisionRefs }),
	listColumn("issue_refs", "", func(r *row) *[]string { return &r.IssueRefs }),
	countColumn("est_tokens", func(r *row) *int { return &r.EstTokens }),
	textColumn("commit_id", "", func(r *row) *string { return &r.CommitID }),
	listColumn("changed_files", "", func(r *row) *[]string { return &r.ChangedFiles }),
	countColumn("order_stage", func(r *row) *int { return &r.Stage }),
	timeColumn("created_at", "created", func(r *row) *messages.Time { return &r.CreatedAt }),
	timeColumn("updated_at", "updated", func(r *row) *messages.Time { return &r.UpdatedAt }),
	timeColumn("completed_at", "finishedat", func(r *row) *messages.Time { return &r.CompletedAt }),
	{"metadata", "", readMetadata, func(r *row) string { return string(r.Metadata) }},
}

func textColumn(name, aliases string, field func(*row) *string) column {
	return column{name, aliases,
		func(r *row, cell string) error { *field(r) = cell; return nil },
		func(r *row) string { return *field(r) }}
}

func listColumn(name, aliases string, field func(*row) *[]string) column {
	return column{name, aliases,
		func(r *row, cell string) error { *field(r) = splitList(cell); return nil },
		func(r *row) string { return joinList(*field(r)) }}
}

// splitList reads a JSON array, or items separated by commas, semicolons or line breaks.
func splitList(cell string) []string {
	var items []string
	if strings.HasPrefix(cell, "[") && json.Valid([]byte(cell)) {
		if json.Unmarshal([]byte(cell), &items) != nil {
			return value{raw: cell}.texts()
		}
		return items
	}
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// joinList uses JSON only for a list that would not read back without it.
func joinList(items []string) string {
	if plain := strings.Join(items, ", "); slices.Equal(splitList(plain), items) {
		return plain
	}
	return jsonText(items)
}

// A count may have its thousands set apart in any country's way, or a fraction of nothing.
var count = regexp.MustCompile(`^(\d{1,3}(?:[,.' \x{a0}\x{202f}’]\d{3})+|\d+)(?:[.,]0{1,2})?$`)

func countColumn(name string, field func(*row) *int) column {
	read := func(r *row, cell string) error {
		if found := count.FindStringSubmatch(cell); found != nil {
			cell = draft.Word(found[1])
		}
		number, err := strconv.ParseUint(cell, 10, 31)
		if err != nil {
			return errors.New("Write a whole number below two billion")
		}
		*field(r) = int(number)
		return nil
	}
	return column{name, "", read, func(r *row) string { return numberText(*field(r)) }}
}

func numberText(number int) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(number)
}

func timeColumn(name, aliases string, field func(*row) *messages.Time) column {
	read := func(r *row, cell string) error {
		var ok bool
		if *field(r), ok = parseTime(cell); !ok {
			return errUnclear
		}
		return nil
	}
	write := func(r *row) string {
		if *field(r) == 0 {
			return ""
		}
		return field(r).Std().Format("2006-01-02T15:04:05.000Z")
	}
	return column{name, aliases, read, write}
}

func readStatus(r *row, cell string) error {
	var ok bool
	if r.Status, ok = markdown.StatusOf(cell); !ok {
		return errors.New("Use backlog, pending, in_progress, blocked, failed, completed or canceled")
	}
	return nil
}

func readPriority(r *row, cell string) error {
	priority, ok := draft.Priority(cell)
	if !ok {
		return errors.New("Use 1 (the highest) to 5, or critical, high, medium or low")
	}
	r.Priority = priority
	return nil
}

func readMetadata(r *row, cell string) error {
	var out bytes.Buffer
	if json.Compact(&out, []byte(cell)) != nil || out.Bytes()[0] != '{' {
		return errors.New(`Write a JSON object, such as {"key": "value"}`)
	}
	r.Metadata = out.Bytes()
	return nil
}

// readChecklist reads JSON, or an item a line with or without its box.
func readChecklist(r *row, cell string) error {
	if strings.HasPrefix(cell, "[{") && json.Unmarshal([]byte(cell), &r.Checklist) == nil {
		return nil
	}
	r.Checklist = nil
	for text := range strings.Lines(cell) {
		text = strings.TrimPrefix(strings.TrimSpace(text), "- ")
		box := strings.ToLower(clip.Bytes(text, len("[ ]")))
		if box == "[ ]" || box == "[x]" {
			text = strings.TrimSpace(text[len(box):])
		}
		if text != "" {
			r.Checklist = append(r.Checklist, messages.CheckItem{Text: text, Done: box == "[x]"})
		}
	}
	return nil
}

func writeChecklist(r *row) string {
	lines := make([]string, len(r.Checklist))
	for i, item := range r.Checklist {
		if lines[i] = "[ ] " + item.Text; item.Done {
			lines[i] = "[x] " + item.Text
		}
	}
	var back row
	if plain := strings.Join(lines, "\n"); readChecklist(&back, plain) == nil && slices.Equal(back.Checklist, r.Checklist) {
		return plain
	}
	return jsonText(r.Checklist)
}
