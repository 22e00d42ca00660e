package project

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"taskhelix/internal/clip"
	m "taskhelix/messages"
)

const (
	noticesKept      = 1024 // rows are reused in a ring
	noticesDelivered = 10   // in one reply
	noticeLife       = 24 * time.Hour
)

func noticeRow(number int) int { return (number-1)%noticesKept + 1 }

func excerpt(text string) string { return strconv.Quote(clip.Marked(text, 500)) }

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

// A readMark says how far an agent has read the notices.
type readMark struct {
	seen     int  // the last notice considered
	unstored bool // it was told something that a restart would tell again
}

// deliverNotices returns what the calling agent has not been told. A read must not need the disk,
// so the agent's mark is kept in memory, and stored with its next call that commits anyway.
func (p *Project) deliverNotices(committing bool) []string {
	caller := &p.call.Caller
	if p.tally.Notices == 0 || caller.Action == "" || caller.Person {
		return nil
	}
	me := identityOf(*caller)
	was, markKey := p.noticed[me], string(noticedKind)+me
	mark := readMark{seen: p.tally.Notices, unstored: was.unstored}
	texts := p.noticesAfter(was.seen, me)
	if len(texts) > 0 || was.seen != mark.seen && p.briefed && p.tally.Guidance > 0 {
		stored := *cmp.Or(lookUp[int](p, markKey), new(0))
		texts, mark.unstored = p.noticesAfter(max(was.seen, stored), me), stored < mark.seen
	}
	if committing && mark.unstored {
		p.record(markKey, mark.seen)
		mark.unstored = false
	}
	if mark == was {
		return texts
	}
	const marksKept = 50_000 // agents name themselves, so there is no other bound
	if len(p.noticed) >= marksKept {
		clear(p.noticed)
	}
	p.noticed[me] = mark
	p.changes = append(p.changes, change{undo: func() { p.noticed[me] = was }})
	return texts
}

// noticesAfter returns the latest that concern an agent, oldest first, and says how many it leaves out.
func (p *Project) noticesAfter(seen int, me string) (texts []string) {
	leftOut := 0
	for number := p.tally.Notices; number > max(seen, p.tally.Notices-noticesKept); number-- {
		switch n := p.notices.get(noticeRow(number)); {
		case !p.concerns(n, me):
		case len(texts) < noticesDelivered:
			texts = append(texts, n.Text)
		default:
			leftOut++
		}
	}
	if leftOut > 0 {
		texts = append(texts, fmt.Sprintf("Earlier notices left out: %d. See project_logs, handoff-read and your task's comments.", leftOut))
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
