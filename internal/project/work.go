package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	m "taskhelix/messages"
)

func (p *Project) pick(r m.PickTask) (*m.Picked, error) {
	n, err := p.findOptionalTask(r.Task)
	if err = cmp.Or(err, checkWish(r.Wish)); err != nil {
		return nil, err
	}
	if r.Resume {
		if held := p.facets.get(holderFacet, identityOf(p.call.Caller)); n == 0 && !held.IsEmpty() {
			n = int(held.Minimum())
		}
		if current := p.task(n).Claim; current != nil && current.heldBy(&p.call.Caller) {
			c := *current
			c.Token, c.Provisional, c.Wish.LeaseSeconds = newToken(), false, cmp.Or(r.LeaseSeconds, c.Wish.LeaseSeconds)
			return p.keep(n, c)
		}
	}
	if n != 0 {
		return p.pickNamed(n, r.Wish, "")
	}
	if p.call.Patient && !p.CanServe(p.call) {
		return nil, ErrWait
	}
	return p.pickBest(r.Wish)
}

// CanServe reports whether a waiting pick has its answer: a task, or that none is open.
func (p *Project) CanServe(call *Call) bool {
	return p.counts.Open() == 0 || p.best(call.Request.(m.PickTask).Wish, call.Caller.Agent) != 0
}

// Openings grows whenever CanServe may have become true for some call.
func (p *Project) Openings() int { return p.openingsYet }

// Barren reports that CanServe is false for every call.
func (p *Project) Barren() bool { return p.readyCount == 0 && p.counts.Open() > 0 }

func (p *Project) pickNamed(n int, wish m.Wish, comment string) (*m.Picked, error) {
	t := p.task(n)
	// The slower of two agents must not do a finished task again; reopening is a choice, with a comment.
	switch t.Status {
	case m.Completed:
		return nil, p.alreadyCompleted(n)
	case m.Canceled:
		return nil, m.Invalid.Errorf("%s is canceled. To reopen it, move it to %s%s.", p.label(n), list(moves[t.Status]), p.call.Caller.Advice(" with task-write", ""))
	}
	if _, err := p.take(n, saidOr(comment, "Claimed."), claim{Wish: wish}); err != nil {
		return nil, err
	}
	grant := p.grant(n)
	if t.Claim != nil {
		grant.TakenFrom = t.Claim.Agent
	}
	return &m.Picked{Offer: m.Offer{Grant: grant}}, nil
}

func (p *Project) alreadyCompleted(n int) error {
	return m.Conflict.Errorf("%s is already completed, by %s. %s", p.label(n), quote(p.task(n).Agent),
		p.call.Caller.Advice("Call task_pick with no task_id for another task, or reopen it with task-write.", "Reopen it, or choose another task."))
}

func (p *Project) pickBest(wish m.Wish) (*m.Picked, error) {
	if n := p.best(wish, p.call.Caller.Agent); n != 0 {
		return p.pickNamed(n, wish, "")
	}
	verdict, reason := p.whyNothing()
	return &m.Picked{Offer: m.Offer{Verdict: verdict, Reason: reason}}, nil
}

// best returns the ready task of highest priority, then the earliest, that an agent with this wish may have; or 0.
func (p *Project) best(wish m.Wish, agent string) int {
	filters := p.labelled(wish.Phase, wish.Tags)
	// Where no task was written for a role, a role only describes the agent.
	if wish.Role != "" && !p.facets.get(roleFacet, "").IsEmpty() {
		filters = append(filters, p.facets.get(roleFacet, fold(wish.Role)))
	}
	for priority := m.HighestPriority; priority <= m.LowestPriority; priority++ {
		candidates := intersect(p.facets.get(readyFacet, rank(priority)), filters)
		if assigned := p.facets.get(assigneeFacet, ""); candidates.Intersects(assigned) {
			candidates = roaring.AndNot(candidates, roaring.AndNot(assigned, p.facets.get(assigneeFacet, fold(agent))))
		}
		for n := range each(candidates) {
			if holder, _ := p.leases.reserved.Overlapping(n, p.task(n).Files); holder == 0 {
				return n
			}
		}
	}
	return 0
}

