package project

import (
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"taskhelix/internal/prompt"
	"taskhelix/internal/search"
	m "taskhelix/messages"
)

// An index is made on first use. From then on a write only marks its row, and the next
// search indexes the marked rows first: writes pay nothing, and no search is behind.
type index struct {
	words   *search.Index   // for searches
	library *prompt.Library // for prompts
	// sources turn each kind of row into the work of indexing it.
	sources map[byte]func(n int) reading
	marked  map[byte]*roaring.Bitmap

	byKeywordAlone bool
	chore          choreState
	consulted      bool // by meaning, before
}

type choreState uint8

const (
	noChore choreState = iota
	choreWanted
	choreRunning
	choreDone // so the next search goes ahead, however much was written meanwhile
)

type indexes struct {
	tasks, memories, handoffs, library *index
	partsRead                          map[int]partsRead // by thread
}

// partsRead says how many parts of a report the library has, and how many of them still stand.
type partsRead struct{ put, standing int }

func (x *indexes) all() [4]*index { return [...]*index{x.tasks, x.memories, x.handoffs, x.library} }

func (x *indexes) touch(kind byte, n int) {
	for _, index := range x.all() {
		if index != nil && index.marked[kind] != nil {
			index.marked[kind].AddInt(n)
		}
	}
}

// unread follows the undoing of part of a thread's report.
func (x *indexes) unread(thread int) {
	if read, ok := x.partsRead[thread]; ok {
		x.partsRead[thread] = partsRead{put: read.put}
	}
}

func (p *Project) newIndex(x *index) *index {
	rows := map[byte]int{taskKind: p.tasks.len(), memoryKind: p.memories.len(), handoffKind: p.handoffs.len(), threadKind: p.threads.len()}
	x.marked = map[byte]*roaring.Bitmap{}
	for kind := range x.sources {
		x.marked[kind] = roaring.New()
		x.marked[kind].AddRange(1, uint64(rows[kind])+1)
	}
	return x
}

func (x *index) backlog() (rows int) {
	for _, marked := range x.marked {
		rows += count(marked)
	}
	return rows
}

func (x *index) takeBacklog() (readings []reading) {
	for _, kind := range []byte{taskKind, memoryKind, handoffKind, threadKind} {
		if marked := x.marked[kind]; marked != nil {
			for n := range each(marked) {
				readings = append(readings, x.sources[kind](n))
			}
			marked.Clear()
		}
	}
	return readings
}

// ErrIndexing answers a call whose index is too far behind to bring up inside the actor.
// Run the Chore, then apply the call again.
var ErrIndexing = errors.New("the index is being built")

// Chore returns the indexing that calls wait for, to run on another goroutine, or nil.
// Nothing may be Unsaved. Call ChoreDone afterwards, and before the next Chore.
func (p *Project) Chore() func(Reader) error {
	var readings []reading
	wanted := false
	for _, x := range p.indexes.all() {
		if x != nil && x.chore == choreWanted {
			readings, wanted, x.chore = append(readings, x.takeBacklog()...), true, choreRunning
		}
	}
	if !wanted {
		return nil
	}
	return func(read Reader) error { return readAll(read, readings) }
}

// ChoreDone takes what the Chore returned.
func (p *Project) ChoreDone(err error) {
	for _, x := range p.indexes.all() {
		if x != nil && x.chore == choreRunning {
			x.chore = choreDone
		}
	}
	if err != nil {
		p.indexes = indexes{}
	}
}

// A Meaning is the model's reading of a query, or why there is none.
type Meaning struct {
	Vector  search.Vector
	Missing string
}

// NeedsMeaning answers a call that has no Meaning. Embed Text, teach the Learner, and apply the call again.
type NeedsMeaning struct {
	Text    string
	Learner search.Learner
	Search  bool // not a prompt
	First   bool // the Learner has been taught nothing yet
}

func (*NeedsMeaning) Error() string { return "the call needs the meaning of its query" }

func (x *index) learner() search.Learner {
	if x.library != nil {
		return x.library
	}
	return x.words
}

// consult brings an index up to date, and returns the meaning of text.
func (p *Project) consult(x *index, text string) (Meaning, error) {
	const rowsInActor = 200
	if x.chore == noChore && x.backlog() > rowsInActor {
		x.chore = choreWanted
	}
	if x.chore == choreWanted || x.chore == choreRunning {
		return Meaning{}, ErrIndexing
	}
	x.chore = noChore
	if err := readAll(p.history.get, x.takeBacklog()); err != nil {
		p.indexes = indexes{}
		return Meaning{}, err
	}
	switch {
	case x.byKeywordAlone:
		return Meaning{}, nil
	case p.call.Meaning != nil:
		return *p.call.Meaning, nil
	}
	first := !x.consulted
	x.consulted = true
	return Meaning{}, &NeedsMeaning{Text: text, Learner: x.learner(), Search: x.library == nil, First: first}
}

func (p *Project) search(x *index, text string, page m.Page, allow func(uint32) bool) (found, error) {
	meaning, err := p.consult(x, text)
	if err != nil {
		return found{}, err
	}
	result := x.words.Search(search.Query{Text: text, Vector: meaning.Vector, Allow: allow, Offset: max(page.Offset, 0), Limit: page.Size()})
	f := found{page: mapped(result.IDs, func(id uint32) int { return int(id) }), total: result.Total, keywordOnly: meaning.Missing}
	if meaning.Vector != nil {
		if left := x.words.Unembedded(); left > 0 {
			f.keywordOnly = fmt.Sprintf("the model has yet to read %d of the entries", left)
		}
	}
	return f, nil
}
