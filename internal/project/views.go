package project

import (
	"encoding/json"

	m "taskhelix/messages"
)

var emptyObject = json.RawMessage("{}")

// view shares its lists with the row, which is safe because rows never change.
func (p *Project) view(n int) m.Task {
	t, d := p.task(n), p.node(n)
	v := m.Task{ID: p.taskID(n), Fields: t.Fields, DependsOn: p.taskIDs(t.DependsOn), Ready: d.ready(), Stale: d.stale}
	if t.Parent != 0 {
		v.ParentID = new(p.taskID(t.Parent))
	}
	v.Checklist, v.Tags, v.DecisionRefs = orEmpty(t.Checklist), orEmpty(t.Tags), orEmpty(t.DecisionRefs)
	v.IssueRefs, v.Files, v.ChangedFiles = orEmpty(t.issues()), orEmpty(t.Files), orEmpty(t.ChangedFiles)
	if v.Metadata == nil {
		v.Metadata = emptyObject
	}
	return v
}

func (p *Project) taskIDs(tasks []int) []string { return mapped(tasks, p.taskID) }

func (p *Project) taskRef(n int) m.TaskRef {
	t := p.task(n)
	return m.TaskRef{ID: p.taskID(n), Code: t.Code, Title: t.Title, Status: t.Status}
}

func (p *Project) parentRef(n int) *m.TaskRef {
	if parent := p.task(n).Parent; parent != 0 {
		return new(p.taskRef(parent))
	}
	return nil
}

// someOf counts the tasks that pass, or all for a nil test, and names the first.
func (p *Project) someOf(tasks []int, passes func(int) bool) (some m.Some) {
	for _, n := range tasks {
		if passes != nil && !passes(n) {
			continue
		}
		if some.Total++; some.Total <= m.DefaultLimit {
			some.Tasks = append(some.Tasks, p.taskRef(n))
		}
	}
	return some
}
