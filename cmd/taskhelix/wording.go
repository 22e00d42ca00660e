package main

import (
	"fmt"
	"strings"
	"time"

	"taskhelix/messages"
)

func oneLine(text string) string { return harmless(strings.Join(strings.Fields(text), " ")) }

// indented keeps an agent's lines from passing for ours.
func indented(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
}

func localTime(t messages.Time) string {
	if t == 0 {
		return ""
	}
	return t.Std().Local().Format(time.DateTime)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func titled(project messages.ProjectRef) string {
	return fmt.Sprintf("%s (%s)", oneLine(project.Name), project.ID)
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.2f MB", float64(bytes)/1e6) }

func byStatus(counts messages.Counts) string {
	var parts []string
	for _, status := range messages.Statuses {
		if n := *counts.Of(status); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func lease(end messages.Time, stale bool) string {
	if stale {
		return "stale"
	}
	return "until " + localTime(end)
}

func standing(task messages.Task) string {
	switch {
	case task.Stale:
		return string(task.Status) + " (stale)"
	case task.Ready:
		return string(task.Status) + " (ready)"
	}
	return string(task.Status)
}
