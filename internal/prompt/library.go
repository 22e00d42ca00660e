package prompt

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"taskhelix/internal/clip"
	"taskhelix/internal/search"
)

// A Kind says where a note came from.
type Kind int

// The kinds of note. Fact is a code_fact or a pattern.
const (
	ReportPart Kind = iota
	Evidence
	Failure
	Decision
	Mistake
	Fact
	Handoff
)

// A Note is something that the project has learned. Each part of a thread's report is its own note.
type Note struct {
	Key    string // unique
	Kind   Kind
	Source string // the id of its thread, task, memory or handoff
	Title  string // its intent or title
	Text   string
}

// A passage is a sentence, with those after it that make no sense alone.
type passage struct {
	note *shelved
	text string // its sentences, one a line
	at   int    // its place in the note
}

type shelved struct {
	Note
	ids   []uint32
	order int // later notes have higher ones
}

// A Library finds the passages that bear on a piece of work. It is safe for concurrent use.
type Library struct {
	search.Learner
	index *search.Index

	mu       sync.RWMutex
	notes    map[string]*shelved
	passages []passage // by id in the index
	free     []uint32
	puts     int
}

// NewLibrary returns an empty library.
func NewLibrary() *Library {
	index := search.NewIndex()
	return &Library{Learner: index, index: index, notes: map[string]*shelved{}}
}

// Put adds a note, or replaces the one with its key.
func (l *Library) Put(n Note) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.notes[n.Key]; old != nil && old.Note == n {
		return
	}
	l.remove(n.Key)
	l.puts++
	note := &shelved{Note: n, order: l.puts}
	l.notes[n.Key] = note
	context := []string{clip.Bytes(n.Title, titleBytes)}
	for at, text := range passages(n.Text) {
		id := uint32(len(l.passages))
		if last := len(l.free) - 1; last >= 0 {
			id, l.free = l.free[last], l.free[:last]
		} else {
			l.passages = append(l.passages, passage{})
		}
		l.passages[id] = passage{note, text, at}
		note.ids = append(note.ids, id)
		d := search.Document{Body: text, Comments: context}
		if n.Kind != ReportPart { // a report wanders from its intent; other notes are about their titles
			d = search.Document{Title: context[0], Body: text}
		}
		l.index.Put(id, d)
	}
}

// Remove forgets the note with this key, if there is one.
func (l *Library) Remove(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(key)
}

func (l *Library) remove(key string) {
	if note := l.notes[key]; note != nil {
		for _, id := range note.ids {
			l.index.Remove(id)
			l.passages[id] = passage{}
		}
		l.free = append(l.free, note.ids...)
		delete(l.notes, key)
	}
}

// leaners open a sentence that leans on the one before.
var leaners = []string{"It ", "It's ", "Its ", "This ", "That ", "They ", "These ", "Those ", "So ", "Otherwise", "Instead", "But ", "Then "}

func passages(text string) (all []string) {
	const shortestAlone = 30
	for sentence := range sentences(text) {
		last := len(all) - 1
		if last >= 0 && len(all[last])+len(sentence) < maxSentenceBytes && (len(all[last]) < shortestAlone || len(sentence) < shortestAlone ||
			slices.ContainsFunc(leaners, func(l string) bool { return strings.HasPrefix(sentence, l) })) {
			all[last] += "\n" + sentence
		} else {
			all = append(all, sentence)
		}
	}
	return all
}

// A finding is a passage and how much it bears on the work.
type finding struct {
	passage
	score float32
}

// find returns the passages that bear on a topic, best first. Those from the sources in near count for more.
func (l *Library) find(topic search.Topic, near map[string]bool) []finding {
	const wanted = 100
	l.mu.RLock()
	defer l.mu.RUnlock()
	matches := l.index.Related(topic, wanted)
	found := make([]finding, len(matches))
	for i, m := range matches {
		p := l.passages[m.ID]
		const tellingWorth = 0.06
		worth := 1 + tellingWorth*telling(p.text)
		if near[p.note.Source] || p.note.Kind == Decision || p.note.Kind == Mistake || p.note.Kind == Failure {
			worth += 0.2
		}
		found[i] = finding{p, m.Score * worth}
	}
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.score, a.score) })
	return found
}
