package actors

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	m "taskhelix/messages"
	"taskhelix/persistence"
)

// On a shared store, correctness rests on the version check alone. What is here only makes news travel:
// it wakes waiters and watchers, and carries revocations and activity to the other servers.

const (
	announceEvery = 250 * time.Millisecond
	// An announcement is a JSON array of activity, toldPrefix and a text, or in turnFormat.
	toldPrefix = "told "
	toldKept   = 256
)

type follower struct {
	*Engine
	keysChanged chan struct{}
}

func (e *Engine) follow() {
	e.told = make(chan string, toldKept)
	f := follower{e, make(chan struct{}, 1)}
	e.background.Go(func() { e.shared.Follow(e.life, f) })
	e.background.Go(f.followKeys)
	e.background.Go(e.announceActivity)
}

func (f follower) Changed(scope string) {
	if scope == keysScope || scope == "" {
		select {
		case f.keysChanged <- struct{}{}:
		default:
		}
	}
	if isProjectID(scope) || scope == "" {
		f.projects.nudge(scope, recheck{})
		f.feed.changed(scope)
	}
}

func (f follower) Missed() { f.Changed("") }

func (f follower) Heard(message []byte) {
	var (
		heard []m.Activity
		scope string
		lasts time.Duration
	)
	if text, ok := bytes.CutPrefix(message, []byte(toldPrefix)); ok {
		select {
		case f.told <- string(text):
		default:
		}
	} else if _, err := fmt.Sscanf(string(message), turnFormat, &scope, &lasts); err == nil {
		f.turns.grant(f.life, scope, lasts)
	} else if json.Unmarshal(message, &heard) == nil {
		for _, activity := range heard {
			f.feed.add(event{Activity: activity, relayed: true})
		}
	}
}

func (e *Engine) tell(ctx context.Context, r m.Tell) (*m.Done, error) {
	switch {
	case e.shared == nil:
		return &m.Done{}, nil
	case len(r.Text) > m.MaxToldBytes:
		return nil, m.TooLarge.Errorf("The message is for another server, and is too long to pass on. Shorten it, or have the load balancer route by Mcp-Session-Id.")
	}
	return &m.Done{}, e.shared.Announce(ctx, []byte(toldPrefix+r.Text))
}

func (e *Engine) hear(ctx context.Context) (*m.Heard, error) {
	if e.shared == nil {
		return nil, m.Invalid.Errorf("No other server shares this store. Use PostgreSQL for that.")
	}
	select {
	case text := <-e.told:
		return &m.Heard{Text: text}, nil
	case <-e.life.Done():
		return nil, ErrStopping
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f follower) followKeys() {
	for {
		select {
		case <-f.life.Done():
			return
		case <-f.keysChanged:
			if _, err := f.keys.refresh(f.life); err != nil {
				f.keys.doubted.Store(true)
			}
		}
	}
}

// announceActivity sends the latest calls that fit in one announcement: a sample, when there are very many.
func (e *Engine) announceActivity() {
	var seen uint64
	for {
		events, last, _, more := e.feed.after(seen)
		seen = last
		var latest []json.RawMessage
		size := len("[]")
		for _, ev := range slices.Backward(events) {
			if ev.Action == "" || ev.relayed {
				continue
			}
			encoded, _ := json.Marshal(ev.Activity)
			if size += len(encoded) + len(","); size > persistence.MaxAnnouncement {
				break
			}
			latest = append(latest, encoded)
		}
		if slices.Reverse(latest); len(latest) > 0 {
			message, _ := json.Marshal(latest)
			_ = e.shared.Announce(e.life, message) // the feed is a courtesy; the next call reports a real outage
		}
		select {
		case <-e.life.Done():
			return
		case <-more:
		}
		select {
		case <-e.life.Done():
			return
		case <-time.After(announceEvery):
		}
	}
}
