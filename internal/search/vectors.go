package search

import (
	"math"
	"math/bits"
)

// A Vector is a text's meaning. It has unit length.
type Vector = []float32

// A sketch is the signs of a vector's first numbers. Similar vectors differ in few of them.
type sketch [sketchBits / 64]uint64

const sketchBits = 384

func sketchOf(v Vector) (s sketch) {
	for i, x := range v[:min(len(v), sketchBits)] {
		if x > 0 {
			s[i/64] |= 1 << (i % 64)
		}
	}
	return s
}

func (s *sketch) distance(t *sketch) int {
	return bits.OnesCount64(s[0]^t[0]) + bits.OnesCount64(s[1]^t[1]) + bits.OnesCount64(s[2]^t[2]) +
		bits.OnesCount64(s[3]^t[3]) + bits.OnesCount64(s[4]^t[4]) + bits.OnesCount64(s[5]^t[5])
}

// vectors keeps each vector twice: as a sketch to scan, and in one byte a number to compare.
type vectors struct {
	sketches []sketch
	rounded  []rounded
}

type rounded struct {
	numbers []int8 // nil where there is no vector
	scale   float32
}

func (vs *vectors) set(id uint32, v Vector) {
	vs.sketches, vs.rounded = grown(vs.sketches, int(id)+1), grown(vs.rounded, int(id)+1)
	var largest float32
	for _, x := range v {
		largest = max(largest, x, -x)
	}
	if largest == 0 {
		return
	}
	r := rounded{numbers: make([]int8, len(v)), scale: largest / math.MaxInt8}
	for i, x := range v {
		r.numbers[i] = int8(math.Round(float64(x / r.scale)))
	}
	vs.sketches[id], vs.rounded[id] = sketchOf(v), r
}

func (vs *vectors) forget(id uint32) {
	if int(id) < len(vs.rounded) {
		vs.sketches[id], vs.rounded[id] = sketch{}, rounded{}
	}
}

// similarity is the cosine between a document and v, if the document has a vector of that size.
func (vs *vectors) similarity(id uint32, v Vector) (cosine float32, known bool) {
	if int(id) >= len(vs.rounded) || len(v) == 0 || len(vs.rounded[id].numbers) != len(v) {
		return 0, false
	}
	r := vs.rounded[id]
	var a, b, c, d float32 // four sums, so that no addition waits for the one before
	numbers := r.numbers
	for ; len(numbers) >= 4 && len(v) >= 4; numbers, v = numbers[4:], v[4:] {
		a += float32(numbers[0]) * v[0]
		b += float32(numbers[1]) * v[1]
		c += float32(numbers[2]) * v[2]
		d += float32(numbers[3]) * v[3]
	}
	for i, n := range numbers {
		a += float32(n) * v[i]
	}
	return (a + b + c + d) * r.scale, true
}

// nearest returns the n allowed documents whose sketches are closest to v's.
func (vs *vectors) nearest(v Vector, n int, allow func(uint32) bool) []Match {
	if len(v) == 0 {
		return nil
	}
	target, best := sketchOf(v), newBest(n)
	for i := len(vs.sketches) - 1; i >= 0; i-- {
		m := Match{uint32(i), -float32(vs.sketches[i].distance(&target))}
		if best.wants(m) && vs.rounded[i].numbers != nil && allow(m.ID) {
			best.add(m)
		}
	}
	return best.sorted()
}

// firstCopies allows only the first document that it is asked about of those with one sketch,
// so that a sentence which every report repeats cannot fill a shortlist.
func (vs *vectors) firstCopies() (allow func(uint32) bool) {
	seen := make(map[uint64]bool, 2*relatedShortlist)
	return func(id uint32) bool {
		s := &vs.sketches[id]
		key := s[0] ^ s[1] ^ s[2] ^ s[3] ^ s[4] ^ s[5] // a sixth of the size, and only near copies are likely to share it
		if seen[key] {
			return false
		}
		seen[key] = true
		return true
	}
}
