package actors_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	m "taskhelix/messages"
)

func (a agent) offer(code, to string) m.SettleHandoff {
	a.Helper()
	offered := must(a, m.OfferHandoff{Target: shop, Task: code, To: to, Summary: "Yours."})
	return m.SettleHandoff{ID: offered.Handoff.ID, Status: m.HandoffAccepted}
}

func (a agent) news() string {
	a.Helper()
	return strings.Join(must(a, m.GetStatus{Target: shop}).Notices, "\n")
}

func TestATaskHandedBackNeedsNoToken(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob := w.as("ann"), w.as("bob")
		ann.write(task("A"), task("B"))
		ann.pick("A")
		acceptance := ann.offer("A", "bob")
		must(bob, acceptance)
		w.has(ann.news(), `was accepted in `+acceptance.ID+` by "bob"`)
		ann.refused(completing("A"), m.Conflict, `"bob"`)
		must(ann, bob.offer("A", "ann"))
		ann.complete("A")

		subagent := w.unnamed()
		subagent.pick("B")
		must(subagent, subagent.offer("B", ""))
		subagent.refused(completing("B"), m.Conflict, "under your own name")
	})
}

func TestAHandoffToAKeyIsKeptForIt(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob, eve := w.keyed(m.Key{Name: "ann"}), w.keyed(m.Key{Name: "bob"}), w.keyed(m.Key{Name: "eve"})
		called := func(name string) func(*m.Caller) { return func(c *m.Caller) { c.Agent, c.Named = name, true } }
		ann.write(task("A"))
		ann.pick("A")
		acceptance := ann.offer("A", "bob")
		eve.refused(acceptance, m.Forbidden, "as agent")
		eve.with(called("Bob")).refused(acceptance, m.Forbidden, "another key")
		must(bob, acceptance)
		must(eve.with(called("reviewer")), bob.offer("A", "reviewer"))
	})
}

func TestANoticeHeardInAReadIsNotRepeatedAfterAWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("A"))
		must(w.person(), m.WriteLog{Target: shop, Kind: m.LogGuidance, Message: "Use tabs."})
		w.has(ann.news(), "Use tabs.")
		ann.write(task("B"))
		w.restart()
		equal(w, ann.news(), "")
	})
}

func TestNoticesLeftOutAreCounted(t *testing.T) {
	inWorld(t, func(w *world) {
		for i := range 13 {
			must(w.person(), m.WriteLog{Target: shop, Kind: m.LogGuidance, Message: fmt.Sprint("Rule ", i)})
		}
		w.has(w.as("ann").news(), "left out: 3.", "Rule 3", "Rule 12")
	})
}

func TestTakingOverWithAnEditKeepsTheComment(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob := w.as("ann"), w.as("bob")
		ann.write(task("A"))
		ann.pick("A")
		time.Sleep(2 * time.Hour)
		bob.refused(completing("A"), m.Conflict, "lease has ended", "task_pick")
		takeover := moving("A", m.InProgress)
		takeover.Priority = 1
		bob.write(takeover)
		comments := w.detail("A").Comments
		w.has(comments[len(comments)-1].Text, "Taken over", "Because.")
		w.has(ann.news(), `taken over by "bob"`)
	})
}

func TestAnEndedClaimCannotCompleteAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		subagent := w.unnamed()
		subagent.write(task("A"))
		late := moving("A", m.Completed)
		late.Claim, late.CommitID = subagent.pick("A").Token, "abandoned"
		time.Sleep(2 * time.Hour)
		completion := completing("A")
		completion.Claim = subagent.pick("A").Token
		must(subagent, completion)
		subagent.refused(edits(late), m.Conflict, "already completed")
	})
}

func TestLinkingToAHeldTaskRenewsIt(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("A"))
		ann.pick("A")
		for _, edit := range []m.Edit{child("B", "A"), task("C", "A")} {
			time.Sleep(50 * time.Minute)
			ann.write(edit)
			equal(w, w.detail("A").Coordination.ClaimExpiresAt, m.At(time.Now().Add(time.Hour)))
		}
	})
}
