package project

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"
)

// A Record is a stored value, as the store takes and returns it.
type Record struct {
	Key     string
	Value   []byte
	Paged   bool
	Expires time.Time
}

// A table holds one kind of row, numbered from 1, and reports each change to what is derived from it.
type table[T any] struct {
	kind    byte
	rows    []*T
	changed func(n int, old, row *T)
}

func (t *table[T]) get(n int) *T {
	if n < 1 || n > len(t.rows) {
		return nil
	}
	return t.rows[n-1]
}

func (t *table[T]) len() int { return len(t.rows) }

// set takes nil only to undo the adding of the last row.
func (t *table[T]) set(n int, row *T) {
	old := t.get(n)
	if n > len(t.rows) {
		t.rows = append(t.rows, make([]*T, n-len(t.rows))...)
	}
	t.rows[n-1] = row
	if row == nil {
		t.rows = t.rows[:n-1]
	}
	if t.changed != nil {
		t.changed(n, old, row)
	}
}

func (t *table[T]) load(n int, data []byte) error {
	if n < 1 || n > len(t.rows)+1 {
		return fmt.Errorf("the stored %T before number %d is missing; run taskhelix check", *new(T), n)
	}
	row, err := Decode[T](data)
	if err == nil {
		t.set(n, row)
	}
	return err
}

// A change is a record to store, if it has a key, and the way to take it back.
type change struct {
	Record
	row  any // encoded into Value only if no later change replaces it
	undo func()
}

func put[T any](p *Project, t *table[T], n int, row *T) {
	old := t.get(n)
	t.set(n, row)
	p.changes = append(p.changes, change{Record: Record{Key: key(t.kind, n)}, row: row, undo: func() { t.set(n, old) }})
}

func add[T any](p *Project, t *table[T], row *T) (n int) {
	n = t.len() + 1
	put(p, t, n, row)
	return n
}

func (p *Project) undoTo(mark int) {
	for _, c := range slices.Backward(p.changes[mark:]) {
		c.undo()
	}
	p.changes = slices.Delete(p.changes, mark, len(p.changes))
}

// Version is the version of the store's scope that memory reflects, apart from what is Unsaved.
func (p *Project) Version() uint64 { return p.version }

// Unsaved returns the records that have changed since the last Saved or Rollback; nil if there are none.
func (p *Project) Unsaved() []Record {
	var records []Record
	replaced := map[string]bool{}
	for _, c := range slices.Backward(p.changes) {
		if c.Key == "" || replaced[c.Key] {
			continue
		}
		replaced[c.Key] = true
		if c.row != nil {
			c.Value = Encode(c.row)
		}
		if records == nil {
			records = make([]Record, 0, len(p.changes)+1)
		}
		records = append(records, c.Record)
	}
	if records == nil {
		return nil
	}
	slices.Reverse(records)
	return append(records, Record{Key: key(tallyKind, 1), Value: Encode(&p.tally)})
}

// Saved says that the store is at version and has all that was Unsaved.
func (p *Project) Saved(version uint64) {
	p.version, p.savedTally = version, p.tally
	const usualChanges = 1024 // more is an import's, and not worth keeping room for
	if cap(p.changes) > usualChanges {
		p.changes, p.freed, p.history.unsaved = nil, nil, nil
	}
	p.changes = slices.Delete(p.changes, 0, len(p.changes))
	clear(p.history.unsaved)
}

// Rollback undoes all that is Unsaved.
func (p *Project) Rollback() {
	p.undoTo(0)
	p.tally = p.savedTally
}

// Absorb takes in what the store gained up to version. Nothing may be Unsaved. After an error, start from New.
func (p *Project) Absorb(version uint64, records []Record) error {
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(a.Key, b.Key) })
	for _, r := range records {
		if err := p.load(r); err != nil {
			return err
		}
	}
	p.Saved(version)
	return nil
}

func (p *Project) load(r Record) error {
	if len(r.Key) == len(key(taskKind, 1)) {
		n := int(binary.BigEndian.Uint32([]byte(r.Key[1:])))
		switch r.Key[0] {
		case taskKind:
			return p.tasks.load(n, r.Value)
		case threadKind:
			return p.threads.load(n, r.Value)
		case memoryKind:
			return p.memories.load(n, r.Value)
		case handoffKind:
			return p.handoffs.load(n, r.Value)
		case signalKind:
			return p.signals.load(n, r.Value)
		case noticeKind:
			return p.notices.load(n, r.Value)
		case aboutKind:
			return p.about.load(n, r.Value)
		case tallyKind:
			t, err := Decode[tally](r.Value)
			p.tally = *t
			return err
		}
	}
	return fmt.Errorf("the stored record %q is of no known kind; run taskhelix check", r.Key)
}
