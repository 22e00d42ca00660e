package bolt

import (
	"bytes"
	"encoding/binary"
	"slices"

	"go.etcd.io/bbolt"
)

// The journal is one stream of entries, each a scope's new head and records. It is stored in pieces
// of which four fill a page, because bbolt rewrites a large value whenever its neighbours change.
const pieceSize = 990

// A journalBuffer holds the entries of one transaction.
type journalBuffer struct {
	entries []byte
	pieces  []byte // bbolt reads these until the transaction ends
}

// reset keeps the memory, unless one large commit made it grow.
func (b *journalBuffer) reset() {
	if cap(b.entries) > 1<<18 {
		*b = journalBuffer{}
	}
	b.entries = b.entries[:0]
}

func (b *journalBuffer) addHead(h head, records int) {
	b.entries = binary.AppendUvarint(appendHead(appendField(b.entries, h.Scope), h), uint64(records))
}

func (b *journalBuffer) addCell(k kind, key string, c cell) {
	out := appendField(append(b.entries, byte(k)), key)
	b.entries = appendField(binary.AppendUvarint(out, c.stamp), c.value)
}

func (b *journalBuffer) addCommit(c commit) {
	b.entries = slices.Grow(b.entries, c.size())
	b.addHead(c.head, len(c.records))
	for _, record := range c.records {
		k, cell := cellOf(record, c.head.Version)
		b.addCell(k, record.Key, cell)
	}
}

func (b *journalBuffer) addTable(t *table) {
	for _, d := range t.scopes {
		b.addHead(d.head, len(d.cells[state])+len(d.cells[paged]))
		for k := range kinds {
			for key, cell := range d.cells[k] {
				b.addCell(k, key, cell)
			}
		}
	}
}

// write appends the entries. The bucket's sequence is the position of the next piece.
func (b *journalBuffer) write(tx *bbolt.Tx) error {
	if len(b.entries) == 0 {
		return nil
	}
	journal := tx.Bucket(journalBucket)
	journal.FillPercent = 1
	position := journal.Sequence()
	b.pieces = slices.Grow(b.pieces[:0], len(b.entries)+(len(b.entries)/pieceSize+1)*checksumSize)
	key := make([]byte, 8)
	for piece := range slices.Chunk(b.entries, pieceSize) {
		binary.BigEndian.PutUint64(key, position)
		start := len(b.pieces)
		b.pieces = seal(key, append(b.pieces, piece...), start)
		if err := journal.Put(key, b.pieces[start:]); err != nil {
			return err
		}
		position++
	}
	return journal.SetSequence(position)
}

func positionKey(position uint64) []byte { return binary.BigEndian.AppendUint64(nil, position) }

// replay reads the part of the journal that is not wholly folded. A fold that was cut short does
// no harm: the table hides every record that it touched.
func replay(tx *bbolt.Tx) (replayed *table, lastSpace uint64) {
	mark := readFoldMark(tx)
	in := readJournal(tx.Bucket(journalBucket), mark.position)
	replayed, lastSpace = newTable(), mark.lastSpace
	replayed.size = len(in)
	for len(in) > 0 {
		d := replayed.advance(in.head(string(in.field())))
		lastSpace = max(lastSpace, d.head.space)
		for range in.number() {
			k := in.number()
			ensure(k < uint64(kinds), "a record is of no known kind")
			d.put(kind(k), string(in.field()), cell{stamp: in.number(), value: in.field()})
		}
	}
	return replayed, lastSpace
}

func readJournal(journal *bbolt.Bucket, position uint64) decoder {
	var pieces [][]byte
	cursor := journal.Cursor()
	for key, value := cursor.Seek(positionKey(position)); key != nil; key, value = cursor.Next() {
		pieces = append(pieces, unseal(key, value))
		ensure(binary.BigEndian.Uint64(key) == position, "the journal has a gap")
		position++
	}
	ensure(position == journal.Sequence(), "the journal has lost its end")
	return bytes.Join(pieces, nil)
}
