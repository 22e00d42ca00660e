// Package search ranks documents by their words and, given vectors, by their meaning.
// It does no I/O and starts no goroutine.
package search

import (
	"slices"
	"sync"

	"taskhelix/internal/clip"
)

// maxDocumentBytes bounds the work of one Put. Past it, the oldest comments are not searched.
const maxDocumentBytes = 1 << 20

// A Document is what can be found of one task, memory or passage. Its vector stands for Title and Body.
type Document struct {
	Code, Title string
	Tags        []string
	Body        string
	Comments    []string // oldest first
}

// A posting is a document's id, then one byte for how much the term matters in it.
type posting uint32

func (p posting) id() uint32      { return uint32(p >> 8) }
func (p posting) impact() float32 { return float32(p&0xff) * (1.0 / 0xff) }

// An entry is what the index keeps of a document.
type entry struct {
	code, title, body string
	words             []*word
	present           bool
	embedded          bool
	queued            bool // it is in Index.waiting
}

// An Index is safe for concurrent use. Its results depend on what it holds, not on the order of the changes.
type Index struct {
	mu         sync.RWMutex
	entries    []entry
	count      int
	vocabulary vocabulary
	scratch    []*word

	vectors    vectors
	waiting    []uint32 // entries that may need a vector, newest last
	unembedded int
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{vocabulary: newVocabulary()}
}

// Put adds or replaces a document. Ids are dense, and below 2^24.
func (ix *Index) Put(id uint32, d Document) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.entries = grown(ix.entries, int(id)+1)
	e := &ix.entries[id]
	if !e.present {
		ix.count++
		ix.unembedded++
	}
	if !e.present || e.title != d.Title || e.body != d.Body {
		ix.awaitVector(id)
	}
	ix.vocabulary.countCode(e.code, -1)
	e.present, e.code, e.title, e.body = true, d.Code, d.Title, d.Body
	ix.setWords(id, ix.tally(d))
	ix.vocabulary.countCode(e.code, 1)
}

// Remove forgets a document, if the index has it.
func (ix *Index) Remove(id uint32) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if int(id) >= len(ix.entries) || !ix.entries[id].present {
		return
	}
	e := &ix.entries[id]
	ix.vocabulary.countCode(e.code, -1)
	ix.setWords(id, nil)
	if !e.embedded {
		ix.unembedded--
	}
	ix.vectors.forget(id)
	*e = entry{queued: e.queued}
	ix.count--
}

// A field weighs its words as BM25F does, but against a fixed usual length, so that one
// document's impacts never depend on another's.
type field struct {
	weight     float32
	usualBytes float32 // 0 where length makes no difference
	stopWords  bool
}

var (
	titleField   = field{weight: 3, usualBytes: 50, stopWords: true}
	tagField     = field{weight: 2, usualBytes: 20, stopWords: true}
	bodyField    = field{weight: 1, usualBytes: 300}
	commentField = field{weight: 0.35}
)

// tally returns a document's distinct words, and leaves each term's weighted frequency in it.
func (ix *Index) tally(d Document) []*word {
	words, room := ix.scratch[:0], maxDocumentBytes
	count := func(text string, f field) {
		text = clip.Bytes(text, room)
		room -= len(text)
		weight := f.weight
		if f.usualBytes > 0 {
			weight /= 0.5 + 0.5*float32(len(text))/f.usualBytes
		}
		eachWord(text, func(text string, _ wordKind) {
			if !f.stopWords && stopWords[text] {
				return
			}
			w := ix.vocabulary.intern(text)
			w.term.tally += weight
			if !w.seen {
				w.seen = true
				words = append(words, w)
			}
		})
	}
	count(d.Code, tagField)
	count(d.Title, titleField)
	for _, tag := range d.Tags {
		count(tag, tagField)
	}
	count(d.Body, bodyField)
	for _, comment := range slices.Backward(d.Comments) {
		count(comment, commentField)
	}
	kept := slices.Clone(words)
	clear(words)
	ix.scratch = words
	return kept
}

// setWords replaces a document's postings by those just tallied. Terms that stay are changed in place.
func (ix *Index) setWords(id uint32, words []*word) {
	e := &ix.entries[id]
	for _, w := range e.words {
		if w.term.tally == 0 {
			w.term.drop(id)
		}
	}
	for _, w := range words {
		w.seen = false
		w.documents++
		if t := w.term; t.tally > 0 {
			const saturation = 1.2
			t.set(posting(id<<8) | posting(1+254*t.tally/(t.tally+saturation)))
			t.tally = 0
		}
	}
	for _, w := range e.words {
		ix.vocabulary.release(w)
	}
	e.words = words
}

func (t *term) find(id uint32) (at int, found bool) {
	if n := len(t.postings); n == 0 || t.postings[n-1].id() < id {
		return n, false
	}
	at, _ = slices.BinarySearch(t.postings, posting(id<<8))
	return at, t.postings[at].id() == id
}

func (t *term) set(p posting) {
	if at, found := t.find(p.id()); found {
		t.postings[at] = p
	} else {
		t.postings = slices.Insert(t.postings, at, p)
	}
}

func (t *term) drop(id uint32) {
	if at, found := t.find(id); found {
		t.postings = slices.Delete(t.postings, at, at+1)
	}
}

// grown pads a list with zero values to at least this length.
func grown[T any](list []T, length int) []T {
	return append(list, make([]T, max(length-len(list), 0))...)
}
