package prompt

import (
	"strconv"
	"strings"

	"taskhelix/messages"
)

// A Remaining task is one that is yet to be done.
type Remaining struct {
	Task      messages.TaskRef
	DependsOn []string
}

// withEvidence is how many of the latest completed tasks show theirs.
const withEvidence = 5

func (in *Input) completed(room int) string {
	const fetch = "see task-read status=completed"
	// However long the evidence, it leaves half the room to titles.
	evidenceRoom := max(room/2/min(max(len(in.Completed), 1), withEvidence), leastItem)
	return list{given: len(in.Completed), total: in.CompletedTotal, fetch: fetch, item: func(i, _ int) string {
		o := in.Completed[i]
		line := "- " + o.Task.ID + ": " + oneLine(o.Task.Title, titleBytes) + "\n"
		if evidence := o.delivery(); i < withEvidence && evidence != "" && !in.briefed(o.Task.ID) {
			line += fitted(evidence, evidenceRoom, "see task-read", func(text string) string {
				if strings.Contains(text, "\n") {
					return "  Evidence:\n" + quoted(text, "  > ")
				}
				return "  Evidence: " + text + "\n"
			})
		}
		return line
	}}.lay(room)
}

// briefed reports whether the brief gives this task's evidence already.
func (in *Input) briefed(id string) bool {
	if in.Brief != nil {
		for _, d := range in.Brief.Dependencies {
			if d.Task.ID == id {
				return true
			}
		}
	}
	return false
}

func (in *Input) remaining(room int) string {
	return list{given: len(in.Remaining), total: in.RemainingTotal, fetch: "see task-read", item: func(i, _ int) string {
		const shownDependencies = 5
		r, depends := in.Remaining[i], "none"
		if n := len(r.DependsOn); n > shownDependencies {
			depends = strings.Join(r.DependsOn[:shownDependencies], ", ") + " and " + strconv.Itoa(n-shownDependencies) + " more"
		} else if n > 0 {
			depends = strings.Join(r.DependsOn, ", ")
		}
		return "- [" + string(r.Task.Status) + "] " + r.Task.ID + ": " + oneLine(r.Task.Title, titleBytes) + " (depends: " + depends + ")\n"
	}}.lay(room)
}
