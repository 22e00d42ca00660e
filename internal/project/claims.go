package project

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	m "taskhelix/messages"
)

// leaseAfterExit is what is left to a claim whose stdio server has gone: enough for an editor to restart.
const leaseAfterExit = 5 * time.Minute

// An identity is a key and an agent's name, so that one key cannot pose as another.
func identityOf(c m.Caller) string { return c.Key + "\x00" + c.Agent }
func (c *claim) identity() string  { return c.Key + "\x00" + c.Agent }

func (c *claim) heldBy(caller *m.Caller) bool { return c.Key == caller.Key && c.Agent == caller.Agent }

// needsToken says that the holder's identity is also a former holder's, and so proves nothing.
func (c *claim) needsToken() bool {
	return len(c.Ousted) > 0 && slices.Contains(c.Ousted, c.identity())
}

// ousted is the Ousted of a claim that replaces c.
func (c *claim) ousted() []string {
	const kept = 100
	return firstOf(distinct(append([]string{c.identity()}, c.Ousted...), itself), kept)
}

func (c *claim) holder() string {
	if c.Key == "" || c.Key == c.Agent {
		return quote(c.Agent)
	}
	return fmt.Sprintf("%s (key %s)", quote(c.Agent), c.Key)
}

func newToken() string { return strings.ToLower(rand.Text()) }

// newClaim makes the caller a claim on these terms.
func (p *Project) newClaim(c claim) *claim {
	caller := &p.call.Caller
	c.Token, c.Key, c.Agent, c.Unnamed, c.ClaimedAt = newToken(), caller.Key, caller.Agent, !caller.Named, p.now
	c.Wish.LeaseSeconds = cmp.Or(c.Wish.LeaseSeconds, m.DefaultLeaseSeconds)
	return p.extended(c)
}

func (p *Project) extended(c claim) *claim {
	c.ExpiresAt, c.Process = p.now.Add(time.Duration(c.Wish.LeaseSeconds)*time.Second), p.call.Caller.Process
	return &c
}

// holds reports whether the caller proves to be the holder: by the token, or with none by its identity.
func (p *Project) holds(c *claim, token string) bool {
	if token != "" {
		return token == c.Token
	}
	return c.heldBy(&p.call.Caller) && !c.needsToken()
}

// holdsForCertain does not accept a default name, which subagents often share.
func (p *Project) holdsForCertain(c *claim, token string) bool {
	return p.holds(c, token) && (token != "" || p.call.Caller.Named)
}

func (p *Project) checkHolder(n int, token string) error {
	c := p.task(n).Claim
	switch {
	case p.holds(c, token), p.call.Caller.Person && token == "":
		return nil
	case token != "":
		return m.Conflict.Errorf("That claim on %s has ended, and %s holds the task now. Stop work on it, and call task_pick for another.", p.label(n), c.holder())
	case c.heldBy(&p.call.Caller):
		return m.Conflict.Errorf("%s was taken over under your own name, %s, so the name proves nothing. Give the token of the current claim as claim; if it is not yours, stop work on the task.", p.label(n), c.holder())
	case p.node(n).stale:
		return m.Conflict.Errorf("%s is held by %s, whose lease has ended. Give the claim's token as claim if it is yours; otherwise take it over with task_pick first.", p.label(n), c.holder())
	}
	return m.Conflict.Errorf("%s is held by %s, and only its holder may do that. Give the claim's token as claim if it is yours; otherwise leave a comment.", p.label(n), c.holder())
}

func (p *Project) claimEnded(n int) error {
	return m.Conflict.Errorf("That claim on %s has ended, and the task is now %s. Stop work on it, and call task_pick.", p.label(n), p.task(n).Status)
}

// take claims a task for the caller: a free one, or one whose claim is stale.
func (p *Project) take(n int, why m.Comment, terms claim) (m.Change, error) {
	old := p.task(n).Claim
	if old == nil {
		return p.move(n, m.InProgress, why, "", terms)
	}
	if !p.node(n).stale {
		next := "Call task_pick with no task_id for another task."
		if old.heldBy(&p.call.Caller) {
			next = "If that is you and not a namesake, carry on, or call task_pick with resume: true for the brief and a new token."
		}
		next = p.call.Caller.Advice(next, "Release that claim first, or choose another task.")
		return m.Change{}, m.Conflict.Errorf("%s is already claimed by %s, until %s. %s", p.label(n), old.holder(), old.ExpiresAt, next)
	}
	if err := p.checkStart(n); err != nil {
		return m.Change{}, err
	}
	terms.Ousted = old.ousted()
	why.Text = fmt.Sprintf("Taken over from %s, whose lease expired at %s. %s", old.holder(), old.ExpiresAt, why.Text)
	p.tellHolder(n, p.task(n), "taken over", why)
	return p.shift(n, m.InProgress, why, p.newClaim(terms)), nil
}

