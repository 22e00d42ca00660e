package crash_test

import (
	"encoding/binary"
	"testing"

	"go.etcd.io/bbolt"
)

// foldAt is the length of unfolded journal, in pieces, at which a fold begins.
const foldAt = 1 << 20 / 990

// foldTiming tells where in a fold a file that is not in use was left. A fold writes
// the heads first and its mark last, so until then a head is ahead of the first entry after the mark.
// It reads the layout in docs/storage.md; should that change, no kill counts and the test fails.
func foldTiming(t *testing.T, path string) timing {
	found := late
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error {
		mark, _ := binary.Uvarint(tx.Bucket([]byte("taskhelix")).Get([]byte("folded")))
		journal := tx.Bucket([]byte("journal"))
		if journal.Sequence()-mark >= foldAt {
			found = early
		}
		if entry := journal.Get(binary.BigEndian.AppendUint64(nil, mark)); entry != nil {
			scope, journaled := cutField(entry)
			if folded := tx.Bucket([]byte("heads")).Get(scope); folded != nil && versionOf(folded) > versionOf(journaled) {
				found = onTime
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func cutField(data []byte) (field, rest []byte) {
	length, size := binary.Uvarint(data)
	return data[size:][:length], data[size:][length:]
}

func versionOf(head []byte) uint64 {
	_, head = cutField(head) // the group
	_, head = cutField(head) // the summary
	version, _ := binary.Uvarint(head)
	return version
}
