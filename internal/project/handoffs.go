package project

import (
	"cmp"
	"slices"
	"strings"

	m "taskhelix/messages"
)

// pendingHandoffs leaves out those whose time has passed. Like staleness, that expiry is derived and never stored.
type pendingHandoffs struct {
	all      set
	byTask   sets[int]
	earliest m.Time // none expires before this; 0 if none expires
}

func (p *Project) handoffChanged(n int, old, h *handoff) {
	if old != nil {
		p.fileHandoff(n, old, false)
	}
	if h != nil {
		p.fileHandoff(n, h, p.handoffStatus(h) == m.HandoffPending)
	}
	p.indexes.touch(handoffKind, n)
}

func (p *Project) fileHandoff(n int, h *handoff, pending bool) {
	index := &p.pendingHandoffs
	if index.byTask == nil {
		index.byTask = sets[int]{}
	}
	index.all.include(n, pending)
	index.byTask.include(h.Task, n, pending)
	if pending && h.ExpiresAt != 0 {
		index.earliest = min(cmp.Or(index.earliest, h.ExpiresAt), h.ExpiresAt)
	}
}

func (p *Project) handoffStatus(h *handoff) m.HandoffStatus {
	if h.Status == m.HandoffPending && h.ExpiresAt != 0 && h.ExpiresAt <= p.now {
		return m.HandoffExpired
	}
	return h.Status
}

func (p *Project) lapseHandoffs() {
	if index := &p.pendingHandoffs; index.earliest != 0 && index.earliest <= p.now {
		index.earliest = 0
		for _, n := range slices.Clone(index.all) {
			p.handoffChanged(n, nil, p.handoffs.get(n))
		}
	}
}

func (p *Project) handoffView(n int) m.Handoff {
	h := p.handoffs.get(n)
	v := h.Handoff
	v.ID, v.TaskID, v.TaskCode, v.Status = p.idOf(m.HandoffPrefix, n), p.taskID(h.Task), p.task(h.Task).Code, p.handoffStatus(h)
	return v
}

func (p *Project) findHandoff(id string) (int, error) {
	if n := numberIn(id, p.stem(m.HandoffPrefix), p.handoffs.len()); n != 0 {
		return n, nil
	}
	return 0, p.notFound("handoff", id, "handoff-read")
}

func checkHandoff(h *m.Handoff) error {
	return cmp.Or(checkGiven("summary", h.Summary), checkTitle("to_agent", h.To), checkJSON("context", h.Context), checkChoice("status", h.Status, m.HandoffStatuses))
}

func (p *Project) offerHandoff(r m.OfferHandoff) (*m.HandoffWritten, error) {
	caller := &p.call.Caller
	h := &handoff{Key: caller.Key, Handoff: m.Handoff{
		From: caller.Agent, To: strings.TrimSpace(r.To), Summary: r.Summary, Context: r.Context,
		Status: m.HandoffPending, CreatedAt: p.now, UpdatedAt: p.now, ExpiresAt: r.ExpiresAt,
	}}
	task, err := p.findOptionalTask(r.Task)
	if err = cmp.Or(err, checkHandoff(&h.Handoff)); err != nil {
		return nil, err
	}
	if p.handoffStatus(h) != m.HandoffPending {
		return nil, m.Invalid.Errorf("expires_at is %s, which has passed. Give a later time, or none.", r.ExpiresAt)
	}
	if task != 0 {
		t := p.draft(task)
		if t.Claim == nil || p.checkHolder(task, r.Claim) != nil {
			return nil, m.Forbidden.Errorf("Only the holder of %s can hand it off, and you do not hold it. Claim it first, give its claim token, or leave the task out.", p.label(task))
		}
		h.Task, h.Token, t.Handoff = task, t.Claim.Token, p.handoffs.len()+1
		p.save(task, t)
		p.touch(task, r.Claim)
	}
	n := add(p, &p.handoffs, h)
	if h.To != "" {
		p.notify(notice{Handoff: n, Text: "Handoff " + p.idOf(m.HandoffPrefix, n) + " from " + quote(h.From) + " waits for you: " + excerpt(h.Summary) + " Accept or reject it with handoff-write."})
	}
	return &m.HandoffWritten{Handoff: p.handoffView(n)}, nil
}