// renew stores c, a copy of a task's claim, with a new lease.
func (p *Project) renew(n int, c claim) error {
	if p.node(n).stale {
		if err := p.checkFilesFree(n, p.task(n).Files); err != nil {
			return err
		}
	}
	t := p.draft(n)
	t.Claim, t.Agent = p.extended(c), c.Agent
	t.Role, t.Model = cmp.Or(p.call.Caller.Role, t.Role), cmp.Or(p.call.Caller.Model, t.Model)
	put(p, &p.tasks, n, t)
	return nil
}

// touch renews the caller's claim, if it has one, on a task that its write names.
func (p *Project) touch(n int, token string) {
	if c := p.task(n).Claim; c != nil && p.holds(c, token) {
		_ = p.renew(n, *c) // a stale claim whose files another has reserved stays stale
	}
}

func (p *Project) claimTask(r m.ClaimTask) (*m.Picked, error) {
	n, err := p.findTask(r.Task)
	wish := m.Wish{LeaseSeconds: r.LeaseSeconds}
	if err = cmp.Or(err, checkWish(wish), checkText("comment", r.Comment)); err != nil {
		return nil, err
	}
	caller, current := &p.call.Caller, p.task(n).Claim
	if current == nil && r.Claim != "" {
		return nil, p.claimEnded(n)
	}
	if current == nil {
		return p.pickNamed(n, wish, r.Comment)
	}
	c := *current
	follows := c.Provisional && r.Claim == "" && !c.needsToken() &&
		(c.heldBy(caller) || c.Unnamed && c.Key == caller.Key && c.Process == caller.Process)
	switch {
	case follows:
		c.Agent = caller.Agent
	case p.holdsForCertain(&c, r.Claim):
	case r.Claim != "":
		return nil, p.checkHolder(n, r.Claim)
	default:
		return p.pickNamed(n, wish, r.Comment)
	}
	p.note(n, said(r.Comment))
	if c.Provisional {
		c.Provisional, c.Wish.LeaseSeconds = false, m.DefaultLeaseSeconds
	}
	c.Wish.LeaseSeconds = cmp.Or(r.LeaseSeconds, c.Wish.LeaseSeconds)
	return p.keep(n, c)
}

// keep renews a claim that the caller has, and grants it again.
func (p *Project) keep(n int, c claim) (*m.Picked, error) {
	if err := p.renew(n, c); err != nil {
		return nil, err
	}
	grant := p.grant(n)
	grant.Kept = true
	return &m.Picked{Offer: m.Offer{Grant: grant}}, nil
}

func (p *Project) release(r m.ReleaseTask) (*m.Finished, error) {
	n, err := p.findTask(r.Task)
	if err = cmp.Or(err, checkText("comment", r.Comment)); err != nil {
		return nil, err
	}
	c := p.task(n).Claim
	switch {
	case c == nil:
		return nil, m.Conflict.Errorf("Nobody holds %s, which is %s. There is nothing to release.", p.label(n), p.task(n).Status)
	case r.Force && blank(r.Comment) && !p.holds(c, r.Claim):
		return nil, m.Invalid.Errorf("Releasing the claim of %s by force needs a reason. Give one in a comment.", c.holder())
	case !r.Force:
		if err := p.checkHolder(n, r.Claim); err != nil {
			return nil, err
		}
	}
	return p.finished(n, p.shift(n, m.Pending, saidOr(r.Comment, "Released."), nil)), nil
}

func (p *Project) leave(r m.Leave) (*m.Left, error) {
	if p.leases.processes[r.Process] == 0 {
		return &m.Left{}, nil
	}
	for _, number := range p.withStatus(m.InProgress).ToArray() {
		if n := int(number); p.task(n).Claim.Process == r.Process {
			t, c := p.draft(n), *p.task(n).Claim
			c.Process, c.ExpiresAt = "", min(c.ExpiresAt, p.now.Add(leaseAfterExit))
			t.Claim = &c
			put(p, &p.tasks, n, t)
		}
	}
	return &m.Left{}, nil
}

func (p *Project) listClaims(r m.ListClaims) (*m.ClaimList, error) {
	from, to := r.Window(p.counts.InProgress)
	return &m.ClaimList{Paging: m.Paging{Total: p.counts.InProgress, Offset: r.Offset}, Claims: p.claims(from, to)}, nil
}

func (p *Project) claims(from, to int) []m.Claim {
	claims := []m.Claim{}
	for _, n := range slice(nil, p.withStatus(m.InProgress), from, to) {
		t := p.task(n)
		claims = append(claims, m.Claim{
			TaskID: p.taskID(n), TaskCode: t.Code, Title: t.Title, Agent: t.Claim.Agent, Key: t.Claim.Key, Role: t.Role,
			Files: t.Files, ClaimedAt: t.Claim.ClaimedAt, ExpiresAt: t.Claim.ExpiresAt, Stale: p.node(n).stale,
		})
	}
	return claims
}
