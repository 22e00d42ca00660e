package bolt

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
)

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func written(t *testing.T, data []byte) string {
	path := newPath(t)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

// soundFile returns a store with no free pages to speak of, so that damage anywhere is likely to matter.
func soundFile(t *testing.T) []byte {
	store := openNew(t, defaultPace)
	storetest.MustCommit(t, store, "a", 0, many(300, 100))
	must(t, errors.Join(store.Compact(t.Context()), store.Close()))
	return contents(t, store.file.path)
}

func edited(t *testing.T, data []byte, edit func(*bbolt.Tx) error) []byte {
	path := written(t, data)
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoFreelistSync: data == nil})
	must(t, err)
	must(t, errors.Join(db.Update(edit), db.Close()))
	return contents(t, path)
}

func TestUnusableFilesAreRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	sound := soundFile(t)
	zeroedFrom := func(from, to int) []byte {
		data := bytes.Clone(sound)
		clear(data[from:to])
		return data
	}
	for _, test := range []struct {
		data []byte
		want string
	}{
		{nil, "it is empty"},
		{[]byte("a shopping list\n"), "not a taskhelix store"},
		{append([]byte("SQLite format 3\x00"), make([]byte, 1<<15)...), "not a taskhelix store"},
		{edited(t, nil, func(*bbolt.Tx) error { return nil }), "another program's"},
		{edited(t, sound, func(tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("2")) }), "upgrade taskhelix"},
		{sound[:100], "cut short"},
		{sound[:len(sound)/2], "cut short"},
		{zeroedFrom(pageSize, 2*pageSize), "damaged"},
		{zeroedFrom(2*pageSize, len(sound)), "damaged"},
	} {
		path := written(t, test.data)
		_, err := Open(path)
		wantError(t, err, path, test.want)
		wantError(t, CheckFile(path), path, test.want)
		if !bytes.Equal(contents(t, path), test.data) {
			t.Errorf("the file was changed: %v", err)
		}
	}
}

func TestCheckFindsBrokenStructure(t *testing.T) {
	sound := soundFile(t)
	for want, edit := range map[string]func(*bbolt.Tx) error{
		"belongs to no scope": func(tx *bbolt.Tx) error {
			return errors.Join(tx.Bucket(headsBucket).Delete([]byte("a")), tx.Bucket(groupsBucket).Delete(groupKey("group", "a")))
		},
		"missing from its group": func(tx *bbolt.Tx) error { return tx.Bucket(groupsBucket).Delete(groupKey("group", "a")) },
		"lost its end":           func(tx *bbolt.Tx) error { return tx.Bucket(journalBucket).SetSequence(1 << 20) },
	} {
		wantError(t, CheckFile(written(t, edited(t, sound, edit))), want)
	}
}

func TestAFlippedBitIsFoundOrHarmless(t *testing.T) {
	t.Parallel()
	sound, random, found := soundFile(t), rand.New(rand.NewPCG(1, 2)), 0
	path, want := newPath(t), many(300, 100).Records
	for range 150 {
		data := bytes.Clone(sound)
		// Mostly near the start of a page, where bbolt keeps its lengths and links.
		data[random.IntN(len(data)/pageSize)*pageSize+random.IntN(16<<random.IntN(9))] ^= 1 << random.IntN(8)
		must(t, os.WriteFile(path, data, 0o600))
		if CheckFile(path) != nil {
			found++
			continue
		}
		store := openAt(t, path, defaultPace)
		storetest.WantSince(t, store, "a", 0, persistence.Changes{Version: 1, Records: want})
		must(t, store.Close())
	}
	if found < 50 {
		t.Errorf("only %d flips were found", found)
	}
}

