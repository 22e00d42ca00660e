package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	m "taskhelix/messages"
)

// How many of each kind a status shows.
const (
	statusClaims  = 10
	statusTasks   = 5
	statusThreads = 3
	statusSignals = 10
)

func (p *Project) status(m.GetStatus) (*m.ProjectStatus, error) {
	stranded := p.facets.get(strandedFacet, "")
	return &m.ProjectStatus{
		Summary: p.Summary(), Order: p.info().Order, Claims: p.claims(0, statusClaims),
		Ready:    m.Some{Tasks: mapped(p.bestReady(statusTasks), p.taskRef), Total: p.readyCount},
		Stranded: m.Some{Tasks: mapped(slice(nil, stranded, 0, statusTasks), p.taskRef), Total: count(stranded)},
		Threads:  p.recentThreads(statusThreads), Signals: mapped(firstOf(p.openSignals, statusSignals), p.signalView),
	}, nil
}

func (p *Project) merge(r m.MergeProject) (*m.Standing, error) {
	if open := p.counts.Open(); open > 0 {
		tasks := roaring.FastOr(mapped(openStatuses, p.withStatus)...)
		return nil, m.NotReady.Errorf("The project has open tasks: %s. Complete or cancel them, then merge.", p.labels(slice(nil, tasks, 0, labelsShown), open))
	}
	if failed := p.counts.Failed; failed > 0 && !r.AllowFailed {
		return nil, m.NotReady.Errorf("The project has failed tasks: %s. Retry or cancel them, or merge %s.",
			p.labels(slice(nil, p.withStatus(m.Failed), 0, labelsShown), failed), p.call.Caller.Advice("with allow_failed: true", "allowing failed tasks"))
	}
	reply := &m.Standing{}
	if !p.info().Merged {
		reply.Cleared, _ = p.clearSignals(0)
		p.setMerged(true, fmt.Sprintf("Project merged: %d tasks completed, %d failed.", p.counts.Completed, p.counts.Failed))
	}
	reply.Summary = p.Summary()
	return reply, nil
}

func (p *Project) setMerged(merged bool, event string) {
	a := *p.info()
	a.Merged = merged
	put(p, &p.about, 1, &a)
	p.log(m.LogEvent, event, 0)
}

func (p *Project) signalChanged(n int, _, s *signal) {
	p.openSignals.include(n, s != nil && !s.Cleared)
}

func (p *Project) signalView(n int) m.Signal {
	s := *p.signals.get(n)
	s.TaskID, s.TaskCode = p.taskID(s.Task), p.task(s.Task).Code
	return s.Signal
}

func (p *Project) raiseSignal(r m.RaiseSignal) (*m.Standing, error) {
	task, err := p.findOptionalTask(r.Task)
	if err = cmp.Or(err, checkGiven("reason", r.Reason)); err != nil {
		return nil, err
	}
	if p.info().Merged {
		return nil, m.Invalid.Errorf("The project is merged, so nothing in it can be stuck. Add or reopen a task first.")
	}
	s := &signal{Task: task, Signal: m.Signal{Reason: r.Reason, Agent: p.call.Caller.Agent, CreatedAt: p.now}}
	reply := &m.Standing{}
	if s.Blocked = task != 0 && p.task(task).Status != m.Blocked; s.Blocked {
		if _, err := p.move(task, m.Blocked, said(r.Reason), r.Claim, claim{}); err != nil {
			return nil, err
		}
		reply.Moved = p.someOf([]int{task}, nil)
	}
	add(p, &p.signals, s)
	p.log(m.LogStuck, r.Reason, task)
	reply.Summary = p.Summary()
	return reply, nil
}

func (p *Project) resume(r m.ResumeProject) (*m.Standing, error) {
	task, err := p.findOptionalTask(r.Task)
	if err = cmp.Or(err, checkGiven("reason", r.Guidance)); err != nil {
		return nil, err
	}
	cleared, blocked := p.clearSignals(task)
	for _, n := range blocked {
		p.shift(n, m.Pending, automatic("Resumed, with guidance: "+excerpt(r.Guidance)), nil)
	}
	p.log(m.LogGuidance, r.Guidance, task)
	return &m.Standing{Summary: p.Summary(), Cleared: cleared, Moved: p.someOf(blocked, nil)}, nil
}

// clearSignals clears one task's signals, or all for 0. It returns the tasks that they still block.
func (p *Project) clearSignals(task int) (cleared int, blocked []int) {
	for _, n := range slices.Clone(p.openSignals) {
		if s := *p.signals.get(n); task == 0 || s.Task == task {
			s.Cleared, cleared = true, cleared+1
			put(p, &p.signals, n, &s)
			if s.Blocked && p.task(s.Task).Status == m.Blocked {
				blocked = append(blocked, s.Task)
			}
		}
	}
	return cleared, distinct(blocked, itself)
}

// confirmDeletion describes what is about to go. The actor then clears the store's scope.
func (p *Project) confirmDeletion(r m.DeleteProject) (*m.Standing, error) {
	if r.CreatedAt != 0 && r.CreatedAt != p.info().CreatedAt {
		return nil, m.NotFound.Errorf("That project was deleted already, and a new one has its name. Look at the new one before you delete it.")
	}
	return &m.Standing{Summary: p.Summary()}, nil
}

func (p *Project) prd(m.GetPRD) (*m.PRD, error) {
	reply := &m.PRD{Path: p.info().Path, Format: p.info().Format}
	if text := lookUp[string](p, key(prdKind)); text != nil {
		reply.Text = *text
	}
	return reply, nil
}

func (p *Project) trend(m.GetTrend) (*m.Trend, error) {
	return &m.Trend{Days: slices.SortedFunc(maps.Values(p.days), func(a, b m.Day) int { return cmp.Compare(a.Date, b.Date) })}, nil
}
