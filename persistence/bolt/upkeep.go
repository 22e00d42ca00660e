package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.etcd.io/bbolt"
)

// bulkStep is the size of a transaction that no commit shares.
const bulkStep = 8 << 20

// Backup checks the copy before it gives it its name. Commits go on meanwhile.
func (s *Store) Backup(ctx context.Context, path string) error {
	err := s.backup(ctx, path)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("could not back up to %s: %w; give a new name", path, fs.ErrExist)
	} else if err != nil {
		return fmt.Errorf("could not back up to %s: %w", path, err)
	}
	removeLeftovers(path)
	return nil
}

func (s *Store) backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	// The lazy commits belong in the copy, but a full disk must not prevent one.
	s.writer.mu.Lock()
	_ = s.writer.turn()
	s.writer.mu.Unlock()

	return withDraft(path, func(draft string) error {
		out, err := os.OpenFile(draft, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		err = s.file.view(func(tx *bbolt.Tx) error {
			_, err := tx.WriteTo(cancelableFile{ctx, out})
			return err
		})
		if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
			return err
		}
		if err := checkFile(draft, s.file.path); err != nil {
			return err
		}
		return publish(draft, path)
	})
}

type cancelableFile struct {
	ctx  context.Context
	file *os.File
}

func (f cancelableFile) Write(data []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.file.Write(data)
}

// Compact copies what is live into a new file, checks it, and renames it over the old one. Reads go on meanwhile.
func (s *Store) Compact(ctx context.Context) error {
	w := s.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.wake()
	if err := s.compact(ctx); err != nil {
		return fmt.Errorf("could not compact the store: %w", err)
	}
	return nil
}

func (s *Store) compact(ctx context.Context) error {
	if err := s.writer.drain(1); err != nil {
		return err
	}
	for left := 0; left <= 0; {
		err := s.file.update(func(tx *bbolt.Tx) (err error) {
			left, err = sweepAll(tx, bulkStep)
			return err
		})
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return withDraft(s.file.path, func(draft string) error {
		err := fillDraft(draft, func(copied *bbolt.DB) error {
			return s.file.view(func(tx *bbolt.Tx) error { return bbolt.Compact(copied, tx.DB(), bulkStep) })
		})
		if err != nil {
			return err
		}
		if err := errors.Join(checkFile(draft, s.file.path), ctx.Err()); err != nil {
			return err
		}
		return s.file.replace(draft)
	})
}

// replace puts a draft in the file's place. The path names a whole store at every moment.
func (f *file) replace(draft string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	old, err := f.handle.Stat()
	if err != nil {
		return err
	}
	if err := errors.Join(keepOwner(draft, old), os.Chmod(draft, old.Mode().Perm())); err != nil {
		return err
	}
	// Windows cannot replace an open file.
	renameErr := f.closeLocked()
	if renameErr == nil {
		renameErr = os.Rename(draft, f.path)
	}
	// Without the sync, a power cut could bring back the old file and lose the commits made to the new one.
	if err := errors.Join(f.open(), syncFolderOf(f.path)); err != nil {
		return f.stopWriting(f.unsafeAfter(err))
	}
	return renameErr
}
