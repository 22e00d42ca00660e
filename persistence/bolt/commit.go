package bolt

import (
	"context"
	"time"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
)

// lazyDelay leaves time for the write, within the second that a lazy commit is promised.
const lazyDelay = 900 * time.Millisecond

// A commit is a batch that has passed its version check.
type commit struct {
	head    head
	records []persistence.Record
}

// size is about the length of the commit's journal entry.
func (c commit) size() int {
	const perCommit, perRecord = 32, 16 // lengths and numbers
	size := perCommit + len(c.head.Scope) + len(c.head.Group) + len(c.head.Summary)
	for _, record := range c.records {
		size += perRecord + len(record.Key) + len(record.Value)
	}
	return size
}

// A flight is the commits that share one transaction, and so one outcome.
type flight struct {
	commits []commit
	landed  chan struct{}
	err     error
}

// Commit waits for its transaction even if ctx ends, so that afterwards Since always tells the outcome.
func (s *Store) Commit(ctx context.Context, scope string, expect uint64, batch persistence.Batch) error {
	if err := persistence.CheckCommit(scope, batch); err != nil {
		return err
	}
	for ctx.Err() == nil {
		own, rival, err := s.admit(scope, expect, batch)
		if own != nil {
			<-own.landed
			return own.err
		}
		if rival == nil {
			return err
		}
		select {
		case <-rival.landed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// admit queues a batch, or applies a lazy one. While a rival commit to the scope is in flight, its version is undecided.
func (s *Store) admit(scope string, expect uint64, batch persistence.Batch) (own, rival *flight, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, nil, persistence.ErrClosed
	}
	if err := s.file.stopped(); err != nil {
		return nil, nil, err
	}
	if rival := s.inFlight[scope]; rival != nil {
		return nil, rival, nil
	}
	next, err := s.currentHead(scope)
	if err != nil {
		return nil, nil, err
	}
	if next.Version != expect {
		return nil, nil, persistence.ErrConflict
	}
	next.Head = persistence.Head{Scope: scope, Group: batch.Group, Version: expect + 1, Summary: batch.Summary}
	if batch.Clear {
		next.cleared = next.Version
	}
	if batch.Clear || expect == 0 {
		s.lastSpace++
		next.space = s.lastSpace
	}
	admitted := commit{next, batch.Records}

	if s.lazy.size >= s.writer.pace.foldAt && batch.Lazy {
		s.lazy.measure() // on a full disk, the same few records are replaced again and again
	}
	if batch.Lazy && s.lazy.size < s.writer.pace.foldAt {
		s.recent.apply(admitted)
		s.lazy.apply(admitted)
		s.armLazyTimer()
		return nil, nil, nil
	}
	if s.queued == nil {
		s.queued = &flight{landed: make(chan struct{})}
		s.writer.wake()
	}
	s.queued.commits = append(s.queued.commits, admitted)
	s.inFlight[scope] = s.queued
	return s.queued, nil, nil
}

// currentHead needs s.mu.
func (s *Store) currentHead(scope string) (head, error) {
	o := s.overlay(scope)
	if o.head.Version != 0 {
		return o.head, nil
	}
	err := s.file.view(func(tx *bbolt.Tx) error {
		o.loadHead(tx)
		return nil
	})
	return o.head, err
}

// armLazyTimer needs s.mu.
func (s *Store) armLazyTimer() {
	if s.lazyTimer == nil && len(s.lazy.scopes) > 0 && !s.closed {
		s.lazyTimer = time.AfterFunc(lazyDelay, s.writer.wake)
	}
}

// takeLazy hands the lazy commits to the writer. It needs s.mu.
func (s *Store) takeLazy() *table {
	if len(s.lazy.scopes) == 0 {
		return nil
	}
	if s.lazyTimer != nil {
		s.lazyTimer.Stop()
		s.lazyTimer = nil
	}
	taken := s.lazy
	s.lazy = newTable()
	return taken
}

// returnLazy keeps lazy commits that could not be written for the next transaction.
func (s *Store) returnLazy(taken *table) {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken.absorb(s.lazy)
	s.lazy = taken
	if s.file.stopped() == nil {
		s.armLazyTimer()
	}
}

// land shows a flight's commits if they are on disk, and answers their callers.
func (s *Store) land(f *flight, err error) {
	s.mu.Lock()
	for _, commit := range f.commits {
		if err == nil {
			s.recent.apply(commit)
		}
		delete(s.inFlight, commit.head.Scope)
	}
	s.mu.Unlock()
	f.err = err
	close(f.landed)
}
