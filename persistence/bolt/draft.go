package bolt

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"go.etcd.io/bbolt"
)

// A draft is a file that is built beside its final path, and takes that name only when it is whole and synced.
const draftInfix = ".partial-"

// withDraft makes an empty private draft, and removes it afterwards.
func withDraft(path string, use func(draft string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+draftInfix+"*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := draft.Close(); err != nil {
		return err
	}
	return use(draft.Name())
}

func fillDraft(draft string, fill func(*bbolt.DB) error) error {
	db, _, err := openDB(draft, bbolt.Options{PageSize: pageSize})
	if err != nil {
		return err
	}
	defer db.Close() // every transaction has synced
	return fill(db)
}

// publish gives a draft its name, unless a file has it.
func publish(draft, path string) error {
	err := os.Link(draft, path)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		// Some file systems have no links.
		if _, statErr := os.Lstat(path); errors.Is(statErr, fs.ErrNotExist) {
			err = os.Rename(draft, path)
		}
	}
	if err != nil {
		return err
	}
	return syncFolderOf(path)
}

func syncFolderOf(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// removeLeftovers removes the drafts of processes that were killed. One that stays does no harm.
func removeLeftovers(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		number, isDraft := strings.CutPrefix(entry.Name(), filepath.Base(path)+draftInfix)
		if !isDraft {
			continue
		}
		if _, err := strconv.ParseUint(number, 10, 64); err == nil {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}
