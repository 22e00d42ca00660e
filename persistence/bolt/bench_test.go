package bolt

import (
	"testing"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
)

func BenchmarkCommit(b *testing.B) {
	storetest.BenchmarkCommit(b, func(b *testing.B) persistence.Store { return openAt(b, newPath(b), defaultPace) })
}

// BenchmarkEmptyTransaction is the floor for a lone commit: bbolt's two syncs.
func BenchmarkEmptyTransaction(b *testing.B) {
	db := openAt(b, newPath(b), defaultPace).file.db
	for b.Loop() {
		must(b, db.Update(func(*bbolt.Tx) error { return nil }))
	}
}

func BenchmarkLargeScope(b *testing.B) {
	store := openAt(b, newPath(b), defaultPace)
	storetest.MustCommit(b, store, "a", 0, many(100_000, 300))
	foldAll(b, store)
	bench := func(name string, call func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, call())
			}
		})
	}
	bench("load", func() error {
		_, err := store.Since(b.Context(), "a", 0)
		return err
	})
	bench("missing key", func() error {
		_, err := store.Get(b.Context(), "a", []string{"receipt"})
		return err
	})
	must(b, store.Close())
	bench("open", func() error {
		reopened, err := Open(store.file.path)
		if err != nil {
			return err
		}
		return reopened.Close()
	})
}
