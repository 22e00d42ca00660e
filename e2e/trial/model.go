package trial

import (
	"strings"
	"time"

	"taskhelix/messages"
)

// This file is the sequential specification: docs/tasks.md for one task, and the rules of one budget.

const (
	conflict  = Outcome(messages.Conflict)
	forbidden = Outcome(messages.Forbidden)
	exhausted = Outcome(messages.BudgetExhausted)

	// drift allows for the difference between the test's clock and the store's, over one lease.
	drift = 20 * time.Millisecond
	// leaseAfterExit is what a claim keeps when its stdio server is killed, which the history does not record.
	leaseAfterExit = 5 * time.Minute
	defaultLease   = messages.DefaultLeaseSeconds * time.Second
)

// names is a set that == can compare.
type names string

func (n names) has(name string) bool   { return strings.Contains(string(n), "<"+name+">") }
func (n names) with(name string) names { return n + names("<"+name+">") }

type taskState struct {
	status   messages.Status
	comments int   // one for each move
	accepted names // handoffs
	claim
}

type claim struct {
	grantedBy int    // an op
	holder    string // empty if nobody holds the task
	token     string // empty if no client has learned it
	ousted    names
	lease     time.Duration
	// The lease ends between these, since it began somewhere within an op.
	earliest, latest time.Duration
}

func (c claim) mayBeStale(o op) bool { return c.holder != "" && o.to >= c.earliest }
func (c claim) mayBeLive(o op) bool  { return c.holder != "" && o.from <= c.latest }

func (c claim) heldBy(agent, token string) bool {
	if token != "" {
		return token == c.token
	}
	return agent == c.holder && !c.ousted.has(agent)
}

func (s taskState) moved(to messages.Status) taskState {
	s.status, s.claim = to, claim{}
	s.comments++
	return s
}

func (s taskState) renewed(o op, lease time.Duration) taskState {
	s.lease, s.earliest, s.latest = lease, o.from+min(lease, leaseAfterExit)-drift, o.to+lease+drift
	return s
}

func (s taskState) granted(o op, lease time.Duration) taskState {
	next := s.moved(messages.InProgress)
	next.claim = claim{grantedBy: o.id, holder: o.agent, token: o.answer.Claim}
	if s.holder != "" {
		next.ousted = s.ousted.with(s.holder)
	}
	return next.renewed(o, lease)
}

func (s taskState) after(o op) (next []taskState) {
	// Near the end of a lease an op may both succeed and be refused.
	either := func(succeeds bool, then taskState, refused bool, refusal Outcome) []taskState {
		if succeeds && o.may(OK) {
			next = append(next, then)
		}
		if refused && o.outcome == refusal {
			next = append(next, s)
		}
		return next
	}
	free, done, holds := s.status == messages.Pending, s.status == messages.Completed, s.heldBy(o.agent, o.token)
	switch o.verb {
	case pick:
		return either(free || s.mayBeStale(o), s.granted(o, o.lease), done || s.mayBeLive(o), conflict)
	case renew:
		return either(holds, s.renewed(o, o.lease), !holds, conflict)
	case release:
		return either(holds, s.moved(messages.Pending), !holds, conflict)
	case giveBack:
		return either(s.grantedBy == o.claim, s.moved(messages.Pending), false, "")
	case complete:
		if free && o.token == "" {
			return either(true, s.moved(messages.InProgress).moved(messages.Completed), false, "")
		}
		return either(holds, s.moved(messages.Completed), !holds, conflict)
	case offer:
		return either(holds, s.renewed(o, s.lease), !holds, forbidden)
	case accept:
		settled := s
		settled.accepted = s.accepted.with(o.handoff.id)
		switch {
		case done || s.accepted.has(o.handoff.id):
			return either(false, s, true, conflict)
		case s.heldBy("", o.handoff.token) || s.heldBy(o.handoff.from, ""):
			heir := settled.granted(o, defaultLease)
			if o.agent != s.holder { // a sender lets go by choice
				heir.ousted = s.ousted
			}
			return either(true, heir, false, "")
		case holds: // it has picked the task since the sender let go
			if s.token == "" {
				settled.token = o.answer.Claim
			}
			return either(o.outcome == Unknown || settled.token == o.answer.Claim, settled.renewed(o, s.lease), false, "")
		}
		return either(free || s.mayBeStale(o), settled.granted(o, defaultLease), s.mayBeLive(o), conflict)
	case look:
		saw := o.answer
		timely := s.mayBeStale(o)
		if !saw.Coordination.Stale {
			timely = s.holder == "" || s.mayBeLive(o)
		}
		return either(timely && saw.Status == s.status && saw.Coordination.Holder == s.holder && saw.CommentsTotal == s.comments, s, false, "")
	}
	panic(o.verb)
}

const firstBudget = 20

type budgetState struct {
	total, spent int64
	safe         int64 // the part of spent that a write has taken to the disk with it
}

func (s budgetState) after(o op) (next []budgetState) {
	only := func(legal bool) []budgetState {
		if legal {
			return []budgetState{s}
		}
		return nil
	}
	switch o.verb {
	case setBudget:
		s = budgetState{total: o.total}
		return only(o.may(OK))
	case lookAtBudget:
		return only(o.outcome == OK && o.answer.Total == s.total && o.answer.Spent == s.spent)
	case paidRead, paidWrite:
		if s.spent >= s.total {
			return only(o.outcome == exhausted)
		}
		if s.spent++; o.verb == paidWrite && o.outcome == OK {
			s.safe = s.spent
		}
		return only(o.may(OK))
	case refund:
		s.spent = max(s.spent-1, 0)
		s.safe = min(s.safe, s.spent)
		return only(true)
	case crash:
		for spent := s.safe; spent <= s.spent; spent++ {
			next = append(next, budgetState{s.total, spent, s.safe})
		}
		return next
	}
	panic(o.verb)
}