func (p *Project) settleHandoff(r m.SettleHandoff) (*m.HandoffWritten, error) {
	n, err := p.findHandoff(r.ID)
	if err = cmp.Or(err, checkGiven("status", string(r.Status)), checkChoice("status", r.Status, m.HandoffStatuses[1:])); err != nil {
		return nil, err
	}
	caller, h := &p.call.Caller, p.handoffs.get(n)
	if status := p.handoffStatus(h); status != m.HandoffPending {
		return nil, m.Conflict.Errorf("The handoff %s is already %s, and is settled only once. Ask %s for a new one.", r.ID, status, quote(h.From))
	}
	named, sender := strings.EqualFold(h.To, caller.Agent), h.Key == caller.Key && h.From == caller.Agent
	switch {
	case h.To == "", caller.Person, sender && r.Status != m.HandoffAccepted:
	case !named:
		return nil, m.Forbidden.Errorf("The handoff %s is for %s, and you called as %s. Give that name as agent if it is yours; otherwise leave it to them.", r.ID, quote(h.To), quote(caller.Agent))
	case p.call.BorrowedName && h.Key != caller.Key:
		return nil, m.Forbidden.Errorf("The handoff %s is for %s, which is another key than yours. Leave it to them.", r.ID, quote(h.To))
	}
	p.settle(n, r.Status)
	reply := &m.HandoffWritten{Handoff: p.handoffView(n)}
	if r.Status == m.HandoffAccepted && h.Task != 0 {
		if reply.Grant, err = p.inherit(h, reply.Handoff.ID); err != nil {
			return nil, err
		}
	}
	return reply, nil
}

// inherit gives the caller the task of a handoff that it accepts.
func (p *Project) inherit(h *handoff, id string) (*m.Grant, error) {
	n, why := h.Task, automatic("Handed off by "+quote(h.From)+" in "+id+".")
	switch c := p.task(n).Claim; {
	case c != nil && (c.Token == h.Token || c.Key == h.Key && c.Agent == h.From && !c.needsToken()):
		if err := p.checkFilesFree(n, p.task(n).Files); err != nil {
			return nil, err
		}
		// The sender let go by choice, so its name is good again if the task comes back. A namesake's is not.
		terms := claim{Ousted: c.Ousted}
		if c.heldBy(&p.call.Caller) {
			terms.Ousted = c.ousted()
		}
		p.tellHolder(n, p.task(n), "accepted in "+id, why)
		p.shift(n, m.InProgress, why, p.newClaim(terms))
	case c != nil && p.holds(c, ""): // it has picked the task since the sender let go
		picked, err := p.keep(n, *c)
		if err != nil {
			return nil, err
		}
		return picked.Grant, nil
	default:
		if _, err := p.take(n, why, claim{}); err != nil {
			return nil, err
		}
	}
	return p.grant(n), nil
}

func (p *Project) settle(n int, status m.HandoffStatus) {
	h := *p.handoffs.get(n)
	h.Status, h.SettledBy, h.UpdatedAt = status, p.call.Caller.Agent, p.now
	put(p, &p.handoffs, n, &h)
}

func (p *Project) expireHandoffs(task int) (expired bool) {
	pending := slices.Clone(p.pendingHandoffs.byTask[task])
	for _, n := range pending {
		p.settle(n, m.HandoffExpired)
	}
	return len(pending) > 0
}

func (p *Project) listHandoffs(r m.ListHandoffs) (*m.HandoffList, error) {
	if err := cmp.Or(checkChoice("status", r.Status, m.HandoffStatuses), checkText("query", r.Query)); err != nil {
		return nil, err
	}
	fits := func(n int) bool {
		h := p.handoffs.get(n)
		return (r.Status == "" || r.Status == p.handoffStatus(h)) &&
			(r.From == "" || strings.EqualFold(r.From, h.From)) && (r.To == "" || strings.EqualFold(r.To, h.To))
	}
	var found found
	var err error
	switch {
	case r.ID != "":
		n, err := p.findHandoff(r.ID)
		if err != nil {
			return nil, err
		}
		found.page, found.total = []int{n}, 1
	case !blank(r.Query):
		found, err = p.search(p.handoffIndex(), r.Query, r.Page, func(n uint32) bool { return fits(int(n)) })
	default:
		found = pageOf(r.Page, p.handoffs.len(), fits)
	}
	return &m.HandoffList{Paging: m.Paging{Total: found.total, Offset: r.Offset}, Handoffs: mapped(found.page, p.handoffView)}, err
}
