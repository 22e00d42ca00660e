package persistence

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"time"
)

// copyScope is listed while a copy into the store is unfinished. Its records name the scopes being copied.
const copyScope = "unfinished-copy"

// copyBatch bounds one commit of a copy, in bytes.
const copyBatch = 1 << 20

// ErrUnfinishedCopy marks a store that holds only part of another.
var ErrUnfinishedCopy = errors.New("a migration into this store did not finish: run taskhelix migrate again, or use the store that it came from")

// Copied counts what Copy moved.
type Copied struct{ Scopes, Records int }

// CheckWhole fails for a store that an interrupted Copy left. Call it before serving a store.
func CheckWhole(ctx context.Context, store Store) error {
	mark, err := store.Head(ctx, copyScope)
	if err == nil && mark.ListedIn("") {
		return ErrUnfinishedCopy
	}
	return err
}

// Copy moves every listed scope into an empty store, and verifies each record. Neither store may be in use.
// Versions restart in the copy, and expired records are left out.
// Until it succeeds the target fails CheckWhole, and Copy may be run on it again.
func Copy(ctx context.Context, from, to Store) (Copied, error) {
	if err := CheckWhole(ctx, from); err != nil {
		return Copied{}, fmt.Errorf("could not read the source: %w", err)
	}
	heads, err := from.Heads(ctx, "")
	if err != nil {
		return Copied{}, err
	}
	if err := prepareTarget(ctx, to, heads); err != nil {
		return Copied{}, err
	}
	copied := Copied{Scopes: len(heads)}
	for _, head := range heads {
		records, err := copyOne(ctx, from, to, head)
		if err != nil {
			return Copied{}, fmt.Errorf("could not copy %s: %w", head.Scope, err)
		}
		copied.Records += records
	}
	after, err := from.Heads(ctx, "")
	if err != nil {
		return Copied{}, err
	}
	if !maps.Equal(versions(heads), versions(after)) {
		return Copied{}, errors.New("the source changed while it was copied: stop every server that uses it, and run the migration again")
	}
	return copied, overwrite(ctx, to, copyScope, Batch{Clear: true})
}

func versions(heads []Head) map[string]uint64 {
	byScope := make(map[string]uint64, len(heads))
	for _, head := range heads {
		byScope[head.Scope] = head.Version
	}
	return byScope
}

// prepareTarget removes what an earlier attempt wrote, then marks the target.
func prepareTarget(ctx context.Context, to Store, heads []Head) error {
	listed, err := to.Heads(ctx, "")
	if err != nil {
		return err
	}
	earlier, err := to.Since(ctx, copyScope, 0)
	if err != nil {
		return err
	}
	foreign := versions(listed)
	delete(foreign, copyScope)
	for _, record := range earlier.Records {
		delete(foreign, record.Key)
	}
	if len(foreign) > 0 {
		return errors.New("the target already holds data: give a new file or an empty database")
	}
	for _, record := range earlier.Records {
		if err := overwrite(ctx, to, record.Key, Batch{Clear: true}); err != nil {
			return err
		}
	}
	mark := Batch{Clear: true, Group: copyScope, Summary: []byte{1}}
	for _, head := range heads {
		mark.Records = append(mark.Records, Record{Key: head.Scope, Value: []byte{1}})
	}
	return overwrite(ctx, to, copyScope, mark)
}

func overwrite(ctx context.Context, store Store, scope string, batch Batch) error {
	head, err := store.Head(ctx, scope)
	if err != nil {
		return err
	}
	return store.Commit(ctx, scope, head.Version, batch)
}

type recordID struct {
	key   string
	paged bool
}

// A fingerprint stands for a record, so that verifying a scope does not hold its values.
type fingerprint struct {
	sum     [sha256.Size]byte
	expires int64
}

func fingerprintOf(record Record) fingerprint {
	return fingerprint{sha256.Sum256(record.Value), record.Expires.UnixMilli()}
}

// copyOne lists the scope only with its last batch.
func copyOne(ctx context.Context, from, to Store, head Head) (records int, err error) {
	sent, now := map[recordID]fingerprint{}, time.Now()
	batch, size := Batch{Clear: true}, 0
	err = from.Scan(ctx, head.Scope, func(record Record) error {
		if record.Expired(now) {
			return nil
		}
		sent[recordID{record.Key, record.Paged}] = fingerprintOf(record)
		batch.Records = append(batch.Records, record)
		if size += 64 + len(record.Key) + len(record.Value); size < copyBatch {
			return nil
		}
		full := batch
		batch, size = Batch{}, 0
		return overwrite(ctx, to, head.Scope, full)
	})
	if err != nil {
		return 0, err
	}
	batch.Group, batch.Summary = head.Group, head.Summary
	if err := overwrite(ctx, to, head.Scope, batch); err != nil {
		return 0, err
	}
	records = len(sent)
	return records, verify(ctx, to, head, sent)
}

var errDiffers = errors.New("the target does not hold what was written to it: stop every server that uses it, and run the migration again")

// verify empties sent.
func verify(ctx context.Context, to Store, want Head, sent map[recordID]fingerprint) error {
	err := to.Scan(ctx, want.Scope, func(record Record) error {
		id := recordID{record.Key, record.Paged}
		if sent[id] != fingerprintOf(record) {
			return errDiffers
		}
		delete(sent, id)
		return nil
	})
	if err != nil {
		return err
	}
	got, err := to.Head(ctx, want.Scope)
	if err != nil {
		return err
	}
	if got.Group != want.Group || string(got.Summary) != string(want.Summary) {
		return errDiffers
	}
	// The target may have swept a record that has expired since, by its own clock.
	clock, err := to.Since(ctx, want.Scope, got.Version)
	if err != nil {
		return err
	}
	for id, missing := range sent {
		if !(Record{Paged: id.paged, Expires: time.UnixMilli(missing.expires)}).Expired(clock.Now) {
			return errDiffers
		}
	}
	return nil
}
