package project

import (
	"encoding/binary"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	m "taskhelix/messages"
)

// This file is the stored format: keys, and CBOR values with numbered fields.
// Never change or reuse a letter or a number. Rows are immutable: a change stores a copy.

// The first byte of a key. Numbers follow, four bytes each, big-endian, counted from 1.
const (
	aboutKind   = 'a'
	tallyKind   = 'b'
	handoffKind = 'h'
	memoryKind  = 'm'
	noticeKind  = 'n'
	threadKind  = 'r'
	signalKind  = 's'
	taskKind    = 't'

	// Paged.
	commentKind  = 'c' // task, comment
	guidanceKind = 'g' // 0, n: the number of the nth guidance entry
	taskLogKind  = 'k' // task, n: the number of the task's nth entry
	entryKind    = 'l' // 0, entry
	noticedKind  = 'o' // followed by an identity: the last notice delivered
	prdKind      = 'p'
	receiptKind  = 'q' // followed by a hash
	reportKind   = 'x' // thread, part
)

func key(kind byte, numbers ...int) string {
	k := append(make([]byte, 0, 9), kind)
	for _, n := range numbers {
		k = binary.BigEndian.AppendUint32(k, uint32(n))
	}
	return string(k)
}

// about is what seldom changes.
type about struct {
	Name      string  `cbor:"1,keyasint,omitempty"`
	Repo      string  `cbor:"2,keyasint,omitempty"`
	Backlog   bool    `cbor:"3,keyasint,omitempty"`
	Goal      string  `cbor:"4,keyasint,omitempty"`
	Path      string  `cbor:"5,keyasint,omitempty"`
	Format    string  `cbor:"6,keyasint,omitempty"`
	Order     m.Order `cbor:"7,keyasint,omitempty"`
	Merged    bool    `cbor:"8,keyasint,omitempty"`
	CreatedAt m.Time  `cbor:"9,keyasint,omitempty"`
	// Life keeps the ids of a backlog that was deleted and made again apart from the old ones.
	Life uint64 `cbor:"10,keyasint,omitempty"`
}

// tally is written with every commit. Its slices are replaced, never changed in place.
type tally struct {
	UpdatedAt m.Time `cbor:"1,keyasint,omitempty"`
	LastCode  int    `cbor:"2,keyasint,omitempty"`
	Entries   int    `cbor:"3,keyasint,omitempty"`
	Guidance  int    `cbor:"4,keyasint,omitempty"`
	Notices   int    `cbor:"5,keyasint,omitempty"`
	Completed []int  `cbor:"6,keyasint,omitempty"` // the last tasks completed, latest first
	Reported  []int  `cbor:"7,keyasint,omitempty"` // the last threads that reported, latest first
}

type task struct {
	m.Fields
	Parent    int    `cbor:"30,keyasint,omitempty"`
	DependsOn []int  `cbor:"31,keyasint,omitempty"`
	Stage     int    `cbor:"32,keyasint,omitempty"`
	ForRole   string `cbor:"33,keyasint,omitempty"` // Role follows the holder; this stays the author's
	Claim     *claim `cbor:"34,keyasint,omitempty"`
	Handoff   int    `cbor:"35,keyasint,omitempty"` // the latest

	Comments int      `cbor:"36,keyasint,omitempty"`
	Entries  int      `cbor:"37,keyasint,omitempty"`
	Evidence int      `cbor:"38,keyasint,omitempty"` // the comment that last completed it
	Failures []int    `cbor:"39,keyasint,omitempty"` // the last comments that failed it, latest first
	Notes    []int    `cbor:"40,keyasint,omitempty"` // the last other comments that callers wrote, latest first
	Mentions []string `cbor:"41,keyasint,omitempty"` // issues named in its text or comments

	// What a later import needs to know the task again, and to see whether the file has changed it.
	CodeDeclared bool   `cbor:"42,keyasint,omitempty"`
	PlanPlace    uint64 `cbor:"43,keyasint,omitempty"`
	PlanText     uint64 `cbor:"44,keyasint,omitempty"`
}

type claim struct {
	Token     string `cbor:"1,keyasint,omitempty"`
	Key       string `cbor:"2,keyasint,omitempty"`
	Agent     string `cbor:"3,keyasint,omitempty"`
	Process   string `cbor:"4,keyasint,omitempty"`
	ClaimedAt m.Time `cbor:"5,keyasint,omitempty"`
	ExpiresAt m.Time `cbor:"6,keyasint,omitempty"`
	Wish      m.Wish `cbor:"7,keyasint"` // its LeaseSeconds is always set
	// Ousted are the identities that the task was taken over from since it was last free.
	Ousted []string `cbor:"8,keyasint,omitempty"`
	// Provisional claims came from a status change, and pass to that caller's first ClaimTask.
	Provisional bool `cbor:"9,keyasint,omitempty"`
	Unnamed     bool `cbor:"10,keyasint,omitempty"`
}

type thread struct {
	m.Thread
	Task  int `cbor:"30,keyasint,omitempty"`
	Parts int `cbor:"31,keyasint,omitempty"`
}

type handoff struct {
	m.Handoff
	Task  int    `cbor:"30,keyasint,omitempty"`
	Key   string `cbor:"31,keyasint,omitempty"` // the sender's
	Token string `cbor:"32,keyasint,omitempty"` // of the claim on offer
}

type signal struct {
	m.Signal
	Task    int  `cbor:"30,keyasint,omitempty"`
	Blocked bool `cbor:"31,keyasint,omitempty"` // the signal blocked Task
	Cleared bool `cbor:"32,keyasint,omitempty"`
}

type entry struct {
	m.Entry
	Task int `cbor:"30,keyasint,omitempty"`
}

// A notice is for the holder of a claim, for a handoff's recipient, or else for everyone but its author.
type notice struct {
	Text    string `cbor:"1,keyasint,omitempty"`
	At      m.Time `cbor:"2,keyasint,omitempty"`
	Author  string `cbor:"3,keyasint,omitempty"`
	Holder  string `cbor:"4,keyasint,omitempty"`
	Handoff int    `cbor:"5,keyasint,omitempty"`
}

type receipt struct {
	Request   []byte `cbor:"1,keyasint,omitempty"` // a hash
	Reply     []byte `cbor:"2,keyasint,omitempty"` // JSON
	ExpiresAt m.Time `cbor:"3,keyasint,omitempty"`
}

// Text is stored as it came, so that what was accepted can always be read back.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: m.MaxRequestBytes}.DecMode()

// Encode returns a record's stored form.
func Encode(record any) []byte {
	data, err := cbor.Marshal(record)
	if err != nil {
		panic(err) // only for a type that CBOR cannot hold
	}
	return data
}

// Decode is the reverse of Encode.
func Decode[T any](data []byte) (*T, error) {
	record := new(T)
	if err := decoding.Unmarshal(data, record); err != nil {
		return record, fmt.Errorf("a stored %T is missing or damaged (%w); run taskhelix check", *record, err)
	}
	return record, nil
}
