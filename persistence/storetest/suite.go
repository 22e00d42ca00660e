package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"taskhelix/persistence"
)

// Run checks a store against the contract. open returns an empty store and sees to closing it.
func Run(t *testing.T, open func(*testing.T) persistence.Store) {
	for name, test := range map[string]func(*testing.T, persistence.Store){
		"unwritten scopes are empty":      unwrittenScopesAreEmpty,
		"a conflict writes nothing":       conflictWritesNothing,
		"since returns what changed":      sinceReturnsWhatChanged,
		"clear keeps counting":            clearKeepsCounting,
		"heads follow their group":        headsFollowTheirGroup,
		"any bytes survive":               anyBytesSurvive,
		"bad batches are refused":         badBatchesAreRefused,
		"scan stops on an error":          scanStopsOnAnError,
		"one racer wins each version":     oneRacerWinsEachVersion,
		"random commits match the memory": randomCommitsMatchTheMemory,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func unwrittenScopesAreEmpty(t *testing.T, store persistence.Store) {
	MustCommit(t, store, "ab", 0, Batch(State("k", "v"), Paged("k", "v")))
	for _, scope := range []string{"a", "abc", "", "ab\x00", "\xff", strings.Repeat("x", 40_000)} {
		WantSince(t, store, scope, 0, persistence.Changes{})
		WantGet(t, store, scope, []string{"k"}, "")
		wantEqual(t, "head", must(store.Head(t.Context(), scope))(t), persistence.Head{Scope: scope})
		wantEqual(t, "scan", Records(t, store, scope), nil)
	}
	WantGet(t, store, "ab", []string{strings.Repeat("k", 40_000)}, "")
	WantGet(t, store, "ab", nil)
	wantHeads(t, store, "\xff\x00")
	if size := must(store.Size(t.Context()))(t); size <= 0 {
		t.Errorf("size is %d", size)
	}
}

func conflictWritesNothing(t *testing.T, store persistence.Store) {
	conflicts := func(expects ...uint64) {
		for _, expect := range expects {
			for _, lazy := range []bool{false, true} {
				lost := persistence.Batch{Records: []persistence.Record{Paged("k", "lost")}, Clear: true, Lazy: lazy}
				if err := store.Commit(t.Context(), "a", expect, lost); !errors.Is(err, persistence.ErrConflict) {
					t.Errorf("commit at %d: %v, want a conflict", expect, err)
				}
			}
		}
	}
	conflicts(1, 7)
	MustCommit(t, store, "a", 0, Batch(State("k", "kept")))
	conflicts(0, 2)
	WantSince(t, store, "a", 0, persistence.Changes{Version: 1, Records: []persistence.Record{State("k", "kept")}})
	WantGet(t, store, "a", []string{"k"}, "")
}

func sinceReturnsWhatChanged(t *testing.T, store persistence.Store) {
	MustCommit(t, store, "a", 0, Batch(State("x", "1"), State("y", "1"), Paged("x", "paged")))
	MustCommit(t, store, "a", 1, Batch(State("y", "lost"), State("y", "2"), Paged("z", "lost"), Paged("z", "2")))
	MustCommit(t, store, "a", 2, Batch())
	WantSince(t, store, "a", 0, persistence.Changes{Version: 3, Records: []persistence.Record{State("x", "1"), State("y", "2")}})
	WantSince(t, store, "a", 1, persistence.Changes{Version: 3, Records: []persistence.Record{State("y", "2")}})
	for _, after := range []uint64{2, 3, 4} {
		WantSince(t, store, "a", after, persistence.Changes{Version: 3})
	}
	WantGet(t, store, "a", []string{"z", "y", "x", "z"}, "2", "", "paged", "2")
}

func clearKeepsCounting(t *testing.T, store persistence.Store) {
	MustCommit(t, store, "a", 0, Batch(State("x", "1"), State("y", "1"), Paged("p", "1"), Paged("q", "1")))
	MustCommit(t, store, "b", 0, Batch(State("x", "other")))
	fresh := Batch(State("y", "2"), Paged("q", "2"))
	fresh.Clear = true
	MustCommit(t, store, "a", 1, fresh)
	WantSince(t, store, "a", 1, persistence.Changes{Version: 2, Cleared: true, Records: fresh.Records[:1]})
	WantSince(t, store, "a", 2, persistence.Changes{Version: 2})
	WantGet(t, store, "a", []string{"p", "q"}, "", "2")
	wantEqual(t, "scan", Records(t, store, "a"), fresh.Records)

	MustCommit(t, store, "a", 2, persistence.Batch{Clear: true})
	WantSince(t, store, "a", 0, persistence.Changes{Version: 3, Cleared: true})
	wantEqual(t, "scan", Records(t, store, "b"), []persistence.Record{State("x", "other")})
}

func headsFollowTheirGroup(t *testing.T, store persistence.Store) {
	set := func(scope string, version uint64, group, summary string) persistence.Head {
		MustCommit(t, store, scope, version-1, persistence.Batch{Group: group, Summary: []byte(summary)})
		head := persistence.Head{Scope: scope, Group: group, Version: version, Summary: []byte(summary)}
		wantEqual(t, "head", must(store.Head(t.Context(), scope))(t), head)
		return head
	}
	a, b, c, d := set("a", 1, "g", "A"), set("b", 1, "g", "B"), set("c", 1, "gé", "C"), set("d", 1, "", "D")
	set("e", 1, "g", "")
	wantHeads(t, store, "", a, b, c, d)
	wantHeads(t, store, "g", a, b)
	a = set("a", 2, "gé", "moved")
	set("b", 2, "g", "")
	wantHeads(t, store, "g")
	wantHeads(t, store, "gé", a, c)
	wantHeads(t, store, "", a, c, d)
}

func anyBytesSurvive(t *testing.T, store persistence.Store) {
	random := rand.NewChaCha8([32]byte{})
	noise := func(n int) string {
		data := make([]byte, n)
		_, _ = random.Read(data)
		return string(data)
	}
	receipt := Paged("receipt", "r")
	receipt.Expires = time.Now().Add(time.Hour).Truncate(time.Millisecond)
	records := []persistence.Record{receipt, State("large", noise(3<<20))}
	for _, key := range []string{"", "\x00", "\x00\x00", "\xff\xfe", `'"\{,}`, noise(persistence.MaxKey)} {
		records = append(records, State(key, "\x00"+key), Paged(key, "\xff"+key))
	}
	scope := strings.Repeat("é", persistence.MaxName/2)
	MustCommit(t, store, scope, 0, Batch(records...))
	wantEqual(t, "scan", Records(t, store, scope), records)
	WantGet(t, store, scope, []string{"", "\x00", "receipt"}, "\xff", "\xff\x00", "r")
}

func badBatchesAreRefused(t *testing.T, store persistence.Store) {
	good := State("k", "v")
	for _, bad := range []struct {
		scope string
		batch persistence.Batch
	}{
		{"", Batch(good)},
		{"\xff", Batch(good)},
		{strings.Repeat("a", persistence.MaxName+1), Batch(good)},
		{"a", persistence.Batch{Group: "\x00"}},
		{"a", Batch(good, State("empty", ""))},
		{"a", Batch(good, State(strings.Repeat("k", persistence.MaxKey+1), "v"))},
	} {
		if err := store.Commit(t.Context(), bad.scope, 0, bad.batch); err == nil || errors.Is(err, persistence.ErrConflict) {
			t.Errorf("commit to %q: %v, want a refusal", bad.scope, err)
		}
	}
	WantSince(t, store, "a", 0, persistence.Changes{})
}

func scanStopsOnAnError(t *testing.T, store persistence.Store) {
	MustCommit(t, store, "a", 0, Batch(State("x", "1"), Paged("y", "2")))
	visits := 0
	err := store.Scan(t.Context(), "a", func(persistence.Record) error {
		visits++
		return ErrInjected
	})
	if !errors.Is(err, ErrInjected) || visits != 1 {
		t.Errorf("scan: %v after %d visits", err, visits)
	}
}

// Each commit stores its own version, so a read that is not one snapshot shows.
func oneRacerWinsEachVersion(t *testing.T, store persistence.Store) {
	const racers, wins = 6, 15
	var group sync.WaitGroup
	for racer := range racers {
		group.Go(func() {
			for won := 0; won < wins; {
				seen, err := store.Since(t.Context(), "a", 0)
				if err != nil {
					t.Error(err)
					return
				}
				if seen.Version > 0 && (len(seen.Records) != 1 || string(seen.Records[0].Value) != strconv.FormatUint(seen.Version, 10)) {
					t.Errorf("version %d came with %v", seen.Version, seen.Records)
					return
				}
				batch := Batch(State("n", strconv.FormatUint(seen.Version+1, 10)))
				batch.Lazy = racer == 0
				if err := store.Commit(t.Context(), "a", seen.Version, batch); err == nil {
					won++
				} else if !errors.Is(err, persistence.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	wantEqual(t, "version", must(store.Head(t.Context(), "a"))(t).Version, racers*wins)
}

func randomCommitsMatchTheMemory(t *testing.T, store persistence.Store) {
	model := NewModel(1)
	for range 30 {
		model.Commit(t, store, 5)
		model.Check(t, store)
	}
}

// A Model makes seeded random commits, and knows what a store must then hold.
type Model struct {
	random *rand.Rand
	memory *Memory
}

var (
	modelScopes = []string{"a", "ab", "b"}
	modelGroups = []string{"", "g", "gg"}
	modelKeys   = []string{"", "\x00", "a", "a\x00", "ab", "b", "c", "d", "e", "f", "g", "\xff"}
)

// NewModel returns the model of an empty store.
func NewModel(seed uint64) *Model {
	return &Model{rand.New(rand.NewPCG(seed, 0)), NewMemory()}
}

func (m *Model) pick(from []string) string { return from[m.random.IntN(len(from))] }

// Commit makes n commits.
func (m *Model) Commit(t testing.TB, store persistence.Store, n int) {
	t.Helper()
	for range n {
		batch := persistence.Batch{Group: m.pick(modelGroups), Clear: m.random.IntN(15) == 0, Lazy: m.random.IntN(3) == 0}
		if m.random.IntN(5) > 0 {
			batch.Summary = fmt.Append(nil, m.random.Uint32())
		}
		for range m.random.IntN(6) {
			value := bytes.Repeat(fmt.Append(nil, m.random.Uint32()), 1+m.random.IntN(40))
			record := persistence.Record{Key: m.pick(modelKeys), Value: value, Paged: m.random.IntN(2) == 0}
			if record.Paged && m.random.IntN(3) == 0 {
				record.Expires = time.Now().Add(time.Duration(1+m.random.IntN(9)) * time.Hour).Truncate(time.Second)
			}
			batch.Records = append(batch.Records, record)
		}
		scope := m.pick(modelScopes)
		version := must(m.memory.Head(t.Context(), scope))(t).Version
		MustCommit(t, m.memory, scope, version, batch)
		MustCommit(t, store, scope, version, batch)
	}
}

// Check compares every kind of read.
func (m *Model) Check(t testing.TB, store persistence.Store) {
	t.Helper()
	ctx := t.Context()
	for _, scope := range modelScopes {
		head := must(m.memory.Head(ctx, scope))(t)
		wantEqual(t, "head", must(store.Head(ctx, scope))(t), head)
		for _, after := range []uint64{0, head.Version - min(head.Version, m.random.Uint64N(8))} {
			WantSince(t, store, scope, after, must(m.memory.Since(ctx, scope, after))(t))
		}
		wantEqual(t, "get", must(store.Get(ctx, scope, modelKeys))(t), must(m.memory.Get(ctx, scope, modelKeys))(t))
		wantEqual(t, "scan", Records(t, store, scope), Records(t, m.memory, scope))
	}
	for _, group := range modelGroups {
		wantHeads(t, store, group, must(m.memory.Heads(ctx, group))(t)...)
	}
}
