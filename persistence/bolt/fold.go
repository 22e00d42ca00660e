package bolt

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"go.etcd.io/bbolt"
)

// A fold writes a table into the snapshots, in key order and a step at a time.
//
// The heads go first, so that every record on disk belongs to a head's space or to a trashed one.
// The mark goes last: until then a restart replays the whole table.
type fold struct {
	mark  foldMark
	ready chan struct{} // closed once the lists below are planned

	heads    []head
	records  []placed
	expiries [][]byte
	done     int // how many of those are on disk, counting through the three lists
	marked   bool
}

type placed struct {
	key []byte
	cell
}

// itemCost is charged against a step's size for each key, since it may dirty a page of its own.
const itemCost = 512

// recordFill suits keys that mostly arrive in order, with some at random.
const recordFill = 0.8

func newFold(mark foldMark) *fold { return &fold{mark: mark, ready: make(chan struct{})} }

// plan sorts the table. It runs beside the writer, so that a huge table delays no commit.
func (f *fold) plan(t *table) {
	defer close(f.ready)
	deltas := slices.SortedFunc(maps.Values(t.scopes), func(a, b *delta) int { return cmp.Compare(a.head.Scope, b.head.Scope) })
	count := 0
	for _, d := range deltas {
		count += len(d.cells[state]) + len(d.cells[paged])
	}
	f.heads, f.records = make([]head, 0, len(deltas)), make([]placed, 0, count)
	keys := make([]byte, 0, 16*count)
	for _, d := range deltas {
		f.heads = append(f.heads, d.head)
		for k := range kinds {
			for name, c := range d.cells[k] {
				start := len(keys)
				keys = appendRecordKey(keys, d.head.space, k, name)
				f.records = append(f.records, placed{keys[start:], c})
				if k == paged && c.stamp != 0 {
					f.expiries = append(f.expiries, expiryKey(c.stamp, keys[start:]))
				}
			}
		}
	}
	slices.SortFunc(f.records, func(a, b placed) int { return bytes.Compare(a.key, b.key) })
	slices.SortFunc(f.expiries, bytes.Compare)
}

// planned reports whether there is a fold that can take a step.
func (f *fold) planned() bool {
	if f == nil {
		return false
	}
	select {
	case <-f.ready:
		return true
	default:
		return false
	}
}

func (f *fold) finished() bool { return f != nil && f.marked }

func (f *fold) length() int { return len(f.heads) + len(f.records) + len(f.expiries) }

// step writes about size bytes and returns how far that gets. Pass that to advance once it is on disk.
func (f *fold) step(tx *bbolt.Tx, size int) (done int, err error) {
	heads, records, expiry := tx.Bucket(headsBucket), tx.Bucket(recordsBucket), tx.Bucket(expiryBucket)
	records.FillPercent, expiry.FillPercent = recordFill, 1
	var values []byte
	for done = f.done; done < f.length() && size > 0 && err == nil; done++ {
		size -= itemCost
		if i := done; i < len(f.heads) {
			size -= len(f.heads[i].Summary)
			err = foldHead(tx, heads, f.heads[i])
		} else if i -= len(f.heads); i < len(f.records) {
			record := f.records[i]
			size -= len(record.value)
			values = appendCell(roomFor(values, len(record.value)), record.key, record.cell)
			err = records.Put(record.key, values)
		} else {
			err = expiry.Put(f.expiries[i-len(f.records)], nil)
		}
	}
	if err == nil && done == f.length() {
		err = f.mark.write(tx)
	}
	return done, err
}

// roomFor returns an empty slice with room for a cell, after the last one if it fits there.
func roomFor(last []byte, valueSize int) []byte {
	need := valueSize + 16
	if rest := last[len(last):]; cap(rest) >= need {
		return rest
	}
	return make([]byte, 0, max(need, 16<<10))
}

func (f *fold) advance(done int) { f.done, f.marked = done, done == f.length() }

func foldHead(tx *bbolt.Tx, heads *bbolt.Bucket, next head) error {
	old := readHead(heads, next.Scope)
	if old.Version != 0 && old.space != next.space {
		if err := tx.Bucket(trashBucket).Put(appendSpace(nil, old.space), nil); err != nil {
			return err
		}
	}
	if old.ListedIn("") && !next.listedAs(old) {
		if err := tx.Bucket(groupsBucket).Delete(groupKey(old.Group, old.Scope)); err != nil {
			return err
		}
	}
	if next.ListedIn("") && !old.listedAs(next) {
		if err := tx.Bucket(groupsBucket).Put(groupKey(next.Group, next.Scope), nil); err != nil {
			return err
		}
	}
	key := []byte(next.Scope)
	return heads.Put(key, seal(key, appendHead(nil, next), 0))
}

func (h head) listedAs(other head) bool { return h.ListedIn("") && h.Group == other.Group }
