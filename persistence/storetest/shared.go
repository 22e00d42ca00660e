package storetest

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"taskhelix/persistence"
)

// Events records what a follower is told: "missed", "changed SCOPE" or "heard MESSAGE".
type Events chan string

func (e Events) Changed(scope string) { e <- "changed " + scope }
func (e Events) Missed()              { e <- "missed" }
func (e Events) Heard(message []byte) { e <- "heard " + string(message) }

// Follow follows a store until the test ends, and returns once it has connected.
func Follow(t *testing.T, store persistence.Shared) Events {
	t.Helper()
	events, done := make(Events, 1<<12), make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer close(done)
		store.Follow(ctx, events)
	}()
	t.Cleanup(func() {
		cancel()
		<-done
	})
	events.Want(t, "missed")
	return events
}

// Want waits for the next event and checks it.
func (e Events) Want(t *testing.T, want string) {
	t.Helper()
	select {
	case got := <-e:
		wantEqual(t, "event", got, want)
	case <-time.After(time.Minute):
		t.Fatalf("never %s", want)
	}
}

// RunShared checks two servers' connections to one empty store.
func RunShared(t *testing.T, one, two persistence.Shared) {
	first, second := Follow(t, one), Follow(t, two)

	// Each server's next event is the other's doing, so it was not told of its own.
	MustCommit(t, one, "a b", 0, Batch(State("k", "1")))
	second.Want(t, "changed a b")
	WantSince(t, two, "a b", 0, persistence.Changes{Version: 1, Records: []persistence.Record{State("k", "1")}})
	if err := two.Commit(t.Context(), "a b", 0, Batch()); !errors.Is(err, persistence.ErrConflict) {
		t.Fatalf("stale commit: %v, want a conflict", err)
	}
	MustCommit(t, two, "lazy", 0, persistence.Batch{Lazy: true})
	first.Want(t, "changed lazy")

	longest := strings.Repeat("é", persistence.MaxAnnouncement/2)
	wantEqual(t, "announce", one.Announce(t.Context(), []byte(longest)), nil)
	second.Want(t, "heard "+longest)
	for _, bad := range []string{longest + "x", "\xff", "\x00"} {
		if two.Announce(t.Context(), []byte(bad)) == nil {
			t.Errorf("announced %.20q", bad)
		}
	}
	wantEqual(t, "announce", two.Announce(t.Context(), []byte("hello")), nil)
	first.Want(t, "heard hello")
}
