package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bberrors "go.etcd.io/bbolt/errors"
)

// lockTimeout is short because processes agree on an owner before one of them opens the file.
const lockTimeout = 500 * time.Millisecond

func openFile(path string) (*file, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("could not create the store file %s: %w", path, err)
		}
	}
	// Opening for writing may write, so a look comes first.
	if err := inspect(path, func(*bbolt.Tx, *pages) error { return nil }); err != nil {
		return nil, err
	}
	// Compact must replace the file and not a link to it, wherever the process is by then.
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil {
		return nil, cannotOpen(path, err)
	}
	f := &file{path: resolved, commit: (*bbolt.Tx).Commit}
	if err := f.open(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) open() (err error) {
	options := bbolt.Options{}
	// Remapping waits for every reader, so it should be rare. Windows would grow the file to this size.
	if runtime.GOOS != "windows" && strconv.IntSize == 64 {
		options.InitialMmapSize = 1 << 30
	}
	f.db, f.handle, err = openDB(f.path, options)
	f.length = 0
	return err
}

// openDB opens a file that exists.
func openDB(path string, options bbolt.Options) (db *bbolt.DB, handle *os.File, err error) {
	options.Timeout, options.FreelistType = lockTimeout, bbolt.FreelistMapType
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		handle, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return handle, err
	}
	err = guard(path, func() (err error) {
		db, err = bbolt.Open(path, 0, &options)
		return err
	})
	switch {
	case err == nil:
		db.AllocSize = 0 // file.reserve looks ahead
		return db, handle, nil
	case errors.Is(err, ErrDamaged):
		return nil, nil, err
	case errors.Is(err, bberrors.ErrTimeout):
		return nil, nil, fmt.Errorf("the store file %s is in use by another process: stop that process, or use another file", path)
	}
	return nil, nil, cannotOpen(path, err)
}

func cannotOpen(path string, cause error) error {
	return fmt.Errorf("could not open the store file %s: %w", path, cause)
}

func notAStore(path, what string) error {
	return fmt.Errorf("%s is not a taskhelix store (%s): give another path, or move it away to start a new store", path, what)
}

// create leaves a whole store at path, or nothing.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	err := withDraft(path, func(draft string) error {
		if err := fillDraft(draft, func(db *bbolt.DB) error { return db.Update(createBuckets) }); err != nil {
			return err
		}
		return publish(draft, path)
	})
	if _, statErr := os.Lstat(path); err != nil && statErr == nil {
		return nil // a rival made it first
	}
	return err
}

// inspect opens a file for reading only, and calls look if it is a store of this format.
func inspect(path string, look func(*bbolt.Tx, *pages) error) error {
	if err := checkKind(path); err != nil {
		return err
	}
	db, handle, err := openDB(path, bbolt.Options{ReadOnly: true})
	if errors.Is(err, bberrors.ErrInvalid) || errors.Is(err, bberrors.ErrChecksum) || errors.Is(err, bberrors.ErrVersionMismatch) {
		return damaged(path, "its headers cannot be read")
	} else if err != nil {
		return err
	}
	defer db.Close()
	return guard(path, func() error {
		pages := readPages(handle, db.Info().PageSize)
		pages.checkRoot()
		return db.View(func(tx *bbolt.Tx) error {
			if err := checkFormat(path, tx); err != nil {
				return err
			}
			pages.checkFreelist()
			return look(tx, pages)
		})
	})
}

// checkKind tells a file that was never a bbolt database from one that is damaged.
func checkKind(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return cannotOpen(path, err)
	case !info.Mode().IsRegular():
		return notAStore(path, "it is not a regular file")
	case info.Size() == 0:
		return notAStore(path, "it is empty")
	}
	handle, err := os.Open(path)
	if err != nil {
		return cannotOpen(path, err)
	}
	defer handle.Close()
	if !hasMagic(handle) {
		return notAStore(path, "it is another kind of file, or its start is damaged")
	}
	if info.Size() < 4*pageSize {
		return damaged(path, "it is cut short")
	}
	return nil
}

func checkFormat(path string, tx *bbolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return notAStore(path, "it is another program's bbolt file")
	}
	stamp := meta.Get(formatKey)
	found, err := strconv.Atoi(string(stamp[:min(len(stamp), 9)]))
	ensure(err == nil && found > 0, "it names no format")
	if found > format {
		return fmt.Errorf("the store file %s has format %d, and this taskhelix reads up to format %d: upgrade taskhelix", path, found, format)
	}
	for _, name := range buckets {
		ensure(tx.Bucket(name) != nil, "a bucket is missing")
	}
	return nil
}
