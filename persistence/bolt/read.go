package bolt

import (
	"bytes"
	"context"
	"maps"
	"time"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
)

// read takes one snapshot of memory and file. inMemory runs under the lock, and says whether it
// needs inFile, which runs without it. The snapshots hold only what the journal has already synced.
func (s *Store) read(inMemory func() (more bool), inFile func(*bbolt.Tx) error) error {
	tx, err := s.begin(inMemory)
	if tx == nil {
		return err
	}
	return s.file.finish(tx, inFile)
}

func (s *Store) begin(inMemory func() (more bool)) (*bbolt.Tx, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, persistence.ErrClosed
	}
	if !inMemory() {
		return nil, nil
	}
	return s.file.begin()
}

// An overlay is a scope's part of the journal at one moment, to lay over its snapshot.
type overlay struct {
	head          head // its version is 0 if the journal lacks the scope
	recent, older *delta
}

// overlay needs s.mu. Call keep before reading its cells without the lock.
func (s *Store) overlay(scope string) overlay {
	o := overlay{head: head{Head: persistence.Head{Scope: scope}}, recent: s.recent.scopes[scope]}
	if s.folding != nil {
		o.older = s.folding.scopes[scope]
	}
	if o.older != nil {
		o.head = o.older.head
	}
	if o.recent != nil {
		if o.recent.head.space != o.head.space {
			o.older = nil // cleared since
		}
		o.head = o.recent.head
	}
	return o
}

func (o *overlay) keep(wanted ...kind) {
	kept := &delta{}
	for _, k := range wanted {
		kept.cells[k] = maps.Clone(o.recent.of(k))
	}
	o.recent = kept
}

// loadHead fills in the head of a scope that the journal lacks.
func (o *overlay) loadHead(tx *bbolt.Tx) {
	if o.head.Version == 0 {
		o.head = readHead(tx.Bucket(headsBucket), o.head.Scope)
	}
}

func (o *overlay) cell(k kind, key string) (cell, bool) {
	if c, ok := o.recent.of(k)[key]; ok {
		return c, true
	}
	c, ok := o.older.of(k)[key]
	return c, ok
}

// each visits the records of one kind whose stamp is at least from.
func (o *overlay) each(tx *bbolt.Tx, k kind, from uint64, visit func(persistence.Record) error) error {
	prefix := appendRecordKey(nil, o.head.space, k, "")
	err := eachWithPrefix(tx.Bucket(recordsBucket), prefix, func(stored, value []byte) error {
		key, c := string(stored[len(prefix):]), decodeCell(stored, value)
		if _, replaced := o.cell(k, key); replaced || c.stamp < from {
			return nil
		}
		c.value = bytes.Clone(c.value)
		return visit(c.record(k, key))
	})
	for key, c := range o.older.of(k) {
		if _, replaced := o.recent.of(k)[key]; err == nil && !replaced && c.stamp >= from {
			err = visit(c.record(k, key))
		}
	}
	for key, c := range o.recent.of(k) {
		if err == nil && c.stamp >= from {
			err = visit(c.record(k, key))
		}
	}
	return err
}

func (s *Store) Since(_ context.Context, scope string, after uint64) (persistence.Changes, error) {
	var o overlay
	var records []persistence.Record
	err := s.read(func() bool {
		if o = s.overlay(scope); o.head.Version != 0 && o.head.Version <= after {
			return false
		}
		o.keep(state)
		return true
	}, func(tx *bbolt.Tx) error {
		if o.loadHead(tx); o.head.Version <= after {
			return nil
		}
		return o.each(tx, state, after+1, func(record persistence.Record) error {
			records = append(records, record)
			return nil
		})
	})
	if err != nil {
		return persistence.Changes{}, err
	}
	return persistence.Changes{Version: o.head.Version, Cleared: o.head.cleared > after, Records: records, Now: time.Now()}, nil
}

func (s *Store) Get(_ context.Context, scope string, keys []string) ([][]byte, error) {
	var o overlay
	values := make([][]byte, len(keys))
	err := s.read(func() (more bool) {
		o = s.overlay(scope)
		for i, key := range keys {
			c, found := o.cell(paged, key)
			values[i], more = c.value, more || !found
		}
		return more
	}, func(tx *bbolt.Tx) error {
		o.loadHead(tx)
		cursor, wanted := tx.Bucket(recordsBucket).Cursor(), make([]byte, 0, 64)
		for i, key := range keys {
			if values[i] != nil {
				continue
			}
			wanted = appendRecordKey(wanted[:0], o.head.space, paged, key)
			if found, value := cursor.Seek(wanted); bytes.Equal(found, wanted) {
				values[i] = bytes.Clone(decodeCell(found, value).value)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

func (s *Store) Head(_ context.Context, scope string) (persistence.Head, error) {
	var o overlay
	err := s.read(func() bool {
		o = s.overlay(scope)
		return o.head.Version == 0
	}, func(tx *bbolt.Tx) error {
		o.loadHead(tx)
		return nil
	})
	return o.head.Head, err
}

func (s *Store) Heads(_ context.Context, group string) ([]persistence.Head, error) {
	var heads []persistence.Head
	list := func(h head) {
		if h.ListedIn(group) {
			heads = append(heads, h.Head)
		}
	}
	journaled := map[string]bool{}
	err := s.read(func() bool {
		for _, t := range []*table{s.recent, s.folding} {
			if t == nil {
				continue
			}
			for scope, d := range t.scopes {
				if !journaled[scope] {
					journaled[scope] = true
					list(d.head)
				}
			}
		}
		return true
	}, func(tx *bbolt.Tx) error {
		return eachHead(tx, group, func(scope, value []byte) error {
			if !journaled[string(scope)] {
				list(decodeHead(scope, value))
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return heads, nil
}

func eachHead(tx *bbolt.Tx, group string, visit func(scope, value []byte) error) error {
	heads := tx.Bucket(headsBucket)
	if group == "" {
		return heads.ForEach(visit)
	}
	prefix, cursor := groupKey(group, ""), heads.Cursor()
	return eachWithPrefix(tx.Bucket(groupsBucket), prefix, func(key, _ []byte) error {
		scope, value := cursor.Seek(key[len(prefix):])
		ensure(bytes.Equal(scope, key[len(prefix):]), "a listed scope has no head")
		return visit(scope, value)
	})
}

// Scan holds a read transaction, so visit must not call this store.
func (s *Store) Scan(ctx context.Context, scope string, visit func(persistence.Record) error) error {
	var o overlay
	visitUntilDone := func(record persistence.Record) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		defer markForeignPanic()
		return visit(record)
	}
	return s.read(func() bool {
		o = s.overlay(scope)
		o.keep(state, paged)
		return true
	}, func(tx *bbolt.Tx) error {
		o.loadHead(tx)
		if err := o.each(tx, state, 0, visitUntilDone); err != nil {
			return err
		}
		return o.each(tx, paged, 0, visitUntilDone)
	})
}
