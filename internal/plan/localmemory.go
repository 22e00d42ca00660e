package plan

import (
	"encoding/json"
	"slices"
	"strings"

	"taskhelix/messages"
)

// isMemoryExport recognises local-memory-mcp's export by the columns of its database.
func isMemoryExport(names []string) bool {
	return slices.Contains(names, "id") && slices.Contains(names, "repo") && slices.Contains(names, "task_code")
}

// readMemoryRows reads local-memory-mcp's export, in which each cell is JSON and 5 is the highest priority.
func (t *table) readMemoryRows(l layout, body string) error {
	rows := t.readJSONRows
	for line := range strings.Lines(body) {
		if !json.Valid([]byte("[" + line + "]")) { // a spreadsheet has saved it since
			rows = t.readRows
			break
		}
	}
	err := rows(l, body)
	for i := range t.Tasks {
		if task := &t.Tasks[i]; task.Priority != 0 {
			task.Priority = messages.HighestPriority + messages.LowestPriority - task.Priority
		}
	}
	t.Warn(0, "This is an export from local-memory-mcp, where 5 is the highest priority. Here 1 is, so priorities were reversed.")
	return err
}

func (t *table) readJSONRows(l layout, body string) error {
	number := l.line
	for line := range strings.Lines(body) {
		number++
		var cells []string
		for cell := range (value{raw: "[" + line + "]"}).elements() {
			if cell.isEmpty() {
				cell = value{}
			}
			cells = append(cells, cell.text())
		}
		if len(cells) > 0 {
			if err := t.addRow(number, cells); err != nil {
				return err
			}
		}
	}
	return nil
}
