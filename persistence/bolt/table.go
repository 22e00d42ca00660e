package bolt

import (
	"maps"
	"time"

	"taskhelix/persistence"
)

// A head is a scope's Head, and where its records are.
type head struct {
	persistence.Head
	cleared uint64 // the version that last cleared the scope
	// space prefixes the keys of the scope's records. Clear moves to a new one, so it costs nothing at the time.
	space uint64
}

// A kind is one of a scope's two key spaces.
type kind byte

const (
	state kind = iota
	paged
	kinds
)

// A cell is a record without its key.
type cell struct {
	// stamp is the version that wrote a state record, or when a paged one expires, in Unix milliseconds (0: never).
	stamp uint64
	value []byte
}

func cellOf(record persistence.Record, version uint64) (kind, cell) {
	switch {
	case !record.Paged:
		return state, cell{version, record.Value}
	case record.Expires.IsZero():
		return paged, cell{0, record.Value}
	}
	return paged, cell{stampOf(record.Expires), record.Value}
}

func stampOf(t time.Time) uint64 { return uint64(max(t.UnixMilli(), 1)) }

func (c cell) record(k kind, key string) persistence.Record {
	record := persistence.Record{Key: key, Value: c.value, Paged: k == paged}
	if k == paged && c.stamp != 0 {
		record.Expires = time.UnixMilli(int64(c.stamp))
	}
	return record
}

// A delta is what a run of commits did to one scope: its last head, and the last value of each record.
type delta struct {
	head  head
	cells [kinds]map[string]cell
}

func (d *delta) put(k kind, key string, c cell) {
	if d.cells[k] == nil {
		d.cells[k] = map[string]cell{}
	}
	d.cells[k][key] = c
}

// of returns the cells of one kind; a nil delta has none.
func (d *delta) of(k kind) map[string]cell {
	if d == nil {
		return nil
	}
	return d.cells[k]
}

// A table holds a stretch of the journal in memory.
type table struct {
	scopes map[string]*delta
	size   int // about the length of that stretch, in bytes
}

func newTable() *table { return &table{scopes: map[string]*delta{}} }

// advance moves a scope to a later head.
func (t *table) advance(to head) *delta {
	d := t.scopes[to.Scope]
	if d == nil || d.head.space != to.space {
		d = &delta{}
		t.scopes[to.Scope] = d
	}
	d.head = to
	return d
}

func (t *table) apply(c commit) {
	d := t.advance(c.head)
	t.size += c.size()
	for _, record := range c.records {
		k, cell := cellOf(record, c.head.Version)
		d.put(k, record.Key, cell)
	}
}

// measure sets the size to that of the table alone, without the records that were replaced in it.
func (t *table) measure() {
	var buffer journalBuffer
	buffer.addTable(t)
	t.size = len(buffer.entries)
}

// absorb adds a table of later commits.
func (t *table) absorb(later *table) {
	t.size += later.size
	for _, from := range later.scopes {
		to := t.advance(from.head)
		for k := range kinds {
			if to.cells[k] == nil {
				to.cells[k] = from.cells[k]
			} else {
				maps.Copy(to.cells[k], from.cells[k])
			}
		}
	}
}
