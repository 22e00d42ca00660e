package actors

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// The first server to commit wins, so a slow batch would lose for ever to a stream of quick ones. A server that
// keeps losing therefore asks the others to pause. That is a courtesy and no lock: it runs out by itself.
const (
	turnFormat  = "turn %s %d" // an announcement: the scope, and how long the turn lasts; 0 ends it
	askAfter    = 100 * time.Millisecond
	longestTurn = 5 * time.Second
	// turnNotice is about the time for the others to hear, and to finish their commits.
	turnNotice = 20 * time.Millisecond
)

// turns holds the *turn of each scope for which another server has asked.
type turns struct{ sync.Map }

type turn struct {
	over <-chan struct{}
	end  context.CancelFunc
}

func (t *turns) grant(life context.Context, scope string, lasts time.Duration) {
	ctx, end := context.WithTimeout(life, min(lasts, longestTurn))
	granted := &turn{ctx.Done(), end}
	if former, ok := t.Swap(scope, granted); ok {
		former.(*turn).end()
	}
	context.AfterFunc(ctx, func() { t.CompareAndDelete(scope, granted) })
}

// await also sits out a turn that is asked for again, up to a point.
func (t *turns) await(scope string) {
	for began := time.Now(); time.Since(began) < longestTurn; {
		granted, ok := t.Load(scope)
		if !ok {
			return
		}
		<-granted.(*turn).over
		t.CompareAndDelete(scope, granted)
	}
}

// A contest is an actor's run of attempts to commit one batch.
type contest struct {
	losing time.Time // since when; zero if it is not
	asked  bool
}

func (c *contest) mayRetry() bool { return c.losing.IsZero() || time.Since(c.losing) < contentionLimit }

// attempt runs try, which reports whether another server committed first.
func (c *contest) attempt(e *Engine, scope string, try func() (beaten bool)) {
	ask := func(lasts time.Duration) {
		_ = e.shared.Announce(e.life, fmt.Appendf(nil, turnFormat, scope, lasts)) // the next attempt reports an outage
	}
	if e.shared != nil && !c.asked {
		e.turns.await(scope)
	}
	began := time.Now()
	if !try() {
		if c.asked {
			ask(0)
		}
		*c = contest{}
		return
	}
	if c.losing.IsZero() {
		c.losing = began
	}
	if e.shared != nil && time.Since(c.losing) >= askAfter {
		c.asked = true
		ask(2*time.Since(began) + askAfter)
		time.Sleep(turnNotice)
	}
}
