package actors_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	m "taskhelix/messages"
)

func TestOneOfManyClaimantsWins(t *testing.T) {
	inWorld(t, func(w *world) {
		w.as("ann").write(task("A"))
		results := make(chan error, 32)
		for i := range cap(results) {
			request := []m.Request{m.PickTask{Target: shop, Task: "A"}, m.ClaimTask{Target: shop, Task: "A"}, edits(moving("A", m.InProgress))}[i%3]
			go func() {
				_, err := w.engine.Ask(context.Background(), w.as(fmt.Sprint("agent", i)).Caller, request)
				results <- err
			}()
		}
		synctest.Wait()
		holder, winners := *w.detail("A").Coordination.ActiveClaimAgent, 0
		for range cap(results) {
			if err := <-results; err == nil {
				winners++
			} else {
				w.has(err.Error(), "[conflict]", `"`+holder+`"`)
			}
		}
		equal(w, winners, 1)
	})
}

func TestANameAloneProvesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		twin := w.unnamed()
		twin.write(task("A"))
		first := twin.pick("A")
		twin.refused(m.PickTask{Target: shop, Task: "A"}, m.Conflict)
		twin.refused(m.ClaimTask{Target: shop, Task: "A"}, m.Conflict)
		twin.refused(edits(moving("A", m.InProgress)), m.Conflict)
		equal(w, must(twin, m.ClaimTask{Target: shop, Task: "A", Claim: first.Token}).Grant.Kept, true)

		time.Sleep(time.Hour)
		second := twin.pick("")
		equal(w, second.TakenFrom, twin.Agent)
		w.has(w.detail("A").Comments[1].Text, "Taken over")
		late := completing("A")
		twin.refused(late, m.Conflict, "token")
		late.Claim = first.Token
		twin.refused(late, m.Conflict)
		twin.refused(m.ClaimTask{Target: shop, Task: "A", Claim: first.Token}, m.Conflict)

		must(twin, m.ReleaseTask{Target: shop, Task: "A", Claim: second.Token})
		twin.refused(late, m.Conflict, "has ended")
		late.Claim = twin.pick("A").Token
		must(twin, late)
		twin.refused(m.PickTask{Target: shop, Task: "A"}, m.Conflict, "already completed")
	})
}

func TestOnlyTheHolderEndsAClaim(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob := w.as("ann"), w.as("bob")
		ann.write(task("A"), task("B"), task("C"))
		token := ann.pick("A").Token
		ann.pick("B")
		ann.pick("C")
		poser := w.keyed(m.Key{Name: "other"}).with(func(c *m.Caller) { c.Agent = "ann" })
		for _, other := range []agent{bob, poser} {
			for _, request := range []m.Request{
				completing("A"), m.FailTask{Target: shop, Task: "A", Reason: "No."}, m.ReleaseTask{Target: shop, Task: "A"},
				edits(moving("A", m.Pending)), edits(moving("A", m.Completed)), m.RaiseSignal{Target: shop, Task: "A", Reason: "No."},
			} {
				other.refused(request, m.Conflict, `"ann"`)
			}
		}
		must(bob, m.FailTask{Target: shop, Task: "A", Reason: "The fixture is broken.", Claim: token})
		w.has(bob.pick("A").Brief, "The fixture is broken.")
		bob.refused(m.ReleaseTask{Target: shop, Task: "B", Force: true}, m.Invalid)
		must(bob, m.ReleaseTask{Target: shop, Task: "B", Force: true, Comment: "She has gone."})
		w.person().complete("C")
	})
}

func TestWritesRenewALease(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("A"))
		must(ann, m.PickTask{Target: shop, Task: "A", Wish: m.Wish{LeaseSeconds: 60}})
		thread := must(ann, m.StartThread{Target: shop, Intent: "Work", Task: "A"}).Thread.ID
		for i := range 12 {
			time.Sleep(50 * time.Second)
			equal(w, w.ready(), "")
			renewal := []m.Request{
				m.WriteLog{Target: shop, Task: "A", Message: "Still here."}, edits(m.Edit{ID: "A", Comment: "Still here."}),
				m.ClaimTask{Target: shop, Task: "A"}, m.ReportThread{Thread: thread, Report: "Still here."},
			}[i%4]
			if _, err := w.engine.Ask(ann.ctx, ann.Caller, renewal); err != nil {
				t.Fatal(err)
			}
			w.restart()
		}
		time.Sleep(50 * time.Second)
		w.as("bob").write(m.Edit{ID: "A", Comment: "Another's write renews nothing."})
		time.Sleep(10 * time.Second)
		equal(w, w.ready(), "A")
		ann.complete("A") // a stale holder may still finish
	})
}

