package bolt

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
)

// A file makes transactions on the open database, and stops writing once that is no longer safe.
type file struct {
	path   string
	commit func(*bbolt.Tx) error // tests make it fail
	stop   atomic.Pointer[error]

	mu     sync.RWMutex // shared by transactions; held alone to close or replace the database
	db     *bbolt.DB    // nil once closed
	handle *os.File     // the one that db uses
	length int64        // of the file, when it was last looked at
}

// stopped returns the reason why nothing more is written, if there is one.
func (f *file) stopped() error {
	if err := f.stop.Load(); err != nil {
		return *err
	}
	return nil
}

func (f *file) stopWriting(reason error) error {
	f.stop.CompareAndSwap(nil, &reason)
	return reason
}

func (f *file) guard(run func() error) error {
	err := guard(f.path, run)
	if errors.Is(err, ErrDamaged) {
		return f.stopWriting(err)
	}
	return err
}

// usable needs f.mu. bbolt would keep its locks for ever if it met a ruined header while beginning a transaction.
func (f *file) usable() error {
	if f.db == nil {
		if err := f.stopped(); err != nil {
			return err
		}
		return persistence.ErrClosed
	}
	if !hasMagic(f.handle) {
		return f.stopWriting(damaged(f.path, "it was overwritten while in use"))
	}
	return nil
}

// begin starts a read transaction, which finish must end.
func (f *file) begin() (tx *bbolt.Tx, err error) {
	f.mu.RLock()
	if err = f.usable(); err == nil {
		tx, err = f.db.Begin(false)
	}
	if err != nil {
		f.mu.RUnlock()
	}
	return tx, err
}

func (f *file) finish(tx *bbolt.Tx, read func(*bbolt.Tx) error) error {
	defer f.mu.RUnlock()
	defer rollback(tx)
	return f.guard(func() error { return read(tx) })
}

func (f *file) view(read func(*bbolt.Tx) error) error {
	tx, err := f.begin()
	if err != nil {
		return err
	}
	return f.finish(tx, read)
}

// rollback fails only for a transaction that has already ended.
func rollback(tx *bbolt.Tx) { _ = tx.Rollback() }

// update is for one caller at a time.
func (f *file) update(write func(*bbolt.Tx) error) error {
	if err := f.stopped(); err != nil {
		return err
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	if err := f.usable(); err != nil {
		return err
	}
	return f.guard(func() error {
		tx, err := f.db.Begin(true)
		if err != nil {
			return f.stopWriting(f.unsafeAfter(err))
		}
		defer rollback(tx)
		id := tx.ID()
		if err := write(tx); err != nil {
			return damaged(f.path, err) // bbolt refuses a sound key only in an unsound tree
		}
		f.reserve(tx.Size())
		if err := f.commit(tx); err != nil {
			return f.failed(id, err)
		}
		return nil
	})
}

// failed decides what follows a transaction that failed. Until its header is written it has touched
// only free pages, and a later one starts afresh. After that, nobody knows which header the disk holds.
func (f *file) failed(id int, cause error) error {
	tx, err := f.db.Begin(false)
	if err != nil {
		return f.stopWriting(f.unsafeAfter(cause))
	}
	defer rollback(tx)
	if tx.ID() >= id {
		return f.stopWriting(f.unsafeAfter(cause))
	}
	return fmt.Errorf("could not write to the store file %s, so nothing was changed: %w; free some room on its disk, or check the disk, and try again", f.path, cause)
}

func (f *file) unsafeAfter(cause error) error {
	return fmt.Errorf("the store file %s takes no more writes, and the last may or may not be in it: %w; check its disk, then restart taskhelix", f.path, cause)
}

var zeros [256 << 10]byte

// reserve keeps written blocks ahead of the pages in use. A sync that must also record a new block
// or length costs far more, so one transaction pays that for many.
func (f *file) reserve(used int64) {
	ahead := min(max(used/8, int64(len(zeros))), 2<<20)
	if f.length-used >= ahead/2 {
		return
	}
	info, err := f.handle.Stat()
	if err != nil {
		return
	}
	// A full disk is left for the transaction to report: it may not need the room.
	for f.length = info.Size(); err == nil && f.length >= used && f.length < used+ahead; {
		var n int
		n, err = f.handle.WriteAt(zeros[:], f.length)
		f.length += int64(n)
	}
}

func (f *file) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.closeLocked()
}

func (f *file) closeLocked() error {
	db := f.db
	if db == nil {
		return nil
	}
	f.db = nil
	return db.Close()
}
