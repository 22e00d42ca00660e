// Package bolt keeps a store in one bbolt file.
//
// A commit appends to a journal, which costs a few pages however large the store is. The journal is
// mirrored in memory, and folded into the scopes' snapshots in small sorted steps. docs/storage.md has the layout.
package bolt

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
)

// A Store is an open store file.
type Store struct {
	file   *file
	writer *writer

	mu        sync.Mutex
	recent    *table             // the journal since the last fold began, and the lazy commits
	folding   *table             // the journal before that; it no longer changes. Nil between folds.
	lazy      *table             // the lazy commits that are not yet in the journal
	lazyTimer *time.Timer        // runs while there are any
	queued    *flight            // the commits that wait for the writer
	inFlight  map[string]*flight // by scope, the commit that is queued or being written
	lastSpace uint64
	closed    bool
}

var _ persistence.File = (*Store)(nil)

// Open opens the store at path, and creates it if there is no such file.
// A file that it refuses is left as it was.
func Open(path string) (*Store, error) { return open(path, defaultPace) }

func open(path string, pace pace) (*Store, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	s := &Store{file: file, lazy: newTable(), inFlight: map[string]*flight{}}
	var journalEnd uint64
	err = file.view(func(tx *bbolt.Tx) error {
		s.recent, s.lastSpace = replay(tx)
		journalEnd = tx.Bucket(journalBucket).Sequence()
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, file.close())
	}
	removeLeftovers(file.path)
	s.writer = startWriter(s, pace, journalEnd)
	return s, nil
}

// Size is the length of the file.
func (s *Store) Size(context.Context) (int64, error) {
	info, err := os.Stat(s.file.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Close writes what is queued or lazy, then closes the file.
func (s *Store) Close() error {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	s.mu.Unlock()
	if wasClosed {
		return nil
	}
	return errors.Join(s.writer.stop(), s.file.close())
}
