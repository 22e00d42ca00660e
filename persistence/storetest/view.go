package storetest

import (
	"bytes"
	"context"
	"sync/atomic"

	"taskhelix/persistence"
)

// A View is one server's connection to a Memory that several share.
type View struct {
	*Memory
	deaf atomic.Bool
}

// An inbox holds the calls that one follower is owed. Memory.mu guards calls.
type inbox struct {
	view  *View
	calls []func(persistence.Follower)
	wake  chan struct{}
}

// Shared returns a new view. Its followers hear of what other views do.
func (m *Memory) Shared() *View { return &View{Memory: m} }

func (v *View) Commit(ctx context.Context, scope string, expect uint64, batch persistence.Batch) error {
	if err := v.Memory.Commit(ctx, scope, expect, batch); err != nil {
		return err
	}
	v.post(v.heardBy, func(f persistence.Follower) { f.Changed(scope) })
	return nil
}

func (v *View) Announce(_ context.Context, message []byte) error {
	if err := persistence.CheckAnnouncement(message); err != nil {
		return err
	}
	message = bytes.Clone(message)
	v.post(v.heardBy, func(f persistence.Follower) { f.Heard(message) })
	return nil
}

// Disconnect makes this view's followers miss everything until Reconnect. Other calls still work.
func (v *View) Disconnect() { v.deaf.Store(true) }

// Reconnect tells this view's followers that they missed something, and lets them hear again.
func (v *View) Reconnect() {
	v.deaf.Store(false)
	v.post(func(other *View) bool { return other == v }, persistence.Follower.Missed)
}

func (v *View) heardBy(other *View) bool { return other != v && !other.deaf.Load() }

func (v *View) post(to func(*View) bool, call func(persistence.Follower)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for box := range v.followers {
		if to(box.view) {
			box.calls = append(box.calls, call)
			select {
			case box.wake <- struct{}{}:
			default:
			}
		}
	}
}

func (v *View) Follow(ctx context.Context, follower persistence.Follower) {
	box := &inbox{view: v, wake: make(chan struct{}, 1)}
	v.mu.Lock()
	v.followers[box] = struct{}{}
	v.mu.Unlock()
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.followers, box)
	}()
	follower.Missed()
	for {
		select {
		case <-ctx.Done():
			return
		case <-box.wake:
		}
		v.mu.Lock()
		calls := box.calls
		box.calls = nil
		v.mu.Unlock()
		for _, call := range calls {
			call(follower)
		}
	}
}
