package search

import (
	"slices"
	"strings"

	"taskhelix/internal/clip"
)

// embeddedBytes is how much of a document its vector stands for: a subject shows early.
const embeddedBytes = 500

// A Learner is told the vectors of its texts after the fact, so that no write waits for a model.
type Learner interface {
	// Unembedded counts the documents that have no vector yet.
	Unembedded() int
	// NextTexts returns up to n texts that need a vector, newest first, and the same again until they are learned.
	NextTexts(n int) []string
	// Learn takes one vector for each text. A text that is no longer needed is passed over.
	Learn(texts []string, vectors []Vector)
}

func (e *entry) needsVector() bool { return e.present && !e.embedded }

func (e *entry) text() string {
	title := clip.Bytes(e.title, embeddedBytes)
	return strings.TrimSpace(title + "\n" + clip.Bytes(e.body, embeddedBytes-len(title)))
}

func (ix *Index) awaitVector(id uint32) {
	e := &ix.entries[id]
	if e.embedded {
		e.embedded = false
		ix.unembedded++
		ix.vectors.forget(id)
	}
	if !e.queued {
		e.queued = true
		ix.waiting = append(ix.waiting, id)
	}
}

// Unembedded implements Learner.
func (ix *Index) Unembedded() int {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.unembedded
}

// NextTexts implements Learner.
func (ix *Index) NextTexts(n int) (texts []string) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	listed := map[string]bool{}
	for _, id := range slices.Backward(ix.waiting) {
		if len(texts) >= n {
			break
		}
		if e := &ix.entries[id]; e.needsVector() {
			if text := e.text(); !listed[text] {
				listed[text] = true
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// Learn implements Learner.
func (ix *Index) Learn(texts []string, vectors []Vector) {
	given, unused := map[string]Vector{}, map[string]bool{}
	for i, text := range texts[:min(len(texts), len(vectors))] {
		given[text], unused[text] = vectors[i], true
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	// The texts came from the end of the queue, so the walk seldom goes far.
	from := len(ix.waiting)
	for ; from > 0; from-- {
		id := ix.waiting[from-1]
		e := &ix.entries[id]
		if e.needsVector() {
			text := e.text()
			vector, ok := given[text]
			if !ok && len(unused) == 0 {
				break
			} else if !ok {
				continue
			}
			delete(unused, text)
			ix.vectors.set(id, vector)
			e.embedded = true
			ix.unembedded--
		}
		e.queued = false
	}
	left := slices.DeleteFunc(ix.waiting[from:], func(id uint32) bool { return !ix.entries[id].queued })
	ix.waiting = ix.waiting[:from+len(left)]
}
