package persistence_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"taskhelix/persistence"
	"taskhelix/persistence/storetest"
)

func source(t *testing.T) *storetest.Memory {
	store, large := storetest.NewMemory(), strings.Repeat("v", 600<<10)
	storetest.MustCommit(t, store, "a", 0, storetest.Batch(storetest.State("x", large), storetest.Paged("x", large), storetest.State("y", large)))
	storetest.MustCommit(t, store, "b", 0, storetest.Batch(storetest.Paged("z", "small")))
	return store
}

// meddler changes each batch on its way to a store.
type meddler struct {
	persistence.Store
	meddle func(*persistence.Batch)
}

func (m meddler) Commit(ctx context.Context, scope string, expect uint64, batch persistence.Batch) error {
	if scope == "b" {
		m.meddle(&batch)
	}
	return m.Store.Commit(ctx, scope, expect, batch)
}

func TestAnInterruptedCopyIsMarkedAndCanBeRunAgain(t *testing.T) {
	from := source(t)
	for n := 1; ; n++ {
		to := storetest.NewFaulty(storetest.NewMemory())
		to.FailCommit(n+1, storetest.FailBefore)
		if _, err := persistence.Copy(t.Context(), from, to); err == nil {
			if n < 5 {
				t.Errorf("the copy took only %d commits", n)
			}
			return
		}
		if err := persistence.CheckWhole(t.Context(), to); !errors.Is(err, persistence.ErrUnfinishedCopy) {
			t.Fatalf("after %d commits: %v", n, err)
		}
		copied, err := persistence.Copy(t.Context(), from, to)
		if err := errors.Join(err, persistence.CheckWhole(t.Context(), to)); err != nil || copied != (persistence.Copied{Scopes: 2, Records: 4}) {
			t.Fatalf("second attempt: %+v, %v", copied, err)
		}
		if diff := cmp.Diff(storetest.Records(t, from, "b"), storetest.Records(t, to, "b")); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestCopyRefuses(t *testing.T) {
	from := source(t)
	meddling := func(meddle func(*persistence.Batch)) persistence.Store { return meddler{storetest.NewMemory(), meddle} }
	for _, test := range []struct {
		to   persistence.Store
		want string
	}{
		{from, "already holds data"},
		{meddling(func(b *persistence.Batch) { b.Records = nil }), "does not hold"},
		{meddling(func(b *persistence.Batch) { b.Records[0].Value = []byte("other") }), "does not hold"},
		{meddling(func(b *persistence.Batch) { b.Group = "other" }), "does not hold"},
		{meddling(func(*persistence.Batch) { storetest.MustCommit(t, from, "a", 1, storetest.Batch()) }), "source changed"},
	} {
		if _, err := persistence.Copy(t.Context(), from, test.to); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
