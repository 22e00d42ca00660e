// Package persistence says what the engine needs of a store: versioned scopes of opaque records.
package persistence

import (
	"bytes"
	"context"
	"errors"
	"time"
)

// ErrConflict means that the scope is no longer at the expected version. Nothing was written.
var ErrConflict = errors.New("the scope has changed")

// A Record is one value in a scope. Records are replaced, never deleted one by one.
type Record struct {
	Key   string
	Value []byte // never empty
	// Paged records (history, receipts) are read by Get; the others by Since.
	// The two kinds are separate key spaces.
	Paged bool
	// Expires, when set on a paged record, lets the store forget it at any later time.
	Expires time.Time
}

// Expired reports whether the store may forget the record.
func (r Record) Expired(now time.Time) bool {
	return r.Paged && !r.Expires.IsZero() && !r.Expires.After(now)
}

// Equal reports whether two records are the same. Stores keep Expires to the millisecond.
func (r Record) Equal(other Record) bool {
	return r.Key == other.Key && r.Paged == other.Paged && bytes.Equal(r.Value, other.Value) &&
		r.Expires.UnixMilli() == other.Expires.UnixMilli()
}

// A Batch is what one commit writes, all or nothing. The store may keep its slices.
type Batch struct {
	// Records are applied in order, so the last with a given key wins.
	Records []Record
	// Summary and Group replace those in the scope's Head. A scope with no summary is not listed.
	Summary []byte
	Group   string
	// Clear first removes every record. The version keeps counting, so caches notice.
	Clear bool
	// Lazy lets a store that is not shared return before the sync. The batch is visible at once,
	// and durable with the next commit of any scope, within a second, or on Close.
	Lazy bool
}

// A Head describes a scope without its records.
type Head struct {
	Scope   string
	Group   string
	Version uint64
	Summary []byte
}

// ListedIn reports whether Heads returns this head for a group.
func (h Head) ListedIn(group string) bool {
	return len(h.Summary) > 0 && (group == "" || group == h.Group)
}

// Changes bring a cache of a scope up to date.
type Changes struct {
	Version uint64 // 0 for a scope that was never written
	// Cleared means that the scope was cleared after the version asked for: start from nothing.
	Cleared bool
	Records []Record  // the latest value of each record that is not paged, in no order
	Now     time.Time // the store's clock, which all servers share
}

// A Store is safe for concurrent use. Callers own the bytes it returns but must not change them.
type Store interface {
	// Commit moves scope from version expect to expect+1, and returns once that is on disk.
	// After any error but ErrConflict the outcome is unknown until Since tells.
	Commit(ctx context.Context, scope string, expect uint64, batch Batch) error
	// Since returns, from one snapshot, what was written after a version; 0 loads the scope.
	Since(ctx context.Context, scope string, after uint64) (Changes, error)
	// Get returns the paged records with these keys, in order; nil for a missing one.
	Get(ctx context.Context, scope string, keys []string) ([][]byte, error)
	// Head returns one scope's head; its version is 0 if the scope was never written.
	Head(ctx context.Context, scope string) (Head, error)
	// Heads lists the scopes that have a summary: those of one group, or all for "". They come in no order.
	Heads(ctx context.Context, group string) ([]Head, error)
	// Scan visits every record of a scope, paged or not, for copying a store at rest.
	Scan(ctx context.Context, scope string, visit func(Record) error) error
	// Size is the number of bytes that the store takes. It fails while the store is unreachable.
	Size(ctx context.Context) (int64, error)
	Close() error
}

// A File is a store in one local file. Both methods work while it is in use.
type File interface {
	Store
	// Backup writes a consistent, synced copy that is itself a store. It never overwrites a file.
	Backup(ctx context.Context, path string) error
	// Compact gives free pages back to the file system. Commits wait meanwhile.
	Compact(ctx context.Context) error
}

// A Shared store is written by other servers too, so a cache of it may be behind.
type Shared interface {
	Store
	// Follow reports what other servers do, until ctx ends. It reconnects by itself.
	Follow(ctx context.Context, follower Follower)
	// Announce sends a message of at most MaxAnnouncement bytes of UTF-8 to the other servers'
	// followers. Delivery is not guaranteed.
	Announce(ctx context.Context, message []byte) error
}

// MaxAnnouncement fits in a PostgreSQL notification.
const MaxAnnouncement = 7000

// A Follower is called from one goroutine and must not block.
type Follower interface {
	// Changed follows another server's commit to scope, at least once and soon, even if that server then died.
	Changed(scope string)
	// Missed says that any scope may have changed: Follow has just connected, or cannot.
	Missed()
	Heard(message []byte)
}
