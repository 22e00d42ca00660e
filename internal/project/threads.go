package project

import (
	"cmp"
	"slices"

	"taskhelix/internal/prompt"
	m "taskhelix/messages"
)

const partSeparator = "\n\n"

func (p *Project) threadChanged(n int, old, t *thread) {
	p.reporters += int(oneIf(t != nil && t.Parts > 0) - oneIf(old != nil && old.Parts > 0))
	if old != nil && (t == nil || t.Parts < old.Parts) {
		p.indexes.unread(n)
	}
	p.indexes.touch(threadKind, n)
}

func (p *Project) threadView(n int) m.Thread {
	t := p.threads.get(n)
	v := t.Thread
	v.ID, v.TaskID = p.idOf(m.ThreadPrefix, n), p.taskID(t.Task)
	return v
}

func checkTokens(maxTokens int) error {
	return checkRange("max_tokens", maxTokens, m.MinPromptTokens, m.MaxPromptTokens)
}

func (p *Project) startThread(r m.StartThread) (*m.Prompted, error) {
	task, err := p.findOptionalTask(r.Task)
	if err = cmp.Or(err, checkGiven("intent", r.Intent), checkTokens(r.MaxTokens)); err != nil {
		return nil, err
	}
	in, err := p.promptFor(r.Intent, task, r.MaxTokens)
	if err != nil {
		return nil, err
	}
	n := add(p, &p.threads, &thread{Task: task, Thread: m.Thread{Intent: r.Intent, Agent: p.call.Caller.Agent, CreatedAt: p.now, UpdatedAt: p.now}})
	p.touch(task, "")
	return p.prompted(n, in), nil
}

func (p *Project) reportThread(r m.ReportThread) (*m.Prompted, error) {
	if err := cmp.Or(checkGiven("thread_id", r.Thread), checkGiven("report", r.Report), checkText("next_intent", r.NextIntent), checkTokens(r.MaxTokens)); err != nil {
		return nil, err
	}
	n := numberIn(r.Thread, p.stem(m.ThreadPrefix), p.threads.len())
	if n == 0 {
		return nil, p.notFound("thread", r.Thread, "project_status")
	}
	t := *p.threads.get(n)
	t.NextIntent, t.Done, t.UpdatedAt = cmp.Or(r.NextIntent, t.NextIntent), r.Done, p.now
	in, err := p.promptFor(cmp.Or(t.NextIntent, t.Intent), t.Task, r.MaxTokens)
	if err != nil {
		return nil, err
	}
	in.Done = r.Done
	p.appendReport(n, &t, r.Report)
	put(p, &p.threads, n, &t)
	p.tally.Reported = latestFirst(p.tally.Reported, n, fullReports+summarisedReports)
	p.touch(t.Task, "")
	return p.prompted(n, in), nil
}

func (p *Project) appendReport(n int, t *thread, part string) {
	t.Parts++
	t.Summary = prompt.Summarize(t.Summary, part)
	p.record(key(reportKind, n, t.Parts), part)
}

func (p *Project) previewPrompt(r m.PreviewPrompt) (*m.Prompted, error) {
	task, err := p.findOptionalTask(r.Task)
	if err = cmp.Or(err, checkText("intent", r.Intent), checkTokens(r.MaxTokens)); err != nil {
		return nil, err
	}
	in, err := p.promptFor(cmp.Or(r.Intent, p.task(task).Title), task, r.MaxTokens)
	if err != nil {
		return nil, err
	}
	return p.prompted(0, in), nil
}

func (p *Project) listThreads(r m.ListThreads) (*m.ThreadList, error) {
	total := p.threads.len()
	return &m.ThreadList{Paging: m.Paging{Total: total, Offset: r.Offset}, Threads: mapped(newestFirst(r.Page, total), p.threadView)}, nil
}

// recentThreads are those that last started or reported.
func (p *Project) recentThreads(limit int) []m.Thread {
	silent := slices.DeleteFunc(newestFirst(m.Page{Limit: limit}, p.threads.len()), func(n int) bool { return p.threads.get(n).Parts > 0 })
	recent := slices.Concat(firstOf(p.tally.Reported, limit), silent)
	slices.SortStableFunc(recent, func(a, b int) int { return cmp.Compare(p.threads.get(b).UpdatedAt, p.threads.get(a).UpdatedAt) })
	return mapped(firstOf(recent, limit), p.threadView)
}
