package bolt

import (
	"bytes"
	"encoding/binary"

	"go.etcd.io/bbolt"
)

// CheckFile reads the whole of a store file that is not in use, and reports the first damage. It never writes.
func CheckFile(path string) error { return checkFile(path, path) }

// checkFile blames the original for damage in a copy.
func checkFile(path, original string) error {
	return inspect(path, func(tx *bbolt.Tx, pages *pages) error {
		return guard(original, func() error {
			pages.checkBuckets()
			var first error
			for err := range tx.Check() {
				if first == nil {
					first = damaged(original, err)
				}
			}
			if first == nil {
				checkContents(tx)
			}
			return first
		})
	})
}

func checkContents(tx *bbolt.Tx) {
	journaled, lastSpace := replay(tx)
	owners := checkHeads(tx, journaled, lastSpace)
	expiry := tx.Bucket(expiryBucket)
	each(tx.Bucket(recordsBucket), func(key, value []byte) {
		c, in := decodeCell(key, value), decoder(key)
		owner, owned := owners[in.number()]
		ensure(owned, "a record belongs to no scope")
		k := in.number()
		ensure(k < uint64(kinds) && len(c.value) > 0, "a record is malformed")
		switch {
		case owner.Version == 0: // trash
		case kind(k) == state:
			ensure(c.stamp > 0 && c.stamp >= owner.cleared && c.stamp <= owner.Version, "a record's version does not fit its scope")
		case c.stamp != 0:
			_, stillFolding := journaled.scopes[owner.Scope].of(paged)[string(in)]
			ensure(stillFolding || has(expiry, expiryKey(c.stamp, key)), "a record would never expire")
		}
	})
	each(expiry, func(key, _ []byte) {
		ensure(len(key) > stampSize && binary.BigEndian.Uint64(key) > 0, "an expiry is malformed")
	})
}

// checkHeads returns the owner of each space; that of a trashed one has version 0.
func checkHeads(tx *bbolt.Tx, journaled *table, lastSpace uint64) map[uint64]head {
	owners := map[uint64]head{}
	own := func(space uint64, owner head) {
		_, taken := owners[space]
		ensure(!taken && space > 0 && space <= lastSpace, "two scopes could share their records")
		owners[space] = owner
	}
	groups, listed := tx.Bucket(groupsBucket), 0
	each(tx.Bucket(headsBucket), func(key, value []byte) {
		h := decodeHead(key, value)
		ensure(h.Version > 0 && h.cleared <= h.Version, "a head is malformed")
		own(h.space, h)
		if d := journaled.scopes[h.Scope]; d != nil {
			ensure(d.head.Version >= h.Version, "the journal is behind a snapshot")
		}
		if h.ListedIn("") {
			listed++
			ensure(has(groups, groupKey(h.Group, h.Scope)), "a scope is missing from its group")
		}
	})
	each(groups, func(_, _ []byte) { listed-- })
	ensure(listed == 0, "a group lists a scope that is not in it")
	each(tx.Bucket(trashBucket), func(key, _ []byte) {
		in := decoder(key)
		own(in.number(), head{})
	})
	return owners
}

func each(bucket *bbolt.Bucket, visit func(key, value []byte)) {
	cursor := bucket.Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		visit(key, value)
	}
}

func has(bucket *bbolt.Bucket, key []byte) bool {
	found, _ := bucket.Cursor().Seek(key)
	return bytes.Equal(found, key)
}
