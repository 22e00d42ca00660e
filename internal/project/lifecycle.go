package project

import (
	"cmp"
	"fmt"
	"slices"

	m "taskhelix/messages"
)

// moves is the state machine.
var moves = map[m.Status][]m.Status{
	m.Backlog:    {m.Pending, m.Canceled},
	m.Pending:    {m.Backlog, m.InProgress, m.Blocked, m.Canceled},
	m.InProgress: {m.Pending, m.Blocked, m.Completed, m.Failed, m.Canceled},
	m.Blocked:    {m.Pending, m.InProgress, m.Canceled},
	m.Failed:     {m.Pending, m.InProgress, m.Canceled},
	m.Completed:  {m.Pending, m.InProgress},
	m.Canceled:   {m.Backlog, m.Pending, m.InProgress},
}

// draft returns a copy of a task to change and save.
func (p *Project) draft(n int) *task {
	t := *p.task(n)
	return &t
}

func (p *Project) save(n int, t *task) {
	t.UpdatedAt = p.now
	put(p, &p.tasks, n, t)
}

// move is the one way from a status to another, for a caller who may give a claim's token.
// A move into in_progress takes the claim on these terms.
func (p *Project) move(n int, to m.Status, why m.Comment, token string, terms claim) (m.Change, error) {
	if err := p.checkMove(n, to, token); err != nil {
		return m.Change{}, err
	}
	if to == m.InProgress {
		return p.shift(n, to, why, p.newClaim(terms)), nil
	}
	return p.shift(n, to, why, nil), nil
}

func (p *Project) checkMove(n int, to m.Status, token string) error {
	t := p.task(n)
	if t.Claim == nil && token != "" && to != m.InProgress && to != m.Canceled {
		return p.claimEnded(n)
	}
	if !slices.Contains(moves[t.Status], to) {
		return m.Invalid.Errorf("%s is %s and cannot become %s. It may move to %s.%s", p.label(n), t.Status, to, list(moves[t.Status]), p.detour(t.Status, to))
	}
	if t.Claim != nil && to != m.Canceled {
		if err := p.checkHolder(n, token); err != nil {
			return err
		}
	}
	switch to {
	case m.InProgress:
		return p.checkStart(n)
	case m.Completed:
		if open := int(p.node(n).openChildren); open > 0 {
			return m.NotReady.Errorf("%s has unfinished subtasks: %s. Complete or cancel them first.", p.label(n), p.labels(p.unsettledChildren(n), open))
		}
	}
	return nil
}

func (p *Project) detour(from, to m.Status) string {
	switch {
	case from == m.Completed && to == m.Canceled:
		return p.call.Caller.Advice(" Use task-delete to cancel it.", " Reopen it first.")
	case (to == m.Completed || to == m.Failed) && slices.Contains(moves[from], m.InProgress):
		return p.call.Caller.Advice(" Pick it first.", " Start it first.")
	}
	return ""
}

func (p *Project) unsettledChildren(n int) (first []int) {
	for _, child := range p.node(n).children {
		if p.task(child).unsettled() {
			if first = append(first, child); len(first) == labelsShown {
				break
			}
		}
	}
	return first
}

func (p *Project) checkStart(n int) error {
	if !p.node(n).canStart() {
		return m.NotReady.Errorf("%s cannot start: %s. See to that first, or %s a task that is ready.", p.label(n), p.obstacle(n),
			p.call.Caller.Advice("call task_pick with no task_id for", "choose"))
	}
	return p.checkFilesFree(n, p.task(n).Files)
}

// obstacle says why a task cannot start.
func (p *Project) obstacle(n int) string {
	unmet := slices.DeleteFunc(slices.Clone(p.prerequisites(n)), func(d int) bool { return p.task(d).Status == m.Completed })
	if len(unmet) > 0 {
		return "it waits for " + p.labels(unmet, len(unmet))
	}
	ancestor := p.task(n).Parent
	for p.node(ancestor).held {
		ancestor = p.task(ancestor).Parent
	}
	return fmt.Sprintf("it is part of %s, which is %s", p.label(ancestor), p.task(ancestor).Status)
}

