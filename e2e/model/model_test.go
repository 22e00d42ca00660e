// Package model_test runs random calls from both tool families against a model that is simple enough to be right.
package model_test

import (
	"cmp"
	"slices"
	"time"
)

type task struct {
	code      string
	status    string
	priority  int
	stage     int
	file      string
	parent    *task
	dependsOn []*task
	claim     *claim
	moves     int // each has a comment
}

type claim struct {
	agent, token string
	ends         time.Time
	lease        time.Duration
	ousted       []string
	provisional  bool
}

type model struct{ tasks []*task }

var moves = map[string][]string{
	"backlog":     {"pending", "canceled"},
	"pending":     {"backlog", "in_progress", "blocked", "canceled"},
	"in_progress": {"pending", "blocked", "completed", "failed", "canceled"},
	"blocked":     {"pending", "in_progress", "canceled"},
	"failed":      {"pending", "in_progress", "canceled"},
	"completed":   {"pending", "in_progress"},
	"canceled":    {"backlog", "pending", "in_progress"},
}

func (t *task) is(statuses ...string) bool { return slices.Contains(statuses, t.status) }
func (t *task) open() bool                 { return t.is("backlog", "pending", "in_progress", "blocked") }
func (t *task) unsettled() bool            { return !t.is("completed", "canceled") }
func (t *task) stale() bool                { return t.claim != nil && !time.Now().Before(t.claim.ends) }
func (t *task) live() bool                 { return t.claim != nil && !t.stale() }

func (t *task) heldBy(agent, token string) bool {
	if t.claim == nil || token != "" {
		return t.claim != nil && token == t.claim.token
	}
	return t.claim.agent == agent && !slices.Contains(t.claim.ousted, agent)
}

func (t *task) prerequisites() []*task {
	if t == nil {
		return nil
	}
	return slices.Concat(t.dependsOn, t.parent.prerequisites())
}

func (t *task) canStart() bool {
	for a := t.parent; a != nil; a = a.parent {
		if a.is("backlog", "blocked") {
			return false
		}
	}
	return !slices.ContainsFunc(t.prerequisites(), func(d *task) bool { return !d.is("completed") })
}

func (m *model) where(fits func(*task) bool) []*task {
	return slices.DeleteFunc(slices.Clone(m.tasks), func(t *task) bool { return !fits(t) })
}

func (m *model) children(parent *task) []*task {
	return m.where(func(t *task) bool { return t.parent == parent })
}

func (m *model) waitsFor(t *task) []*task { return slices.Concat(t.prerequisites(), m.children(t)) }

func (m *model) filesFree(t *task) bool {
	return t.file == "" || len(m.where(func(o *task) bool { return o != t && o.file == t.file && o.live() })) == 0
}

// ready lists the ready tasks, best first.
func (m *model) ready() []*task {
	ready := m.where(func(t *task) bool {
		earlier := m.where(func(o *task) bool { return o.stage != 0 && o.stage < t.stage && o.unsettled() })
		return (t.is("pending") || t.stale()) && t.canStart() && len(earlier) == 0 && !slices.ContainsFunc(m.children(t), (*task).unsettled)
	})
	slices.SortStableFunc(ready, func(a, b *task) int { return cmp.Compare(a.priority, b.priority) })
	return ready
}

// finishable reports whether the tasks could all be completed, one after another.
func (m *model) finishable() bool {
	for _, t := range m.tasks {
		for a, depth := t, 0; a != nil; a, depth = a.parent, depth+1 {
			if depth > len(m.tasks) {
				return false
			}
		}
	}
	done := map[*task]bool{}
	for range m.tasks {
		for _, t := range m.tasks {
			done[t] = done[t] || !slices.ContainsFunc(m.waitsFor(t), func(o *task) bool { return !done[o] })
		}
	}
	return !slices.ContainsFunc(m.tasks, func(t *task) bool { return !done[t] })
}

// hasten brings what a task waits for into its stage.
func (m *model) hasten() {
	for range m.tasks {
		for _, t := range m.tasks {
			for _, o := range m.waitsFor(t) {
				if t.stage != 0 && (o.stage == 0 || o.stage > t.stage) {
					o.stage = t.stage
				}
			}
		}
	}
}

func (m *model) mayStart(t *task) bool {
	return (t.stale() || slices.Contains(moves[t.status], "in_progress")) && t.canStart() && m.filesFree(t)
}

func (m *model) mayMove(t *task, to, agent, token string) bool {
	switch {
	case !slices.Contains(moves[t.status], to):
		return false
	case to == "canceled":
		return true
	case to == "completed" && slices.ContainsFunc(m.children(t), (*task).unsettled):
		return false
	}
	return t.heldBy(agent, token) || t.claim == nil && token == ""
}

func (m *model) start(t *task, agent, token string, lease time.Duration) {
	c := &claim{agent: agent, token: token, lease: lease, ends: time.Now().Add(lease)}
	if t.claim != nil {
		c.ousted = append([]string{t.claim.agent}, t.claim.ousted...)
	}
	t.status, t.claim = "in_progress", c
	t.moves++
}

func (m *model) move(t *task, to string) {
	t.status, t.claim = to, nil
	if t.moves++; to == "canceled" {
		m.cancelBelow(t)
	}
}

func (m *model) cancelBelow(t *task) {
	for _, child := range m.children(t) {
		if child.open() {
			child.status, child.claim = "canceled", nil
			child.moves++
		}
		m.cancelBelow(child)
	}
}

// touch is what any other write does to its writer's claim.
func (m *model) touch(t *task, agent string) {
	if t.heldBy(agent, "") && m.filesFree(t) {
		t.claim.ends = time.Now().Add(t.claim.lease)
	}
}
