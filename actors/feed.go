package actors

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"taskhelix/internal/clip"
	m "taskhelix/messages"
)

const (
	eventsKept        = 4096
	defaultFeedLength = 100
)

// An event is a call, or with no Action a change to Project.
type event struct {
	m.Activity
	relayed bool // from another server
}

// The feed is a ring of recent events. Watchers read it at their own pace, so none can slow a caller.
type feed struct {
	epoch string

	mu     sync.Mutex
	events []event // number n is at (n-1) % eventsKept
	last   uint64
	gap    uint64        // a cursor before this may have missed changes
	grown  chan struct{} // closed on the next event; nil if nobody waits
}

func (f *feed) add(e event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.events) < eventsKept {
		f.events = append(f.events, e)
	} else {
		f.events[f.last%eventsKept] = e
	}
	if f.last++; e.Project == "" && e.Action == "" {
		f.gap = f.last
	}
	if f.grown != nil {
		close(f.grown)
		f.grown = nil
	}
}

// changed says that a project has changed; for "", that any may have.
func (f *feed) changed(id string) { f.add(event{Activity: m.Activity{Project: id}}) }

func (f *feed) record(caller m.Caller, request m.Request, where route, reply any, err error, began time.Time) {
	if _, charge := request.(m.Charge); caller.Action == "" || charge {
		return
	}
	took := time.Since(began)
	subject, code := subjectOf(request, reply)
	a := m.Activity{
		At: m.At(began.Add(took)), Action: caller.Action, Agent: short(caller.Agent), Key: caller.Key,
		Project: where.id, Subject: short(subject), Code: code, Outcome: "ok", Micros: took.Microseconds(),
	}
	if where.id == "" { // what it named is missing, or not the caller's to see
		a.Subject = ""
	}
	if err != nil {
		a.Outcome = string(m.AsError(err).Code)
	} else if enveloped, ok := reply.(m.Enveloped); ok {
		a.Name = short(enveloped.Cover().Project.Name)
	}
	f.add(event{Activity: a})
}

// short copies a long text's start, so that the ring holds on to little.
func short(text string) string {
	const limit = 100
	if len(text) <= limit {
		return text
	}
	return clip.Bytes(text, limit) + "…"
}

func subjectOf(request m.Request, reply any) (subject, taskCode string) {
	switch r := reply.(type) {
	case *m.Written:
		return r.Changes[0].Task.ID, r.Changes[0].Task.Code
	case *m.Finished:
		return r.Task.ID, r.Task.Code
	case *m.Picked:
		if r.Grant != nil {
			return r.Grant.Task.ID, r.Grant.Task.Code
		}
	case *m.Details:
		if len(r.Tasks) > 0 {
			return r.Tasks[0].ID, r.Tasks[0].Code
		}
	case *m.Logged:
		return r.Entry.TaskID, r.Entry.TaskCode
	case *m.Prompted:
		return r.Thread.ID, ""
	case *m.HandoffWritten:
		return r.Handoff.ID, ""
	case *m.MemoryWritten:
		return r.Memory.ID, ""
	}
	if aimed, ok := request.(m.ProjectRequest); ok {
		return cmp.Or(aimed.Subjects()...), ""
	}
	return "", ""
}

// after returns the events that follow number seen, and a channel that closes when there are more.
func (f *feed) after(seen uint64) (events []event, last uint64, gap bool, more <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	oldest := f.last - uint64(len(f.events))
	for n := max(seen, oldest); n < f.last; n++ {
		events = append(events, f.events[n%eventsKept])
	}
	if f.grown == nil {
		f.grown = make(chan struct{})
	}
	return events, f.last, seen < max(oldest, f.gap), f.grown
}

func (e *Engine) watch(ctx context.Context, who visitor, r m.Watch) (*m.Feed, error) {
	ctx, cancel := who.whileValid(ctx)
	defer cancel()
	timer := time.NewTimer(time.Duration(min(r.WaitSeconds, m.MaxWaitSeconds)) * time.Second)
	defer timer.Stop()
	number, ours := strings.CutPrefix(r.Cursor, e.feed.epoch+"-")
	seen, _ := strconv.ParseUint(number, 36, 64)
	if !ours {
		seen = 0
	}
	visible := map[string]bool{}
	shows := func(ev *event) bool {
		if ev.Project == "" {
			return r.Project == "" && ev.Action != "" && (who.Admin() || ev.Key == who.Key)
		}
		if _, known := visible[ev.Project]; !known {
			visible[ev.Project] = cmp.Or(r.Project, ev.Project) == ev.Project && e.checkVisible(ctx, who, ev.Project) == nil
		}
		return visible[ev.Project]
	}

	for {
		events, last, gap, more := e.feed.after(seen)
		reply := &m.Feed{Cursor: e.feed.epoch + "-" + strconv.FormatUint(last, 36), Gap: r.Cursor != "" && (gap || !ours)}
		for i := range events {
			if ev := &events[i]; shows(ev) && ev.Action != "" {
				reply.Activity = append(reply.Activity, ev.Activity)
			} else if shows(ev) && ours {
				reply.Changed = append(reply.Changed, ev.Project)
			}
		}
		reply.Activity = reply.Activity[max(len(reply.Activity)-cmp.Or(max(r.Limit, 0), defaultFeedLength), 0):]
		slices.Sort(reply.Changed)
		if reply.Changed = slices.Compact(reply.Changed); !ours || reply.Gap || len(reply.Activity)+len(reply.Changed) > 0 {
			return reply, nil
		}
		select {
		case <-more:
			seen = last
		case <-timer.C:
			return reply, nil
		case <-e.life.Done():
			return reply, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
