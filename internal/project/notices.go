package project

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	m "taskhelix/messages"
)

const (
	noticesKept      = 1024 // rows are reused in a ring
	noticesDelivered = 10   // in one reply
	noticeLife       = 24 * time.Hour
)

func noticeRow(number int) int { return (number-1)%noticesKept + 1 }

func excerpt(text string) string { return strconv.Quote(clip(text, 500)) }

func (p *Project) notify(n notice) {
	n.At, n.Author = p.now, identityOf(p.call.Caller)
	p.tally.Notices++
	put(p, &p.notices, noticeRow(p.tally.Notices), &n)
}

// tellHolder tells whoever held a task before a change that someone else has made it.
func (p *Project) tellHolder(n int, before *task, what string, why m.Comment) {
	if c := before.Claim; c != nil && !c.heldBy(&p.call.Caller) {
		text := fmt.Sprintf("Your task %s was %s by %s.", p.label(n), what, quote(p.call.Caller.Agent))
		if !why.Automatic {
			text += " They said: " + excerpt(ownWords(why))
		}
		p.notify(notice{Holder: c.identity(), Text: text})
	}
}

// deliverNotices returns what the calling agent has not been told. The mark of how far it has
// read is in memory, and is also stored when the call commits anyway.
func (p *Project) deliverNotices(committing bool) []string {
	caller := &p.call.Caller
	if p.tally.Notices == 0 || caller.Action == "" || caller.Person {
		return nil
	}
	me, latest := identityOf(*caller), p.tally.Notices
	seen := p.noticed[me]
	if seen == latest {
		return nil
	}
	texts := p.noticesAfter(seen, me)
	if markKey := string(noticedKind) + me; len(texts) > 0 || p.briefed && p.tally.Guidance > 0 {
		if stored := lookUp[int](p, markKey); stored != nil {
			texts = p.noticesAfter(max(seen, *stored), me)
		}
		if committing {
			p.record(markKey, latest)
		}
	}
	const marksKept = 50_000 // agents name themselves, so there is no other bound
	if len(p.noticed) >= marksKept {
		clear(p.noticed)
	}
	p.noticed[me] = latest
	p.changes = append(p.changes, change{undo: func() { p.noticed[me] = seen }})
	return texts
}

func (p *Project) noticesAfter(seen int, me string) (texts []string) {
	for number := p.tally.Notices; number > max(seen, p.tally.Notices-noticesKept) && len(texts) < noticesDelivered; number-- {
		if n := p.notices.get(noticeRow(number)); p.concerns(n, me) {
			texts = append(texts, n.Text)
		}
	}
	slices.Reverse(texts)
	return texts
}

func (p *Project) concerns(n *notice, me string) bool {
	switch {
	case n.Handoff != 0:
		h := p.handoffs.get(n.Handoff)
		return strings.EqualFold(h.To, p.call.Caller.Agent) && p.handoffStatus(h) == m.HandoffPending
	case p.now.Sub(n.At) > noticeLife:
		return false
	case n.Holder != "":
		return n.Holder == me
	}
	return n.Author != me && !p.briefed
}
