package plan

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"taskhelix/messages"
)

var mermaidStyles = map[messages.Status]string{
	messages.Backlog:    "fill:#f6f8fa,stroke:#8c959f,stroke-dasharray:4",
	messages.Pending:    "fill:#ffffff,stroke:#57606a",
	messages.InProgress: "fill:#ddf4ff,stroke:#0969da",
	messages.Blocked:    "fill:#fff8c5,stroke:#9a6700",
	messages.Failed:     "fill:#ffebe9,stroke:#cf222e",
	messages.Completed:  "fill:#dafbe1,stroke:#1a7f37",
	messages.Canceled:   "fill:#eaeef2,stroke:#8c959f",
}

// writeMermaid draws what must finish first pointing at what waits for it: a solid arrow from a
// dependency, a dotted one from a subtask.
func writeMermaid(out *bytes.Buffer, p messages.Plan) error {
	out.WriteString("flowchart TD\n")
	used := map[messages.Status]bool{}
	for i := range p.Tasks {
		task := &p.Tasks[i]
		status := task.Status
		if mermaidStyles[status] == "" {
			status = messages.Pending
		}
		used[status] = true
		fmt.Fprintf(out, "  t%d[\"%s\"]:::%s\n", i+1, mermaidText(strings.TrimSpace(task.Code+" "+task.Title)), status)
	}
	for i := range p.Tasks {
		for _, on := range p.Tasks[i].DependsOn {
			fmt.Fprintf(out, "  t%d --> t%d\n", on, i+1)
		}
		if parent := p.Tasks[i].Parent; parent != 0 {
			fmt.Fprintf(out, "  t%d -.-> t%d\n", i+1, parent)
		}
	}
	for _, status := range messages.Statuses {
		if used[status] {
			fmt.Fprintf(out, "  classDef %s %s,color:#1f2328\n", status, mermaidStyles[status])
		}
	}
	return nil
}

// mermaidText writes as an entity code each character that Mermaid, its markdown or HTML could act on.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsSpace(r) || unicode.IsControl(r):
			out.WriteByte(' ')
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(".,-/'?", r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	// Mermaid takes "direction LR" for a statement, even between quotes.
	return strings.ReplaceAll(out.String(), "direction ", "direction#32;")
}
