package project

import (
	"cmp"
	"slices"

	m "taskhelix/messages"
)

// noRole is the ForRole of an exported task that has its holder's role but was written for none.
const noRole = "-"

// export copies only the pointers to the rows, and leaves the rest to Finish.
func (p *Project) export(m.ExportProject) (*m.Exported, error) {
	a, tasks, entries := p.info(), slices.Clone(p.tasks.rows), p.tally.Entries
	reply := &m.Exported{Plan: m.Plan{Name: a.Name, Goal: a.Goal, Format: a.Format, Order: a.Order, Repo: a.Repo, Merged: a.Merged, CreatedAt: a.CreatedAt}}
	plan := &reply.Plan
	readings := p.exportRows(plan)
	memoryCodes := map[string]string{}
	for i, memory := range p.memories.rows {
		memoryCodes[p.idOf(m.MemoryPrefix, i+1)] = memory.Code
	}

	p.call.Finish = func(read Reader) error {
		plan.Tasks = make([]m.PlanTask, len(tasks))
		for i, t := range tasks {
			plan.Tasks[i] = t.planned(memoryCodes)
			readings = append(readings, readingOf(keysOf(commentKind, i+1, 1, t.Comments), func(comments []m.Comment) {
				for j, c := range comments {
					c.ID = j + 1
					plan.Tasks[i].Comments = append(plan.Tasks[i].Comments, c)
				}
			}))
		}
		for n := 1; n <= entries; n++ {
			readings = append(readings, readingOf(keysOf(entryKind, 0, n, n), func(read []entry) {
				e := read[0]
				if e.Number = n; e.Task != 0 {
					e.TaskCode = tasks[e.Task-1].Code
				}
				plan.Log = append(plan.Log, e.Entry)
			}))
		}
		return readAll(read, append(readings, reading{[]string{key(prdKind)}, func(values [][]byte) error {
			if values[0] == nil {
				return nil
			}
			source, err := Decode[string](values[0])
			plan.Source = *source
			return err
		}}))
	}
	return reply, nil
}

func (t *task) planned(memoryCodes map[string]string) m.PlanTask {
	planned := m.PlanTask{Fields: t.Fields, Parent: t.Parent, DependsOn: t.DependsOn, Stage: t.Stage}
	if t.ForRole != t.Role {
		planned.ForRole = cmp.Or(t.ForRole, noRole)
	}
	if len(t.DecisionRefs) > 0 { // ids mean nothing in another project
		planned.DecisionRefs = distinct(mapped(t.DecisionRefs, func(ref string) string { return cmp.Or(memoryCodes[fold(ref)], ref) }), fold)
	}
	return planned
}

// exportRows adds all but the tasks and the log, and returns the readings that add the reports.
func (p *Project) exportRows(plan *m.Plan) (reports []reading) {
	for _, n := range p.openSignals {
		s := p.signalView(n)
		s.TaskID = ""
		plan.Signals = append(plan.Signals, s)
	}
	for _, memory := range p.memories.rows {
		plan.Memories = append(plan.Memories, *memory)
	}
	for i := range p.handoffs.rows {
		h := p.handoffView(i + 1)
		h.ID, h.TaskID = "", ""
		plan.Handoffs = append(plan.Handoffs, h)
	}
	for i, t := range p.threads.rows {
		plan.Threads = append(plan.Threads, m.PlanThread{Thread: t.Thread, TaskCode: p.task(t.Task).Code})
		reports = append(reports, readingOf(keysOf(reportKind, i+1, 1, t.Parts), func(parts []string) {
			plan.Threads[i].Reports = append(plan.Threads[i].Reports, parts...)
		}))
	}
	return reports
}