// shift makes a move that has been checked, with all that follows from it. The task ends up with claim c.
// If that replaces another claim, the caller tells its holder how.
func (p *Project) shift(n int, to m.Status, why m.Comment, c *claim) m.Change {
	old, t := p.task(n), p.draft(n)
	firstFreed := len(p.freed)
	t.Status, t.Claim, t.CompletedAt = to, c, 0
	if c != nil {
		t.Agent, t.Role, t.Model = c.Agent, cmp.Or(p.call.Caller.Role, t.ForRole), p.call.Caller.Model
	}
	if to == m.Completed {
		t.CompletedAt = p.now
		p.tally.Completed = latestFirst(p.tally.Completed, n, evidenceShown)
	}
	if to.Settled() {
		why.Text += aftermath(old.Claim, p.expireHandoffs(n))
	}
	why.PreviousStatus, why.NextStatus = old.Status, to
	change := m.Change{From: old.Status, Changed: []string{"status"}, CommentID: p.comment(n, t, why)}
	p.save(n, t)

	if c != nil {
		change.Claim = c.Token
	} else {
		p.tellHolder(n, old, "moved to "+string(to), why)
	}
	if to.Open() && !old.Status.Open() {
		p.reopen(n)
	}
	if to == m.Canceled {
		change.Canceled = p.cancelDescendants(n)
	}
	if t.broken() > 0 {
		change.Stranded = p.someOf(p.node(n).dependents, func(d int) bool { return p.node(d).stranded })
	}
	change.Freed = p.someOf(distinct(p.freed[firstFreed:], itself), func(f int) bool { return f != n && p.node(f).ready() })
	return change
}

// aftermathMark sets what the project adds to a comment apart from the caller's own words.
const aftermathMark = "\n\n[taskhelix: "

func aftermath(released *claim, expired bool) string {
	switch {
	case released != nil && expired:
		return aftermathMark + "claim released; pending handoffs expired]"
	case released != nil:
		return aftermathMark + "claim released]"
	case expired:
		return aftermathMark + "pending handoffs expired]"
	}
	return ""
}

func (p *Project) cancelDescendants(n int) m.Some {
	if len(p.node(n).children) == 0 {
		return m.Some{}
	}
	open := slices.DeleteFunc(p.descendants(nil, n), func(d int) bool { return !p.task(d).Status.Open() })
	why := automatic("Canceled with " + p.task(n).Code + ", which it is part of.")
	for _, d := range slices.Backward(open) { // deepest first, so each finds nothing left to cancel
		p.shift(d, m.Canceled, why, nil)
	}
	return p.someOf(open, nil)
}

// canceledUnder appends a task's canceled subtasks, and theirs, to list.
func (p *Project) canceledUnder(list []int, n int) []int {
	for _, child := range p.node(n).children {
		if p.task(child).Status == m.Canceled {
			list = p.canceledUnder(append(list, child), child)
		}
	}
	return list
}

// reopen brings a merged project back for a task that was added or reopened.
func (p *Project) reopen(n int) {
	if p.info().Merged {
		p.setMerged(false, "Project reopened for "+p.label(n)+".")
	}
}

func (p *Project) deleteTasks(r m.DeleteTasks) (*m.Written, error) {
	if len(r.Tasks) == 0 {
		return nil, m.Invalid.Errorf("No task is named. Give id, code, ids or codes.")
	}
	if err := cmp.Or(checkCount("The list of tasks", len(r.Tasks)), checkText("comment", r.Comment)); err != nil {
		return nil, err
	}
	if err := p.checkRepeats(mapped(r.Tasks, p.taskNamed)); err != nil {
		return nil, err
	}
	reply := &m.Written{Changes: make([]m.Change, len(r.Tasks))}
	for i, name := range r.Tasks {
		n, err := p.findTask(name)
		if err != nil {
			return nil, err
		}
		if p.task(n).Status != m.Canceled {
			reply.Changes[i] = p.shift(n, m.Canceled, saidOr(r.Comment, "Deleted."), nil)
		}
		reply.Changes[i].Task = p.view(n)
	}
	reply.Counts = p.counts
	return reply, nil
}
