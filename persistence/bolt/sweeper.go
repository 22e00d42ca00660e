package bolt

import (
	"bytes"
	"encoding/binary"
	"time"

	"go.etcd.io/bbolt"
)

// The sweeper deletes expired records, the records of cleared scopes, and folded journal.
//
// bbolt writes its whole list of free pages with each transaction, so freeing a large scope at once
// would slow every later commit. The last two kinds of garbage therefore stay until their room is needed.
type sweeper struct {
	nextExpiry time.Time
	fileSize   int64 // the part in use, at the last step
	grown      int64 // by how much, since there was last no garbage
}

// sparePages keeps the list of free pages within one page.
const sparePages = 128

// step deletes about size bytes of each kind of garbage at most.
func (s *sweeper) step(tx *bbolt.Tx, size int) error {
	if now := time.Now(); !now.Before(s.nextExpiry) {
		left, err := sweepExpired(tx, now, size)
		if err != nil {
			return err
		}
		if left > 0 {
			s.nextExpiry = now.Add(time.Second)
		}
	}
	// A large value cannot use scattered pages. If the file grows while there is garbage, more must be spare.
	if s.fileSize != 0 {
		s.grown += max(tx.Size()-s.fileSize, 0)
	}
	s.fileSize = tx.Size()
	if stats := tx.DB().Stats(); int64(stats.FreePageN+stats.PendingPageN) >= sparePages+s.grown/pageSize {
		return nil
	}
	left, err := sweepGarbage(tx, size)
	if left > 0 {
		s.grown = 0
	}
	return err
}

// Each sweep returns what is left of size, which is more than 0 only if it found no more to delete.

func sweepAll(tx *bbolt.Tx, size int) (left int, err error) {
	if left, err = sweepExpired(tx, time.Now(), size); err != nil {
		return 0, err
	}
	return sweepGarbage(tx, left)
}

func sweepExpired(tx *bbolt.Tx, now time.Time, size int) (left int, err error) {
	expiry, records := tx.Bucket(expiryBucket), tx.Bucket(recordsBucket)
	due := expiryKey(stampOf(now)+1, nil)
	keys, left := collect(expiry, nil, size, itemCost*4, func(key []byte) bool { return bytes.Compare(key, due) < 0 })
	for _, key := range keys {
		// The record may have been replaced since, or cleared.
		recordKey := key[stampSize:]
		if value := records.Get(recordKey); value != nil && decodeCell(recordKey, value).stamp == binary.BigEndian.Uint64(key) {
			if err := records.Delete(recordKey); err != nil {
				return 0, err
			}
		}
	}
	return left, deleteKeys(expiry, keys)
}

func sweepGarbage(tx *bbolt.Tx, size int) (left int, err error) {
	if left, err = sweepTrash(tx, size); err != nil {
		return 0, err
	}
	journal, needed := tx.Bucket(journalBucket), positionKey(readFoldMark(tx).position)
	keys, left := collect(journal, nil, left, elementSize, func(key []byte) bool { return bytes.Compare(key, needed) < 0 })
	return left, deleteKeys(journal, keys)
}

func sweepTrash(tx *bbolt.Tx, size int) (left int, err error) {
	trash, records := tx.Bucket(trashBucket), tx.Bucket(recordsBucket)
	var emptied, keys [][]byte
	cursor := trash.Cursor()
	for space, _ := cursor.First(); space != nil && size > 0; space, _ = cursor.Next() {
		found, left := collect(records, space, size, elementSize, func(key []byte) bool { return bytes.HasPrefix(key, space) })
		if keys, size = append(keys, found...), left-itemCost; left > 0 {
			emptied = append(emptied, space)
		}
	}
	if err := deleteKeys(records, keys); err != nil {
		return 0, err
	}
	return size, deleteKeys(trash, emptied)
}

// collect lists keys from start while they are wanted. Deleting under a cursor would skip some.
func collect(bucket *bbolt.Bucket, start []byte, size, costEach int, wanted func(key []byte) bool) (keys [][]byte, left int) {
	cursor := bucket.Cursor()
	for key, value := cursor.Seek(start); key != nil && size > 0 && wanted(key); key, value = cursor.Next() {
		keys = append(keys, key)
		size -= costEach + len(key) + len(value)
	}
	return keys, size
}

func deleteKeys(bucket *bbolt.Bucket, keys [][]byte) error {
	for _, key := range keys {
		if err := bucket.Delete(key); err != nil {
			return err
		}
	}
	return nil
}
