package project

import (
	"fmt"
	"slices"

	m "taskhelix/messages"
)

func (p *Project) getTasks(r m.GetTasks) (*m.Details, error) {
	if len(r.Tasks) > m.MaxLimit {
		return nil, m.TooLarge.Errorf("%d tasks are named, and one call shows at most %d. Ask for fewer at a time.", len(r.Tasks), m.MaxLimit)
	}
	reply, bytes := &m.Details{}, 0
	for _, name := range r.Tasks {
		n, err := p.findTask(name)
		if err != nil {
			return nil, err
		}
		if bytes > m.MaxRequestBytes {
			continue
		}
		reply.Tasks = append(reply.Tasks, p.detail(n, r.Comments))
		if len(r.Tasks) > 1 {
			bytes += len(Encode(p.task(n))) + len(Encode(reply.Tasks[len(reply.Tasks)-1].Comments))
		}
	}
	return reply, nil
}

func (p *Project) detail(n int, page m.Page) m.Detail {
	t, d := p.task(n), p.node(n)
	numbers := newestFirst(page, t.Comments)
	slices.Reverse(numbers)
	detail := m.Detail{
		Task: p.view(n), Comments: orEmpty(p.comments(n, numbers)), CommentsTotal: t.Comments,
		Parent: p.parentRef(n), Dependencies: mapped(t.DependsOn, p.taskRef),
		Children: mapped(firstOf(d.children, m.MaxLimit), p.taskRef), ChildrenTotal: len(d.children),
		DependedBy: mapped(firstOf(d.dependents, m.MaxLimit), p.taskRef), DependedByTotal: len(d.dependents),
		WaitsFor: p.waitsFor(n), Moves: moves[t.Status],
	}
	c := &detail.Coordination
	if t.Claim != nil {
		c.ActiveClaimAgent, c.ClaimExpiresAt, c.Stale = new(t.Claim.Agent), t.Claim.ExpiresAt, d.stale
	}
	if pending := p.pendingHandoffs.byTask[n]; len(pending) > 0 {
		latest := p.handoffView(pending[len(pending)-1])
		c.PendingHandoffID, c.PendingHandoffSummary = &latest.ID, &latest.Summary
	}
	return detail
}

func (p *Project) waitsFor(n int) string {
	switch d := p.node(n); {
	case d.ready() || p.task(n).Status != m.Pending:
		return ""
	case !d.canStart():
		return p.obstacle(n)
	case d.openChildren > 0:
		return "its subtasks come first: " + p.labels(p.unsettledChildren(n), int(d.openChildren))
	}
	earlier := p.unsettled[p.frontier]
	return fmt.Sprintf("the plan's order has not reached it, and is at %s", p.labels(firstOf(earlier, 3), len(earlier)))
}
