package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
)

// hurried folds all the time, in many steps, and often holds commits back.
var hurried = pace{foldAt: 2 << 10, waitAt: 4 << 10, step: 2 << 10}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

func openAt(t testing.TB, path string, pace pace) *Store {
	t.Helper()
	store, err := open(path, pace)
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// openNew returns a store whose file must be sound when the test ends.
func openNew(t testing.TB, pace pace) *Store {
	t.Helper()
	store := openAt(t, newPath(t), pace)
	t.Cleanup(func() { must(t, errors.Join(store.Close(), CheckFile(store.file.path))) })
	return store
}

// crashed opens what a crash between two transactions would leave now.
func crashed(t testing.TB, store *Store) *Store {
	t.Helper()
	path := newPath(t)
	var image bytes.Buffer
	must(t, store.file.view(func(tx *bbolt.Tx) error {
		_, err := tx.WriteTo(&image)
		return err
	}))
	must(t, os.WriteFile(path, image.Bytes(), 0o600))
	must(t, CheckFile(path))
	return openAt(t, path, hurried)
}

// interpose replaces the last step of each transaction.
func interpose(store *Store, commit func(*bbolt.Tx) error) {
	store.writer.mu.Lock()
	defer store.writer.mu.Unlock()
	store.file.commit = commit
}

func foldAll(t testing.TB, store *Store) {
	t.Helper()
	store.writer.mu.Lock()
	defer store.writer.mu.Unlock()
	must(t, store.writer.drain(1))
}

func wantVersion(t testing.TB, store persistence.Store, scope string, want uint64) {
	t.Helper()
	head, err := store.Head(t.Context(), scope)
	if err != nil || head.Version != want {
		t.Fatalf("%s is at version %d (%v), want %d", scope, head.Version, err, want)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func lazily(records ...persistence.Record) persistence.Batch {
	batch := storetest.Batch(records...)
	batch.Lazy = true
	return batch
}

func many(count, size int) persistence.Batch {
	batch := storetest.Batch()
	for i := range count {
		batch.Records = append(batch.Records, storetest.State(fmt.Sprintf("%08d", i), strings.Repeat("v", size)))
	}
	return batch
}

func sizeOf(t testing.TB, store *Store) int64 {
	t.Helper()
	size, err := store.Size(t.Context())
	must(t, err)
	return size
}

func TestConformance(t *testing.T) {
	for name, pace := range map[string]pace{"default": defaultPace, "hurried": hurried} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storetest.Run(t, func(t *testing.T) persistence.Store { return openNew(t, pace) })
		})
	}
}

func TestRestartsKeepEverything(t *testing.T) {
	t.Parallel()
	path, model := newPath(t), storetest.NewModel(2)
	for round := range 12 {
		store := openAt(t, path, []pace{defaultPace, hurried}[round%2])
		model.Check(t, store)
		model.Commit(t, store, 20)
		if round%5 == 4 {
			must(t, store.Compact(t.Context()))
			model.Commit(t, store, 5)
		}
		model.Check(t, store)
		must(t, store.Close())
		must(t, CheckFile(path))
	}
}

func TestACrashAfterAnyStepOfAFoldLosesNothing(t *testing.T) {
	t.Parallel()
	store, model := openNew(t, pace{foldAt: 1 << 30, waitAt: 1 << 30, step: 8 << 10}), storetest.NewModel(3)
	w, steps := store.writer, 0
	for range 3 {
		model.Commit(t, store, 25)
		func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.rotate(1)
			for <-w.fold.ready; w.fold != nil; steps++ {
				must(t, w.turn())
				model.Check(t, store)
				survivor := crashed(t, store)
				foldAll(t, survivor)
				model.Check(t, survivor)
			}
		}()
	}
	if steps < 6 {
		t.Errorf("the folds took only %d steps", steps)
	}
}

func TestNoReadShowsACommitBeforeItsSync(t *testing.T) {
	t.Parallel()
	store := openNew(t, defaultPace)
	written, release := make(chan struct{}), make(chan struct{})
	interpose(store, func(tx *bbolt.Tx) error {
		err := tx.Commit()
		close(written)
		<-release
		return err
	})
	done := make(chan error)
	go func() { done <- store.Commit(t.Context(), "a", 0, storetest.Batch(storetest.Paged("k", "v"))) }()
	<-written
	storetest.WantSince(t, store, "a", 0, persistence.Changes{})
	storetest.WantGet(t, store, "a", []string{"k"}, "")
	close(release)
	must(t, <-done)
	storetest.WantGet(t, store, "a", []string{"k"}, "v")
}

func TestQueuedCommitsShareATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, transactions, release := openNew(t, defaultPace), 0, make(chan struct{})
		interpose(store, func(tx *bbolt.Tx) error {
			transactions++
			<-release
			return tx.Commit()
		})
		var callers sync.WaitGroup
		for i := range 20 {
			callers.Go(func() { storetest.MustCommit(t, store, fmt.Sprint(i), 0, storetest.Batch()) })
			synctest.Wait()
		}
		close(release)
		callers.Wait()
		if transactions != 2 {
			t.Errorf("%d transactions, want the first commit's and one more", transactions)
		}
	})
}

func TestLazyCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := openNew(t, defaultPace)
		for version := range uint64(1000) {
			storetest.MustCommit(t, store, "key", version, lazily(storetest.State("n", fmt.Sprint(version))))
		}
		synctest.Wait()
		wantVersion(t, store, "key", 1000)
		wantVersion(t, crashed(t, store), "key", 0)

		storetest.MustCommit(t, store, "other", 0, storetest.Batch())
		survivor := crashed(t, store)
		wantVersion(t, survivor, "key", 1000)
		if survivor.recent.size > 200 {
			t.Errorf("the lazy commits took %d bytes of journal", survivor.recent.size)
		}

		storetest.MustCommit(t, store, "key", 1000, lazily())
		time.Sleep(time.Second)
		wantVersion(t, crashed(t, store), "key", 1001)

		storetest.MustCommit(t, store, "key", 1001, lazily())
		must(t, store.Close())
		wantVersion(t, openAt(t, store.file.path, defaultPace), "key", 1002)
	})
}

func TestTheJournalStaysSmall(t *testing.T) {
	t.Parallel()
	store := openNew(t, hurried)
	const callers, each = 8, 3 << 10
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			for version := range uint64(10) {
				storetest.MustCommit(t, store, fmt.Sprint(caller), version, many(20, 100))
				store.mu.Lock()
				if size := store.recent.size; size > hurried.waitAt+callers*each {
					t.Errorf("%d bytes have piled up", size)
				}
				store.mu.Unlock()
			}
		})
	}
	group.Wait()
	must(t, store.Close())
	if size := openAt(t, store.file.path, hurried).recent.size; size != 0 {
		t.Errorf("%d bytes were replayed after a clean stop", size)
	}
}

func TestTheFileGrowsOnlyWithItsData(t *testing.T) {
	for name, batch := range map[string]func(round int) persistence.Batch{
		"overwritten": func(int) persistence.Batch { return many(500, 400) },
		"cleared": func(int) persistence.Batch {
			batch := many(10, 20_000)
			batch.Clear = true
			return batch
		},
		"expired": func(round int) persistence.Batch {
			batch := many(100, 2000)
			for i, record := range batch.Records {
				batch.Records[i] = persistence.Record{Key: fmt.Sprint(i, "/", round), Value: record.Value, Paged: true, Expires: time.Now().Add(time.Second)}
			}
			return batch
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				store := openNew(t, pace{foldAt: 64 << 10, waitAt: 256 << 10, step: defaultPace.step})
				for round := range 60 { // 12 MB in all
					storetest.MustCommit(t, store, "a", uint64(round), batch(round))
					time.Sleep(time.Second)
				}
				if size := sizeOf(t, store); size > 4<<20 {
					t.Errorf("the file has %d bytes", size)
				}
			})
		})
	}
}

func TestOnlyExpiredRecordsAreSwept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := openNew(t, defaultPace)
		expiring := func(key string, in time.Duration) persistence.Record {
			return persistence.Record{Key: key, Value: []byte("v"), Paged: true, Expires: time.Now().Add(in)}
		}
		storetest.MustCommit(t, store, "a", 0, storetest.Batch(expiring("soon", time.Hour), expiring("late", 3*time.Hour), expiring("renewed", time.Hour)))
		foldAll(t, store)
		storetest.MustCommit(t, store, "a", 1, storetest.Batch(storetest.Paged("renewed", "v")))
		foldAll(t, store)
		time.Sleep(2 * time.Hour)
		storetest.MustCommit(t, store, "b", 0, storetest.Batch())
		storetest.WantGet(t, store, "a", []string{"soon", "late", "renewed"}, "", "v", "v")
	})
}

func TestClearingALargeScopeKeepsTheFreelistShort(t *testing.T) {
	t.Parallel()
	store := openNew(t, defaultPace)
	storetest.MustCommit(t, store, "a", 0, many(4000, 2000))
	foldAll(t, store)
	storetest.MustCommit(t, store, "a", 1, persistence.Batch{Clear: true})
	foldAll(t, store)
	for version := range uint64(50) {
		storetest.MustCommit(t, store, "b", version, storetest.Batch())
	}
	if stats := store.file.db.Stats(); stats.FreePageN > pageSize/8 {
		t.Errorf("each commit writes a list of %d free pages", stats.FreePageN)
	}
}

func TestNewFilesArePrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "store.db")
	openAt(t, path, defaultPace)
	for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
	wantFiles(t, filepath.Dir(path), "store.db")
}

func wantFiles(t testing.TB, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the folder holds %v, want %v", got, want)
	}
}

func TestOneOfSeveralOpenersWins(t *testing.T) {
	t.Parallel()
	path, results := newPath(t), make(chan error)
	for range 4 {
		go func() {
			store, err := Open(path)
			if err == nil {
				t.Cleanup(func() { _ = store.Close() })
			}
			results <- err
		}()
	}
	winners := 0
	for range 4 {
		if err := <-results; err == nil {
			winners++
		} else {
			wantError(t, err, "store.db", "in use by another process")
		}
	}
	if winners != 1 {
		t.Errorf("%d opened the file", winners)
	}
}

func TestAClosedStoreSaysSo(t *testing.T) {
	store := openNew(t, defaultPace)
	must(t, store.Close())
	_, readErr := store.Since(t.Context(), "a", 0)
	for _, err := range []error{readErr, store.Commit(t.Context(), "a", 0, lazily()), store.Compact(t.Context()), store.Backup(t.Context(), newPath(t))} {
		if !errors.Is(err, persistence.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}