func TestAStatusChangePassesItsClaimOn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.unnamed().write(task("A"), task("B"))
		w.unnamed().write(moving("A", m.InProgress))
		equal(w, w.detail("A").Coordination.ClaimExpiresAt.Sub(m.At(time.Now())), 7*24*time.Hour)
		grant := must(w.as("ann"), m.ClaimTask{Target: shop, Task: "A"}).Grant
		equal(w, grant.ExpiresAt.Sub(m.At(time.Now())), time.Hour)
		w.as("bob").refused(m.ClaimTask{Target: shop, Task: "A"}, m.Conflict, `"ann"`)

		w.as("ann").write(moving("B", m.InProgress))
		w.as("bob").refused(m.ClaimTask{Target: shop, Task: "B"}, m.Conflict)
	})
}

func TestResumeGivesAFreshToken(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("A"), task("B"))
		old := ann.pick("B").Token
		resumed := must(ann, m.PickTask{Target: shop, Resume: true}).Grant
		equal(w, resumed.Task.Code, "B")
		ann.refused(m.FailTask{Target: shop, Task: "B", Reason: "No.", Claim: old}, m.Conflict)
		w.as("bob").refused(m.PickTask{Target: shop, Task: "B", Resume: true}, m.Conflict)
	})
}

func TestLeavingCutsLeases(t *testing.T) {
	inWorld(t, func(w *world) {
		window := w.as("ann").with(func(c *m.Caller) { c.Process = "window" })
		window.write(task("A"), task("B"))
		window.pick("A")
		w.as("bob").pick("B")
		w.restart()
		equal(w, fmt.Sprint(must(window, m.ListProcesses{}).Processes), "[window]")
		must(window, m.Leave{Process: "window"})
		time.Sleep(5*time.Minute - time.Second)
		equal(w, w.ready(), "")
		time.Sleep(time.Second)
		equal(w, w.ready(), "A")
	})
}

func TestFilesAreReservedWhileAClaimIsLive(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob := w.as("ann"), w.as("bob")
		touching := func(code string, files ...string) m.Edit {
			e := task(code)
			e.Files = files
			return e
		}
		ann.write(touching("A", "src/**"), touching("B", "src/a.go"), touching("C", "docs/a.md"))
		ann.pick("A")
		bob.refused(m.PickTask{Target: shop, Task: "B"}, m.Conflict, `"ann"`, "src/**")
		equal(w, bob.pick("").Task.Code, "C")
		bob.refused(edits(touching("C", "src/b.go")), m.Conflict)

		time.Sleep(time.Hour)
		bob.pick("B")
		ann.refused(m.ClaimTask{Target: shop, Task: "A"}, m.Conflict, `"bob"`)
		ann.write(m.Edit{ID: "A", Comment: "This does not revive it either."})
		equal(w, w.detail("A").Stale, true)
		bob.complete("B")
		must(ann, m.ClaimTask{Target: shop, Task: "A"})
	})
}

func TestPicksHonourFilters(t *testing.T) {
	inWorld(t, func(w *world) {
		w.as("lead").write(
			m.Edit{Fields: m.Fields{Code: "Bobs", Title: "x", Priority: 1, Assignee: "Bob"}},
			m.Edit{Fields: m.Fields{Code: "Code", Title: "x", Priority: 2}},
			m.Edit{Fields: m.Fields{Code: "Review", Title: "x", Role: "reviewer"}},
			m.Edit{Fields: m.Fields{Code: "UI1", Title: "x", Tags: []string{"ui"}}},
			m.Edit{Fields: m.Fields{Code: "UI2", Title: "x", Tags: []string{"ui"}}},
		)
		ann := w.as("ann")
		reviews := m.PickTask{Target: shop, Wish: m.Wish{Role: "Reviewer"}}
		equal(w, must(ann, reviews).Grant.Task.Code, "Review")
		equal(w, must(ann, reviews).Verdict, m.Wait)
		equal(w, must(ann, m.PickTask{Target: shop, Wish: m.Wish{Tags: []string{"UI"}, LeaseSeconds: 90}}).Grant.Task.Code, "UI1")
		done := completing("UI1")
		done.Next = true
		next := must(ann, done).Next.Grant
		equal(w, next.Task.Code, "UI2")
		equal(w, next.ExpiresAt.Sub(m.At(time.Now())), 90*time.Second)
		equal(w, ann.pick("").Task.Code, "Code")
		equal(w, w.as("bob").pick("").Task.Code, "Bobs")
	})
}

var patiently = m.PickTask{Target: shop, WaitSeconds: 50}

func TestWaitersAreServedInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("A"), task("B", "A"), task("C", "B"))
		ann.pick("A")
		first, second, third := begin(w.as("first"), patiently), begin(w.as("second"), patiently), begin(w.as("third"), patiently)
		equal(w, must(ann, m.ListClaims{Target: shop}).WaitingTotal, 3)

		began := time.Now()
		ann.complete("A")
		equal(w, (<-first).reply.Grant.Task.Code, "B")
		w.as("first").complete("B")
		equal(w, (<-second).reply.Grant.Task.Code, "C")
		w.as("second").complete("C")
		equal(w, (<-third).reply.Verdict, m.AllDone)
		equal(w, must(ann, patiently).Verdict, m.AllDone)
		equal(w, time.Since(began), 0)
	})
}

