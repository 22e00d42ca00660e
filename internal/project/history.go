package project

import "time"

// A Reader returns the stored paged records with these keys, in order; nil for a missing one.
type Reader func(keys []string) ([][]byte, error)

// history is what is paged from the store: comments, log entries, reports, the PRD and receipts.
// Every such record has a number that memory knows, so none is ever searched for.
type history struct {
	read    Reader
	unsaved map[string][]byte
	// fault is the first read that failed in this request. Rules carry on with empty
	// records, and Apply then undoes the request and returns it.
	fault error
}

func (p *Project) record(key string, value any) { p.recordUntil(key, value, time.Time{}) }

func (p *Project) recordUntil(key string, value any, expires time.Time) {
	h := &p.history
	if h.unsaved == nil {
		h.unsaved = map[string][]byte{}
	}
	old, data := h.unsaved[key], Encode(value)
	h.unsaved[key] = data
	p.changes = append(p.changes, change{
		Record: Record{Key: key, Value: data, Paged: true, Expires: expires},
		undo:   func() { h.unsaved[key] = old },
	})
}

// get is a Reader that sees unsaved records too.
func (h *history) get(keys []string) ([][]byte, error) {
	values, err := h.read(keys)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if value := h.unsaved[key]; value != nil {
			values[i] = value
		}
	}
	return values, nil
}

func (h *history) note(err error) {
	if h.fault == nil {
		h.fault = err
	}
}

// recall reads records that must be there.
func recall[T any](p *Project, keys ...string) []T {
	if len(keys) == 0 {
		return nil
	}
	values, err := p.history.get(keys)
	if err != nil {
		p.history.note(err)
		return make([]T, len(keys))
	}
	records, err := decodeAll[T](values)
	p.history.note(err)
	return records
}

// lookUp reads a record that may not be there.
func lookUp[T any](p *Project, key string) *T {
	values, err := p.history.get([]string{key})
	if err != nil || values[0] == nil {
		p.history.note(err)
		return nil
	}
	record, err := Decode[T](values[0])
	p.history.note(err)
	return record
}

func decodeAll[T any](values [][]byte) ([]T, error) {
	records := make([]T, len(values))
	for i, value := range values {
		record, err := Decode[T](value)
		if err != nil {
			return records, err
		}
		records[i] = *record
	}
	return records, nil
}

// keysOf returns the keys of an owner's records from number first to last.
func keysOf(kind byte, owner, first, last int) []string {
	keys := make([]string, 0, max(last-first+1, 0))
	for n := first; n <= last; n++ {
		keys = append(keys, key(kind, owner, n))
	}
	return keys
}

func numberedKeys(kind byte, owner int, numbers []int) []string {
	return mapped(numbers, func(n int) string { return key(kind, owner, n) })
}

// A reading is work on paged records that refers only to immutable rows, so it can be done outside the actor.
type reading struct {
	keys []string
	use  func(values [][]byte) error
}

func readingOf[T any](keys []string, use func([]T)) reading {
	return reading{keys, func(values [][]byte) error {
		records, err := decodeAll[T](values)
		if err == nil {
			use(records)
		}
		return err
	}}
}

// readAll does readings in order, with few trips to the store.
func readAll(read Reader, readings []reading) error {
	const keysPerTrip = 2000
	for len(readings) > 0 {
		var keys []string
		taken := 0
		for ; taken < len(readings) && len(keys) < keysPerTrip; taken++ {
			keys = append(keys, readings[taken].keys...)
		}
		values, err := read(keys)
		if err != nil {
			return err
		}
		for _, r := range readings[:taken] {
			if err := r.use(values[:len(r.keys)]); err != nil {
				return err
			}
			values = values[len(r.keys):]
		}
		readings = readings[taken:]
	}
	return nil
}
