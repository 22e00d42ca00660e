package storetest

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"taskhelix/persistence"
)

func TestMemory(t *testing.T) {
	Run(t, func(*testing.T) persistence.Store { return NewMemory() })
}

func TestViews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := NewMemory()
		one, two := memory.Shared(), memory.Shared()
		RunShared(t, one, two)

		events := Follow(t, two)
		two.Disconnect()
		MustCommit(t, one, "unheard", 0, Batch())
		two.Reconnect()
		events.Want(t, "missed")
	})
}

func TestSweep(t *testing.T) {
	memory, old := NewMemory(), Paged("old", "1")
	old.Expires = time.Now().Add(-time.Second)
	MustCommit(t, memory, "a", 0, Batch(old, Paged("kept", "2")))
	memory.Sweep()
	WantGet(t, memory, "a", []string{"old", "kept"}, "", "2")
}

func TestFaulty(t *testing.T) {
	store := NewFaulty(NewMemory())
	fails := func(expect, version uint64) {
		t.Helper()
		if err := store.Commit(t.Context(), "a", expect, Batch()); !errors.Is(err, ErrInjected) {
			t.Fatalf("commit: %v, want the injected fault", err)
		}
		WantSince(t, store, "a", 0, persistence.Changes{Version: version})
	}
	store.FailCommit(2, FailBefore)
	store.FailCommit(3, FailAfter)
	MustCommit(t, store, "a", 0, Batch())
	fails(1, 1)
	fails(1, 2)
	store.Break()
	fails(2, 2)
	store.Heal()
	MustCommit(t, store, "a", 2, Batch())
	wantEqual(t, "commits", store.Commits(), 5)

	store.FailCommit(1, Panic)
	defer func() { wantEqual(t, "panicked", recover() != nil, true) }()
	MustCommit(t, store, "a", 3, Batch())
}