func TestAWaitEnds(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob := w.as("ann"), w.as("bob")
		ann.write(task("A"))
		must(ann, m.PickTask{Target: shop, Wish: m.Wish{LeaseSeconds: 70}})
		began := time.Now()
		idle := must(bob, m.PickTask{Target: shop, WaitSeconds: 500})
		equal(w, time.Since(began), 50*time.Second)
		w.has(string(idle.Verdict)+idle.Reason, "wait", `"ann"`, "next lease ends")

		gone := w.as("gone")
		ctx, cancel := context.WithCancel(gone.ctx)
		gone.ctx = ctx
		abandoned := begin(gone, patiently)
		cancel()
		equal(w, (<-abandoned).err, context.Canceled)

		equal(w, must(bob, patiently).Grant.TakenFrom, "ann")
		equal(w, time.Since(began), 70*time.Second)

		stopped := begin(ann, patiently)
		w.restart()
		equal(w, (<-stopped).reply.Verdict, m.Wait)
	})
}

func TestHandoffs(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob, eve := w.as("ann"), w.as("bob"), w.as("eve")
		ann.write(task("A"))
		ann.pick("A")
		offer := m.OfferHandoff{Target: shop, Task: "A", To: "bob", Summary: "The parser is half done."}
		eve.refused(offer, m.Forbidden)
		id := must(ann, offer).Handoff.ID
		equal(w, *w.detail("A").Coordination.PendingHandoffID, id)

		accept := m.SettleHandoff{ID: id, Status: m.HandoffAccepted}
		eve.refused(accept, m.Forbidden)
		eve.refused(m.SettleHandoff{ID: id, Status: m.HandoffRejected}, m.Forbidden)
		w.has(must(bob, accept).Grant.Brief, "The parser is half done.")
		bob.refused(accept, m.Conflict)
		ann.refused(completing("A"), m.Conflict, `"bob"`)

		offer.To, offer.ExpiresAt = "", m.At(time.Now().Add(time.Minute))
		expiring := must(bob, offer).Handoff.ID
		time.Sleep(time.Minute)
		eve.refused(m.SettleHandoff{ID: expiring, Status: m.HandoffAccepted}, m.Conflict, "expired")
		bob.refused(offer, m.Invalid)

		offer.ExpiresAt = 0
		must(bob, offer)
		bob.complete("A")
		comments := w.detail("A").Comments
		w.has(comments[len(comments)-1].Text, "claim released", "handoffs expired")
		equal(w, must(eve, m.ListHandoffs{Target: shop, Status: m.HandoffExpired}).Total, 2)
		equal(w, must(eve, m.ListHandoffs{Target: shop, Query: "parsers", From: "ann"}).Total, 1)
	})
}

func TestAHandoffCannotTakeALaterHoldersClaim(t *testing.T) {
	inWorld(t, func(w *world) {
		ann := w.as("ann")
		ann.write(task("A"))
		ann.pick("A")
		accept := m.SettleHandoff{ID: must(ann, m.OfferHandoff{Target: shop, Task: "A", Summary: "Yours."}).Handoff.ID, Status: m.HandoffAccepted}
		must(ann, m.ReleaseTask{Target: shop, Task: "A"})
		w.as("eve").pick("A")
		w.as("bob").refused(accept, m.Conflict, `"eve"`)
		must(w.as("eve"), m.ReleaseTask{Target: shop, Task: "A"})
		equal(w, must(w.as("bob"), accept).Grant.Task.Agent, "bob")
	})
}

func TestNoticesComeOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		ann, bob := w.as("ann"), w.as("bob")
		told := func(a agent) string {
			return strings.Join(must(a, m.WriteLog{Target: shop, Message: "Hello."}).Notices, "\n")
		}
		ann.write(task("A"))
		ann.pick("A")
		must(w.person(), m.WriteLog{Target: shop, Kind: "Guidance", Message: "Use the staging database."})
		must(bob, m.OfferHandoff{Target: shop, To: "ann", Summary: "Mind the cache."})
		bob.write(moving("A", m.Canceled))
		time.Sleep(time.Hour) // long enough to be evicted
		w.has(told(ann), "Use the staging database.", "Mind the cache.", "moved to canceled")
		equal(w, told(ann), "")
		w.restart()
		equal(w, told(ann), "")

		reader := w.as("reader")
		equal(w, len(must(reader, m.GetStatus{Target: shop}).Notices), 1)
		equal(w, len(must(reader, m.GetStatus{Target: shop}).Notices), 0)
	})
}
