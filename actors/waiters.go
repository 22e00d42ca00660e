package actors

import (
	"container/list"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"taskhelix/internal/project"
	m "taskhelix/messages"
)

// patience is how long a request may wait for a task.
func patience(request m.Request) time.Duration {
	if pick, ok := request.(m.PickTask); ok && pick.Task == "" {
		return time.Duration(min(pick.WaitSeconds, m.MaxWaitSeconds)) * time.Second
	}
	return 0
}

// waiters are the picks that wait for a task, oldest first. They live only in memory, and cost nothing until a task is freed.
type waiters struct {
	queue    list.List
	openings int  // the project's, when the queue was last gone through
	unsure   bool // go through it whatever the openings
	changed  bool
	alarm    *time.Timer
}

type waitingPlace struct {
	place  *list.Element
	since  m.Time
	served bool // in the batch that is not yet committed
}

func (w *waitingPlace) waiting() bool { return w.place != nil }

func (w *waiters) any() bool   { return w.queue.Len() > 0 }
func (w *waiters) reconsider() { w.unsure = true }

func (w *waiters) add(c *projectCall, now m.Time) {
	c.work.place, c.work.since, w.changed = w.queue.PushBack(c), now, true
}

func (w *waiters) remove(c *projectCall) (wasWaiting bool) {
	if wasWaiting = c.work.waiting(); wasWaiting {
		w.queue.Remove(c.work.place)
		c.work.place, w.changed = nil, true
	}
	return wasWaiting
}

func (w *waiters) clear() (calls []*projectCall) {
	for w.any() {
		c := w.queue.Front().Value.(*projectCall)
		w.remove(c)
		calls = append(calls, c)
	}
	return calls
}

func (w *waiters) takeChanged() (changed bool) {
	changed, w.changed = w.changed, false
	return changed
}

func (w *waiters) describe() (first []m.Waiter, total int) {
	for e := w.queue.Front(); e != nil && len(first) < m.MaxLimit; e = e.Next() {
		work := &e.Value.(*projectCall).work
		first = append(first, m.Waiter{Agent: work.Caller.Agent, Key: work.Caller.Key, Since: work.since})
	}
	return first, w.queue.Len()
}

func (w *waiters) stopAlarm() {
	if w.alarm != nil {
		w.alarm.Stop()
	}
}

// serveWaiters hands out what has become ready, and stops as soon as nothing is.
func (a *projectActor) serveWaiters() {
	w := &a.waiters
	if w.openings == a.state.Openings() && !w.unsure {
		return
	}
	for e := w.queue.Front(); e != nil && !a.state.Barren(); e = e.Next() {
		c := e.Value.(*projectCall)
		if c.work.served || !a.state.CanServe(&c.work.Call) {
			continue
		}
		if a.apply(c); !errors.Is(c.err, project.ErrWait) {
			c.work.served, a.decided = true, append(a.decided, c)
		}
	}
	w.openings, w.unsure = a.state.Openings(), false
}

// setAlarm wakes the waiters when the next claim goes stale, or soon if the store has just failed them.
func (a *projectActor) setAlarm(ctx actor.Context) {
	w := &a.waiters
	if w.stopAlarm(); !w.any() {
		return
	}
	after := time.Second
	if a.state != nil && !a.behind {
		end := a.state.NextLeaseEnd()
		if end == 0 {
			return
		}
		after = max(end.Sub(a.now), time.Millisecond)
	}
	root, self := ctx.ActorSystem().Root, ctx.Self()
	w.alarm = time.AfterFunc(after, func() { root.Send(self, recheck{}) })
}
