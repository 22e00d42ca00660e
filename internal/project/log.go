package project

import (
	"cmp"

	m "taskhelix/messages"
)

func (p *Project) writeLog(r m.WriteLog) (*m.Logged, error) {
	task, err := p.findOptionalTask(r.Task)
	if err = cmp.Or(err, checkGiven("message", r.Message), checkTitle("kind", r.Kind)); err != nil {
		return nil, err
	}
	logged := p.log(cmp.Or(fold(r.Kind), m.LogNote), r.Message, task)
	p.touch(task, "")
	return &m.Logged{Entry: logged}, nil
}

// log adds the caller's entry, about a task or, for 0, about none.
func (p *Project) log(kind, message string, task int) m.Entry {
	e := entry{Task: task, Entry: m.Entry{Kind: kind, Message: message, Agent: p.call.Caller.Agent, CreatedAt: p.now}}
	p.appendEntry(e)
	if kind == m.LogGuidance {
		p.notify(notice{Text: "New guidance from " + quote(e.Agent) + ": " + excerpt(message)})
	}
	return p.entryView(p.tally.Entries, e)
}

func (p *Project) appendEntry(e entry) {
	p.tally.Entries++
	p.record(key(entryKind, 0, p.tally.Entries), &e)
	if e.Kind == m.LogGuidance {
		p.tally.Guidance++
		p.record(key(guidanceKind, 0, p.tally.Guidance), p.tally.Entries)
	}
	if e.Task != 0 {
		t := p.draft(e.Task)
		t.Entries++
		p.record(key(taskLogKind, e.Task, t.Entries), p.tally.Entries)
		put(p, &p.tasks, e.Task, t)
	}
}

func (p *Project) entryView(n int, e entry) m.Entry {
	e.Number, e.TaskID, e.TaskCode = n, p.taskID(e.Task), p.task(e.Task).Code
	return e.Entry
}

func (p *Project) listLog(r m.ListLog) (*m.Log, error) {
	task, err := p.findOptionalTask(r.Task)
	if err != nil {
		return nil, err
	}
	reply := &m.Log{Paging: m.Paging{Offset: r.Offset}}
	switch {
	case task != 0:
		reply.Total = p.task(task).Entries
		reply.Entries = p.entries(recall[int](p, numberedKeys(taskLogKind, task, newestFirst(r.Page, reply.Total))...))
	case r.Guidance:
		reply.Total, reply.Entries = p.tally.Guidance, p.guidanceEntries(r.Page)
	default:
		reply.Total, reply.Entries = p.tally.Entries, p.entries(newestFirst(r.Page, p.tally.Entries))
	}
	return reply, nil
}

func (p *Project) guidanceEntries(page m.Page) []m.Entry {
	return p.entries(recall[int](p, numberedKeys(guidanceKind, 0, newestFirst(page, p.tally.Guidance))...))
}

func (p *Project) entries(numbers []int) []m.Entry {
	views := make([]m.Entry, len(numbers))
	for i, e := range recall[entry](p, numberedKeys(entryKind, 0, numbers)...) {
		views[i] = p.entryView(numbers[i], e)
	}
	return views
}
