package bolt

import (
	"encoding/binary"
	"hash/fnv"
	"os"
)

// These describe version 2 of bbolt's file format.
const (
	pageSize    = 4096 // of the files that we create
	headerSize  = 16   // id, flags, count, overflow
	elementSize = 16
	metaSize    = 64
	magic       = 0xED0CDAED

	branchFlag   = 0x01
	leafFlag     = 0x02
	freelistFlag = 0x10
	bucketFlag   = 0x01 // of a leaf's element
	bucketSize   = 16   // root page and sequence
	longFreelist = 0xFFFF
)

var native = binary.NativeEndian

// pages checks the lengths and links that bbolt follows on trust. A wrong one can make bbolt loop,
// exhaust memory, or fault in a goroutine of its own, and no recover helps with those.
type pages struct {
	file           *os.File
	size           uint64 // of a page
	count          uint64 // in use
	root, freelist uint64
	seen           map[uint64]bool
	buckets        []uint64 // the root pages of those that checkTree has found
}

func hasMagic(file *os.File) bool {
	var found [4]byte
	_, err := file.ReadAt(found[:], headerSize)
	return err == nil && native.Uint32(found[:]) == magic
}

// readPages wants both headers sound. bbolt would fall back on the older, and so lose a commit without a word.
func readPages(file *os.File, size int) *pages {
	p := &pages{file: file, size: uint64(size), seen: map[uint64]bool{}}
	var newest uint64
	for id := range uint64(2) {
		meta := p.read(id, headerSize+metaSize)[headerSize:]
		sum := fnv.New64a()
		sum.Write(meta[:metaSize-8])
		ensure(sum.Sum64() == native.Uint64(meta[metaSize-8:]), "a header does not match its checksum")
		if transaction := native.Uint64(meta[48:]); transaction >= newest {
			newest = transaction
			p.root, p.freelist, p.count = native.Uint64(meta[16:]), native.Uint64(meta[32:]), native.Uint64(meta[40:])
		}
	}
	p.read(p.count-1, p.size)
	return p
}

func (p *pages) read(id, length uint64) []byte {
	data := make([]byte, length)
	_, err := p.file.ReadAt(data, int64(id*p.size))
	ensure(err == nil, "it is cut short, or cannot be read")
	return data
}

// page returns a page with those that it overflows into.
func (p *pages) page(id uint64) []byte {
	ensure(id >= 2 && id < p.count && !p.seen[id], "a link to a page is wrong")
	p.seen[id] = true
	page := p.read(id, p.size)
	overflow := uint64(native.Uint32(page[12:]))
	ensure(native.Uint64(page) == id && id+overflow < p.count, "a page's header is wrong")
	if overflow > 0 {
		return p.read(id, (overflow+1)*p.size)
	}
	return page
}

func flagsAndCount(page []byte) (uint16, uint64) {
	return native.Uint16(page[8:]), uint64(native.Uint16(page[10:]))
}

func (p *pages) checkFreelist() {
	page := p.page(p.freelist)
	flags, count := flagsAndCount(page)
	ids := page[headerSize:]
	if count == longFreelist {
		count, ids = native.Uint64(ids), ids[8:]
	}
	ensure(flags == freelistFlag && count <= uint64(len(ids)/8), "the list of free pages is wrong")
	last := uint64(1)
	for i := range count {
		id := native.Uint64(ids[8*i:])
		ensure(id > last && id < p.count, "the list of free pages is wrong")
		last = id
	}
}

// checkRoot checks the list of buckets, with those that are small enough to lie within it.
func (p *pages) checkRoot() { p.checkTree(p.page(p.root)) }

// checkBuckets checks the rest, after checkRoot.
func (p *pages) checkBuckets() {
	for i := 0; i < len(p.buckets); i++ {
		p.checkTree(p.page(p.buckets[i]))
	}
}

// checkTree checks a page of a bucket and all below it.
func (p *pages) checkTree(page []byte) {
	ensure(len(page) >= headerSize, "a page is cut short")
	flags, count := flagsAndCount(page)
	ensure(flags == leafFlag || flags == branchFlag && count > 0, "a page is of the wrong kind")
	ensure(headerSize+count*elementSize <= uint64(len(page)), "a page holds too much")
	// The first key follows the last element. Nothing else shows that a count is too low, which hides records.
	if first := page[headerSize:]; len(first) >= elementSize {
		if flags == leafFlag {
			first = first[4:]
		}
		ensure(uint64(native.Uint32(first)) == count*elementSize, "a page has lost count of its keys")
	}
	for i := range count {
		element := page[headerSize+i*elementSize:]
		field := func(n int) uint64 { return uint64(native.Uint32(element[4*n:])) }
		if flags == branchFlag {
			ensure(field(0)+field(1) <= uint64(len(element)), "a key runs past its page")
			p.checkTree(p.page(native.Uint64(element[8:])))
			continue
		}
		start := field(1) + field(2)
		ensure(start+field(3) <= uint64(len(element)), "a value runs past its page")
		if field(0)&bucketFlag != 0 {
			p.checkBucket(element[start : start+field(3)])
		}
	}
}

func (p *pages) checkBucket(value []byte) {
	ensure(len(value) >= bucketSize, "a bucket is cut short")
	if root := native.Uint64(value); root != 0 {
		p.buckets = append(p.buckets, root)
	} else {
		p.checkTree(value[bucketSize:])
	}
}