func TestDamageMetInAReadStopsAllWriting(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be truncated")
	}
	sound := soundFile(t)
	for _, data := range [][]byte{bytes.Replace(sound, []byte("vvvv"), []byte("vxvv"), 1), sound[:3*pageSize], nil} {
		path := written(t, sound)
		store := openAt(t, path, defaultPace)
		must(t, os.WriteFile(path, data, 0o600))
		_, err := store.Since(t.Context(), "a", 0)
		wantError(t, err, "store.db", "damaged")
		wantError(t, store.Commit(t.Context(), "b", 0, storetest.Batch()), "damaged")
		must(t, store.Close())
		if !bytes.Equal(contents(t, path), data) {
			t.Errorf("the file was changed: %v", err)
		}
	}
}

func TestWritesResumeAfterAFullDisk(t *testing.T) {
	t.Parallel()
	store, model := openNew(t, hurried), storetest.NewModel(4)
	for version := range uint64(3) {
		model.Commit(t, store, 15)
		interpose(store, func(*bbolt.Tx) error { return syscall.ENOSPC })
		storetest.MustCommit(t, store, "key", version, lazily())
		wantError(t, store.Commit(t.Context(), "lost", 0, storetest.Batch()), "store.db", "free some room")
		wantVersion(t, store, "lost", 0)
		interpose(store, (*bbolt.Tx).Commit)
		storetest.MustCommit(t, store, "after", version, storetest.Batch())
		wantVersion(t, crashed(t, store), "key", version+1)
	}
}

// Charges are lazy commits, and a key cannot read without one.
func TestLazyCommitsGoOnForAsLongAsTheDiskIsFull(t *testing.T) {
	store := openNew(t, hurried)
	interpose(store, func(*bbolt.Tx) error { return syscall.ENOSPC })
	for version := range uint64(1000) {
		storetest.MustCommit(t, store, "key", version, lazily(storetest.State("spent", "a number")))
	}
	interpose(store, (*bbolt.Tx).Commit)
	storetest.MustCommit(t, store, "after", 0, storetest.Batch())
	wantVersion(t, crashed(t, store), "key", 1000)
}

func TestAFailedLastSyncStopsAllWriting(t *testing.T) {
	store := openNew(t, defaultPace)
	storetest.MustCommit(t, store, "a", 0, storetest.Batch())
	interpose(store, func(tx *bbolt.Tx) error { return errors.Join(tx.Commit(), syscall.EIO) })
	wantError(t, store.Commit(t.Context(), "a", 1, storetest.Batch()), "restart taskhelix")
	interpose(store, (*bbolt.Tx).Commit)
	wantError(t, store.Commit(t.Context(), "b", 0, storetest.Batch()), "restart taskhelix")
	wantVersion(t, store, "a", 1)
}

func TestBackup(t *testing.T) {
	t.Parallel()
	store, model, path := openNew(t, hurried), storetest.NewModel(5), newPath(t)
	model.Commit(t, store, 30)
	must(t, store.Backup(t.Context(), path))
	if err := store.Backup(t.Context(), path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second backup: %v", err)
	}
	wantFiles(t, filepath.Dir(path), "store.db")
	model.Check(t, openAt(t, path, defaultPace))
}

func TestCompactShrinksTheFileWhileCommitsGoOn(t *testing.T) {
	t.Parallel()
	path, model := newPath(t), storetest.NewModel(6)
	must(t, os.WriteFile(path+draftInfix+"123", []byte("left by a crash"), 0o600))
	store := openAt(t, path, defaultPace)
	storetest.MustCommit(t, store, "large", 0, many(2000, 1000))
	foldAll(t, store)
	storetest.MustCommit(t, store, "large", 1, persistence.Batch{Clear: true})
	done := make(chan error)
	go func() { done <- store.Compact(t.Context()) }()
	model.Commit(t, store, 30)
	must(t, <-done)
	if size := sizeOf(t, store); size > 1<<20 {
		t.Errorf("the file has %d bytes", size)
	}
	must(t, store.Close())
	wantFiles(t, filepath.Dir(path), "store.db")
	model.Check(t, openAt(t, path, defaultPace))
}
