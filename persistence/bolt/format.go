package bolt

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"strconv"

	"go.etcd.io/bbolt"

	"taskhelix/persistence"
)

// format is the version of the file's layout.
const format = 1

var (
	metaBucket    = []byte("taskhelix") // formatKey and foldedKey
	journalBucket = []byte("journal")   // position → a piece of the journal
	headsBucket   = []byte("heads")     // scope → head
	groupsBucket  = []byte("groups")    // group, 0, scope → nothing, for each listed scope
	recordsBucket = []byte("records")   // space, kind, key → cell
	expiryBucket  = []byte("expiry")    // time, record key → nothing
	trashBucket   = []byte("trash")     // space → nothing, for each cleared space that may still hold records

	buckets = [][]byte{metaBucket, journalBucket, headsBucket, groupsBucket, recordsBucket, expiryBucket, trashBucket}

	formatKey = []byte("format") // in decimal, and never moved, so that any version can read it
	foldedKey = []byte("folded") // a foldMark
)

func createBuckets(tx *bbolt.Tx) error {
	for _, name := range buckets {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	if err := tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(format))); err != nil {
		return err
	}
	return foldMark{}.write(tx)
}

// A foldMark says how much of the journal the snapshots hold.
type foldMark struct {
	position  uint64 // of the first piece that is still needed
	lastSpace uint64
}

func (m foldMark) write(tx *bbolt.Tx) error {
	value := binary.AppendUvarint(binary.AppendUvarint(nil, m.position), m.lastSpace)
	return tx.Bucket(metaBucket).Put(foldedKey, seal(foldedKey, value, 0))
}

func readFoldMark(tx *bbolt.Tx) foldMark {
	in := unseal(foldedKey, tx.Bucket(metaBucket).Get(foldedKey))
	return foldMark{position: in.number(), lastSpace: in.number()}
}

func appendHead(out []byte, h head) []byte {
	out = appendField(appendField(out, h.Group), h.Summary)
	return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(out, h.Version), h.cleared), h.space)
}

func (in *decoder) head(scope string) head {
	public := persistence.Head{Scope: scope, Group: string(in.field()), Summary: bytes.Clone(in.field()), Version: in.number()}
	return head{Head: public, cleared: in.number(), space: in.number()}
}

func decodeHead(key, value []byte) head {
	in := unseal(key, value)
	return in.head(string(key))
}

// readHead gives version 0 for a scope that is not there.
func readHead(heads *bbolt.Bucket, scope string) head {
	key := []byte(scope)
	if value := heads.Get(key); value != nil {
		return decodeHead(key, value)
	}
	return head{Head: persistence.Head{Scope: scope}}
}

func groupKey(group, scope string) []byte { return []byte(group + "\x00" + scope) }

// A varint is never the start of another, so each space is one run of keys.
func appendSpace(out []byte, space uint64) []byte { return binary.AppendUvarint(out, space) }

func appendRecordKey(out []byte, space uint64, k kind, key string) []byte {
	return append(append(appendSpace(out, space), byte(k)), key...)
}

func appendCell(out, key []byte, c cell) []byte {
	start := len(out)
	return seal(key, append(binary.AppendUvarint(out, c.stamp), c.value...), start)
}

// decodeCell's value lives only as long as the transaction.
func decodeCell(key, value []byte) cell {
	in := unseal(key, value)
	stamp := in.number()
	return cell{stamp, in}
}

const (
	stampSize    = 8
	checksumSize = 4
)

func expiryKey(stamp uint64, recordKey []byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, stampSize+len(recordKey)), stamp), recordKey...)
}

// IEEE has no table to build at start-up, and is done in hardware too.
func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

// seal appends a checksum of key and out[start:]. bbolt keeps none for data.
func seal(key, out []byte, start int) []byte {
	return binary.BigEndian.AppendUint32(out, checksum(key, out[start:]))
}

func unseal(key, value []byte) decoder {
	end := len(value) - checksumSize
	ensure(end >= 0 && checksum(key, value[:end]) == binary.BigEndian.Uint32(value[end:]), "a value does not match its checksum")
	return value[:end]
}

func appendField[T string | []byte](out []byte, field T) []byte {
	return append(binary.AppendUvarint(out, uint64(len(field))), field...)
}

// A decoder is the bytes that are left to read.
type decoder []byte

func (in *decoder) number() uint64 {
	number, size := binary.Uvarint(*in)
	ensure(size > 0, "a number is cut short")
	*in = (*in)[size:]
	return number
}

func (in *decoder) field() []byte {
	size := in.number()
	ensure(size <= uint64(len(*in)), "a field is cut short")
	field := (*in)[:size:size]
	*in = (*in)[size:]
	return field
}

// eachWithPrefix stops at the first error.
func eachWithPrefix(bucket *bbolt.Bucket, prefix []byte, visit func(key, value []byte) error) error {
	cursor := bucket.Cursor()
	for key, value := cursor.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, value = cursor.Next() {
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}
