package storetest

import (
	"bytes"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"taskhelix/persistence"
)

// State makes a record that Since returns.
func State(key, value string) persistence.Record {
	return persistence.Record{Key: key, Value: []byte(value)}
}

// Paged makes a record that Get returns.
func Paged(key, value string) persistence.Record {
	return persistence.Record{Key: key, Value: []byte(value), Paged: true}
}

// Batch makes a batch that leaves its scope listed.
func Batch(records ...persistence.Record) persistence.Batch {
	return persistence.Batch{Records: records, Summary: []byte("summary"), Group: "group"}
}

// MustCommit ends the test unless the commit succeeds.
func MustCommit(t testing.TB, store persistence.Store, scope string, expect uint64, batch persistence.Batch) {
	t.Helper()
	if err := store.Commit(t.Context(), scope, expect, batch); err != nil {
		t.Fatalf("commit to %s at %d: %v", scope, expect, err)
	}
}

// WantSince checks the result of Since, and that it carries the time.
func WantSince(t testing.TB, store persistence.Store, scope string, after uint64, want persistence.Changes) {
	t.Helper()
	got := must(store.Since(t.Context(), scope, after))(t)
	if time.Since(got.Now).Abs() > time.Hour {
		t.Errorf("the store's clock says %v", got.Now)
	}
	want.Now = got.Now
	wantEqual(t, "changes", got, want)
}

// WantGet checks the result of Get; "" stands for a missing record.
func WantGet(t testing.TB, store persistence.Store, scope string, keys []string, want ...string) {
	t.Helper()
	var got []string
	for _, value := range must(store.Get(t.Context(), scope, keys))(t) {
		if value != nil && len(value) == 0 {
			t.Error("a missing value is not nil")
		}
		got = append(got, string(value))
	}
	wantEqual(t, "values", got, want)
}

// Records returns all that Scan visits.
func Records(t testing.TB, store persistence.Store, scope string) []persistence.Record {
	t.Helper()
	var records []persistence.Record
	err := store.Scan(t.Context(), scope, func(record persistence.Record) error {
		records = append(records, record)
		return nil
	})
	return must(records, err)(t)
}

func wantHeads(t testing.TB, store persistence.Store, group string, want ...persistence.Head) {
	t.Helper()
	wantEqual(t, "heads of "+group, must(store.Heads(t.Context(), group))(t), want)
}

var sameContents = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.FilterValues(func(a, b []byte) bool { return len(a)+len(b) > 0 }, cmp.Comparer(bytes.Equal)),
	cmpopts.SortSlices(func(a, b persistence.Head) bool { return a.Scope < b.Scope }),
	cmpopts.SortSlices(func(a, b persistence.Record) bool {
		return a.Key < b.Key || a.Key == b.Key && !a.Paged && b.Paged
	}),
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !cmp.Equal(want, got, sameContents) {
		t.Fatalf("%s (-want +got):\n%.4000s", what, cmp.Diff(want, got, sameContents))
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
