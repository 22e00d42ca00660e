// Package storetest holds the suite that every store passes, and stores for other packages' tests.
package storetest

import (
	"bytes"
	"context"
	"sync"
	"time"

	"taskhelix/persistence"
)

// Memory is a store in memory. It starts no goroutine, so it works inside testing/synctest.
// Close does nothing: a test can stop an engine and start another on the same store.
type Memory struct {
	mu        sync.Mutex
	scopes    map[string]*memoryScope
	followers map[*inbox]struct{}
}

type memoryScope struct {
	head    persistence.Head
	cleared uint64
	records map[recordID]versioned
}

type recordID struct {
	key   string
	paged bool
}

type versioned struct {
	persistence.Record
	version uint64
}

// NewMemory returns an empty store.
func NewMemory() *Memory {
	return &Memory{scopes: map[string]*memoryScope{}, followers: map[*inbox]struct{}{}}
}

func (m *Memory) scope(name string) *memoryScope {
	if scope := m.scopes[name]; scope != nil {
		return scope
	}
	return &memoryScope{head: persistence.Head{Scope: name}, records: map[recordID]versioned{}}
}

func (m *Memory) Commit(ctx context.Context, name string, expect uint64, batch persistence.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := persistence.CheckCommit(name, batch); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	scope := m.scope(name)
	if scope.head.Version != expect {
		return persistence.ErrConflict
	}
	m.scopes[name] = scope
	scope.head = persistence.Head{Scope: name, Group: batch.Group, Version: expect + 1, Summary: bytes.Clone(batch.Summary)}
	if batch.Clear {
		scope.cleared = expect + 1
		clear(scope.records)
	}
	for _, record := range batch.Records {
		record.Value = bytes.Clone(record.Value)
		if !record.Paged {
			record.Expires = time.Time{}
		}
		scope.records[recordID{record.Key, record.Paged}] = versioned{record, expect + 1}
	}
	return nil
}

func (m *Memory) Since(_ context.Context, name string, after uint64) (persistence.Changes, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	scope := m.scope(name)
	changes := persistence.Changes{Version: scope.head.Version, Cleared: scope.cleared > after, Now: time.Now()}
	if after >= changes.Version {
		return changes, nil
	}
	for _, record := range scope.records {
		if !record.Paged && record.version > after {
			changes.Records = append(changes.Records, record.Record)
		}
	}
	return changes, nil
}

func (m *Memory) Get(_ context.Context, name string, keys []string) ([][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	scope := m.scope(name)
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i] = scope.records[recordID{key, true}].Value
	}
	return values, nil
}

func (m *Memory) Head(_ context.Context, name string) (persistence.Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.scope(name).head, nil
}

func (m *Memory) Heads(_ context.Context, group string) ([]persistence.Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var heads []persistence.Head
	for _, scope := range m.scopes {
		if scope.head.ListedIn(group) {
			heads = append(heads, scope.head)
		}
	}
	return heads, nil
}

func (m *Memory) Scan(_ context.Context, name string, visit func(persistence.Record) error) error {
	for _, record := range m.records(name) {
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}

func (m *Memory) records(name string) []persistence.Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	var records []persistence.Record
	for _, record := range m.scope(name).records {
		records = append(records, record.Record)
	}
	return records
}

func (m *Memory) Size(context.Context) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var size int
	for name, scope := range m.scopes {
		size += len(name) + len(scope.head.Summary)
		for _, record := range scope.records {
			size += len(record.Key) + len(record.Value)
		}
	}
	return int64(size), nil
}

// Sweep forgets the paged records that have expired, as a real store may at any time.
func (m *Memory) Sweep() {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	for _, scope := range m.scopes {
		for id, record := range scope.records {
			if record.Expired(now) {
				delete(scope.records, id)
			}
		}
	}
}

func (m *Memory) Close() error { return nil }
