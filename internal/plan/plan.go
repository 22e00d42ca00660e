// Package plan reads and writes plan files.
package plan

import (
	"encoding/json"
	"io"
	"strings"

	"taskhelix/messages"
)

// Formats are the values of Options.Format.
var Formats = []string{"markdown", "json"}

// ExportFormats are the formats that Write takes.
var ExportFormats = []string{"json"}

// Options adjust Read. The zero value recognises the format and takes its own order.
type Options struct {
	Format   string
	Order    messages.Order
	Filename string // names a plan that does not name itself
	MaxBytes int    // messages.MaxRequestBytes, if 0
	Progress func(done, total int)
}

// Read turns a plan file into a Plan. Its errors are *messages.Error.
func Read(data []byte, options Options) (messages.Plan, error) {
	if len(data) > max(options.MaxBytes, messages.MaxRequestBytes) {
		return messages.Plan{}, messages.TooLarge.Errorf("The plan is over 8 MiB. Split it.")
	}
	text := strings.TrimSpace(string(data))
	if text == "" {
		return messages.Plan{}, messages.Invalid.Errorf("The plan is empty. Write a task as \"- [ ] Title\".")
	}
	var p messages.Plan
	if text[0] == '{' && json.Unmarshal(data, &p) == nil {
		return p, nil
	}
	p = messages.Plan{Format: "markdown", Order: messages.Declared, Source: string(data)}
	needs := map[int][]string{}
	titles := map[string]int{}
	for n, line := range strings.Split(p.Source, "\n") {
		line = strings.TrimSpace(line)
		task := messages.PlanTask{Line: n + 1}
		switch {
		case strings.HasPrefix(line, "- [ ] "):
			task.Title = line[6:]
		case strings.HasPrefix(line, "- [x] "):
			task.Title, task.Status = line[6:], messages.Completed
		case strings.HasPrefix(line, "## Task: "):
			task.Title = line[9:]
		case strings.HasPrefix(line, "# ") && p.Name == "":
			p.Name = line[2:]
		case len(p.Tasks) > 0 && line != "" && line[0] != '#':
			last := len(p.Tasks) - 1
			line = strings.TrimPrefix(line, "> ")
			if names, ok := strings.CutPrefix(line, "Depends on:"); ok {
				needs[last] = append(needs[last], strings.Split(names, ",")...)
			} else {
				p.Tasks[last].Description = strings.TrimSpace(p.Tasks[last].Description + "\n" + line)
			}
		}
		if task.Title != "" {
			p.Tasks = append(p.Tasks, task)
			titles[strings.ToLower(task.Title)] = len(p.Tasks)
		}
	}
	for i := range p.Tasks {
		for _, name := range needs[i] {
			at := titles[strings.ToLower(strings.TrimSpace(name))]
			if at == 0 {
				return messages.Plan{}, messages.Invalid.Errorf("Line %d: no task is called %q. Correct the name.", p.Tasks[i].Line, name)
			}
			p.Tasks[i].DependsOn = append(p.Tasks[i].DependsOn, at)
		}
	}
	if len(p.Tasks) == 0 {
		p.Tasks = []messages.PlanTask{{Fields: messages.Fields{Title: "Complete PRD objectives"}}}
	}
	return p, nil
}

// Write writes a plan in one of ExportFormats.
func Write(w io.Writer, p messages.Plan, format string) error {
	if format != "json" {
		return messages.Invalid.Errorf("%q is no export format. Use one of: %s.", format, strings.Join(ExportFormats, ", "))
	}
	return json.NewEncoder(w).Encode(p)
}