func (p *Project) whyNothing() (m.Verdict, string) {
	if live := p.leases.live; len(live) > 0 {
		var holders []string
		for _, l := range firstOf(live, 5) {
			holders = append(holders, p.task(l.task).Claim.holder()+" holds "+p.label(l.task))
		}
		if more := len(live) - len(holders); more > 0 {
			holders = append(holders, fmt.Sprintf("%d more are claimed", more))
		}
		return m.Wait, fmt.Sprintf("%s. The next lease ends at %s.%s", strings.Join(holders, "; "), live[0].end, p.unfitting())
	}
	if p.readyCount > 0 {
		return m.Wait, "Nobody holds a task." + p.unfitting()
	}
	if p.counts.Open()+p.counts.Failed == 0 {
		return m.AllDone, fmt.Sprintf("%d of %d tasks are completed.", p.counts.Completed, p.counts.Total())
	}
	var reasons []string
	name := func(kind string, tasks *roaring.Bitmap) {
		if !tasks.IsEmpty() {
			reasons = append(reasons, kind+": "+p.labels(slice(nil, tasks, 0, 5), count(tasks))+".")
		}
	}
	name("Failed", p.withStatus(m.Failed))
	name("Blocked", p.withStatus(m.Blocked))
	name("Waiting on a failed or canceled task", p.facets.get(strandedFacet, ""))
	name("In the backlog", p.withStatus(m.Backlog))
	return m.NeedsAPerson, strings.Join(reasons, " ")
}

func (p *Project) unfitting() string {
	if p.readyCount == 0 {
		return ""
	}
	return fmt.Sprintf(" Ready, but outside your filters, assigned to others or overlapping reserved files: %d.", p.readyCount)
}

func (p *Project) complete(r m.CompleteTask) (*m.Finished, error) {
	n, err := p.findTask(r.Task)
	if err = cmp.Or(err, checkGiven("evidence", r.Evidence), checkText("commit_id", r.CommitID), checkList("changed_files", r.ChangedFiles, m.MaxTextBytes)); err != nil {
		return nil, err
	}
	switch status := p.task(n).Status; {
	case status == m.Completed:
		return nil, p.alreadyCompleted(n)
	case status == m.Pending && r.Claim == "":
		if _, err := p.take(n, automatic("Claimed."), claim{}); err != nil {
			return nil, err
		}
	}
	if r.CommitID != "" || len(r.ChangedFiles) > 0 {
		t := p.draft(n)
		if t.CommitID = cmp.Or(r.CommitID, t.CommitID); len(r.ChangedFiles) > 0 {
			t.ChangedFiles = slices.Clone(r.ChangedFiles)
		}
		p.save(n, t)
	}
	ended := p.task(n).Claim
	change, err := p.move(n, m.Completed, said(r.Evidence), r.Claim, claim{})
	if err != nil {
		return nil, err
	}
	reply := p.finished(n, change)
	if r.Next {
		wish := ended.Wish
		if ended.Provisional {
			wish.LeaseSeconds = 0
		}
		// The worker may have shown only its token, and the next claim must be in its name too.
		if caller := &p.call.Caller; !caller.Named && caller.Key == ended.Key && r.Claim != "" {
			defer p.actAs(ended.Agent, wish.Role, "")()
		}
		picked, err := p.pickBest(wish)
		if err != nil {
			return nil, err
		}
		reply.Next, reply.Counts = &picked.Offer, p.counts
	}
	return reply, nil
}

// actAs changes, until restore is called, what is given of the caller's name, role and model.
func (p *Project) actAs(agent, role, model string) (restore func()) {
	if agent == "" && role == "" && model == "" {
		return func() {}
	}
	caller := &p.call.Caller
	was := *caller
	caller.Agent, caller.Named = cmp.Or(agent, was.Agent), was.Named || agent != ""
	caller.Role, caller.Model = cmp.Or(role, was.Role), cmp.Or(model, was.Model)
	return func() { *caller = was }
}

func (p *Project) fail(r m.FailTask) (*m.Finished, error) {
	n, err := p.findTask(r.Task)
	if err = cmp.Or(err, checkGiven("reason", r.Reason)); err != nil {
		return nil, err
	}
	change, err := p.move(n, m.Failed, said(r.Reason), r.Claim, claim{})
	if err != nil {
		return nil, err
	}
	return p.finished(n, change), nil
}

func (p *Project) finished(n int, change m.Change) *m.Finished {
	change.Task = p.view(n)
	return &m.Finished{Change: change, Counts: p.counts}
}
