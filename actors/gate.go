package actors

import (
	"sync"

	m "taskhelix/messages"
)

// The gate bounds the calls in the engine, and so every mailbox. One key gets only part of the room,
// so that its flood cannot shut out another.
const (
	callsPerKey = 2048
	callsInAll  = 4 * callsPerKey
	waitsPerKey = 16_384
	waitsInAll  = 4 * waitsPerKey
)

// A lane is a kind of call with a limit of its own.
type lane uint8

const (
	working lane = iota
	waiting
	// Accounting is never refused: it goes with calls that have a limit already, or reports on the overload itself.
	accounting
	lanes
)

var room = [lanes]struct{ perKey, inAll int }{working: {callsPerKey, callsInAll}, waiting: {waitsPerKey, waitsInAll}}

type pass struct {
	key  string
	lane lane
}

type gate struct {
	mu     sync.Mutex
	closed bool
	byKey  map[pass]int
	byLane [lanes]int
	inside sync.WaitGroup
}

// ErrStopping refuses a call that came after Close began. Nothing of it was applied.
var ErrStopping = m.Busy.Errorf("The server is stopping. Try again in a moment.")

var errBusy = m.Busy.Errorf("The server has too many calls in hand. Try again in a second.")

func laneOf(request m.Request) lane {
	switch request.(type) {
	case m.Charge, m.Authenticate, m.GetBudget, m.Ping, m.GetStats, m.Hear:
		return accounting
	case m.Watch:
		return waiting
	}
	if patience(request) > 0 {
		return waiting
	}
	return working
}

func (g *gate) enter(key string, request m.Request) (pass, error) {
	p := pass{key, laneOf(request)}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return p, ErrStopping
	}
	if p.lane != accounting {
		if g.byKey[p] >= room[p.lane].perKey || g.byLane[p.lane] >= room[p.lane].inAll {
			return p, errBusy
		}
		if g.byKey == nil {
			g.byKey = map[pass]int{}
		}
		g.byKey[p]++
		g.byLane[p.lane]++
	}
	g.inside.Add(1)
	return p, nil
}

func (g *gate) leave(p pass) {
	if p.lane != accounting {
		g.mu.Lock()
		g.byKey[p]--
		g.byLane[p.lane]--
		g.mu.Unlock()
	}
	g.inside.Done()
}

func (g *gate) depth(l lane) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.byLane[l]
}

func (g *gate) close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.inside.Wait()
}
