package storetest

import (
	"context"
	"errors"
	"sync"

	"taskhelix/persistence"
)

// ErrInjected is the error that a Faulty store fails with.
var ErrInjected = errors.New("injected store fault")

// A Fault is a way for one commit to go wrong.
type Fault int

const (
	FailBefore Fault = iota + 1 // nothing is written
	FailAfter                   // the batch is written, but the caller gets an error
	Panic                       // nothing is written, and Commit panics
)

// Faulty is a store whose commits fail on demand. Reads always work.
type Faulty struct {
	persistence.Store

	mu      sync.Mutex
	commits int
	planned map[int]Fault
	broken  bool
}

// NewFaulty wraps a store. It behaves like that store until told otherwise.
func NewFaulty(store persistence.Store) *Faulty {
	return &Faulty{Store: store, planned: map[int]Fault{}}
}

// FailCommit plans a fault for the nth commit from now; 1 is the next.
func (f *Faulty) FailCommit(n int, fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.planned[f.commits+n] = fault
}

// Break fails every commit, like a full disk, until Heal.
func (f *Faulty) Break() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.broken = true
}

// Heal ends Break and drops the planned faults.
func (f *Faulty) Heal() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.broken = false
	clear(f.planned)
}

// Commits counts the calls of Commit, failed ones too.
func (f *Faulty) Commits() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.commits
}

func (f *Faulty) nextFault() Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.commits++
	if f.broken {
		return FailBefore
	}
	return f.planned[f.commits]
}

func (f *Faulty) Commit(ctx context.Context, scope string, expect uint64, batch persistence.Batch) error {
	switch f.nextFault() {
	case FailBefore:
		return ErrInjected
	case FailAfter:
		_ = f.Store.Commit(ctx, scope, expect, batch) // the caller must not learn the outcome
		return ErrInjected
	case Panic:
		panic(ErrInjected)
	}
	return f.Store.Commit(ctx, scope, expect, batch)
}
