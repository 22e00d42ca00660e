package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

const (
	exportVersionKey = "taskhelix_export"
	exportVersion    = 1
)

// An export is our own JSON: the whole Plan, and the version of its layout.
type export struct {
	Version int           `json:"taskhelix_export"`
	Plan    messages.Plan `json:"plan"`
}

func writeExport(out *bytes.Buffer, p messages.Plan) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(export{exportVersion, p})
}

func readExport(d *draft.Draft, text string) error {
	count := 0
	for task := range (value{strings.TrimSpace(text), 1}).record().peek("plan").record().peek("tasks").elements() {
		if count++; count > messages.MaxTasks { // before they are decoded, which takes far more room
			return draft.TooManyTasks(task.line)
		}
	}
	var file export
	err := json.Unmarshal([]byte(text), &file)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return jsonError(text, 0)
	}
	if file.Version > exportVersion {
		return messages.Invalid.Errorf("This export is of version %d, and this taskhelix reads version %d. Upgrade taskhelix.", file.Version, exportVersion)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return messages.Invalid.Errorf("Line %d: %s cannot be a %s. Correct it, or export the project again.", lineAt(text, int(mismatch.Offset)-1), mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return messages.Invalid.Errorf("The export does not read: %v. Correct it, or export the project again.", err)
	}
	if file.Version != exportVersion {
		return messages.Invalid.Errorf(`This JSON has no %q version. Give the output of "taskhelix export --format json".`, exportVersionKey)
	}

	tasks := file.Plan.Tasks
	d.Plan, d.Strict, d.Staged = file.Plan, true, true
	d.Tasks = tasks[:0] // each goes back where it was
	if d.Order != "" && !slices.Contains(messages.Orders, d.Order) {
		d.Refuse(0, "%s is no order. Use declared, phases or sequence.", draft.Quote(string(d.Order)))
	}
	for i := range d.Handoffs {
		d.Handoffs[i].Context = compact(d.Handoffs[i].Context)
	}
	d.Progress = nil // which goes by lines, and these tasks have none
	for _, task := range tasks {
		needs := task.DependsOn
		task.DependsOn, task.Metadata = nil, compact(task.Metadata)
		if string(task.Metadata) == "null" {
			task.Metadata = nil
		}
		position, err := d.Add(task)
		if err != nil {
			return err
		}
		if fault := exportFault(task, needs, len(tasks)); fault != "" {
			d.Refuse(0, "Task %d, %s, %s. Correct it, or export the project again.", position, d.Label(position), fault)
			d.Task(position).Parent = 0
			continue
		}
		for _, on := range needs {
			d.Depend(position, on, 0)
		}
	}
	return nil
}

func exportFault(task messages.PlanTask, needs []int, count int) string {
	switch {
	case strings.TrimSpace(task.Title) == "":
		return "has no title"
	case task.Status != "" && !slices.Contains(messages.Statuses, task.Status):
		return "has an unknown status"
	case task.Priority < 0 || task.Priority > messages.LowestPriority:
		return "has a priority outside 1 to 5"
	case task.Stage < 0:
		return "has a stage below 0"
	case task.Parent < 0 || task.Parent > count:
		return "has a parent that is not in the file"
	case slices.ContainsFunc(needs, func(on int) bool { return on < 1 || on > count }):
		return "depends on a task that is not in the file"
	}
	return ""
}

// compact undoes the indenting of JSON that has been decoded, and so is valid.
func compact(raw json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if json.Compact(&out, raw) != nil {
		return raw
	}
	return out.Bytes()
}
