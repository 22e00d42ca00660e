package bolt

import (
	"runtime"
	"sync"

	"go.etcd.io/bbolt"
)

// A pace sets how much journal there may be, and how it is worked off. Sizes are in bytes.
type pace struct {
	foldAt int // a fold begins when this much is unfolded
	waitAt int // commits wait for a fold when this much has piled up behind it
	step   int // about how much one transaction folds or sweeps
}

var defaultPace = pace{foldAt: 1 << 20, waitAt: 4 << 20, step: 256 << 10}

// The writer makes every transaction. Each one appends the queued commits to the journal and does
// a step of the chores, which so cost no syncs of their own while there is work.
type writer struct {
	store    *Store
	pace     pace
	awake    chan struct{}
	stopping chan struct{}
	stopped  chan struct{}

	mu         sync.Mutex // held for each turn, and by whoever needs the file to stand still
	buffer     journalBuffer
	journalEnd uint64
	fold       *fold // nil between folds
	sweeper    sweeper
}

func startWriter(store *Store, pace pace, journalEnd uint64) *writer {
	w := &writer{
		store: store, pace: pace, journalEnd: journalEnd,
		awake: make(chan struct{}, 1), stopping: make(chan struct{}), stopped: make(chan struct{}),
	}
	go w.run()
	return w
}

func (w *writer) wake() {
	select {
	case w.awake <- struct{}{}:
	default:
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	for {
		select {
		case <-w.stopping:
			return
		case <-w.awake:
		}
		w.gather()
		w.mu.Lock()
		// A failed turn is not repeated until a commit or the lazy timer asks for one.
		if w.turn() == nil && w.fold.planned() {
			w.wake()
		}
		w.mu.Unlock()
	}
}

// gather lets goroutines that are about to commit join this transaction. With none, it takes no time.
func (w *writer) gather() {
	for range 4 {
		runtime.Gosched()
	}
}

// turn makes one transaction, if there is anything to write.
func (w *writer) turn() error {
	s := w.store
	s.mu.Lock()
	lazy := s.takeLazy()
	behind := s.folding != nil && s.recent.size >= w.pace.waitAt
	var boarded *flight
	if !behind {
		boarded, s.queued = s.queued, nil
	}
	s.mu.Unlock()

	err := w.write(lazy, boarded)
	if err != nil && lazy != nil {
		s.returnLazy(lazy)
	}
	if err != nil && behind {
		s.mu.Lock()
		boarded, s.queued = s.queued, nil // they wait for a fold that cannot go on
		s.mu.Unlock()
	}
	if boarded != nil {
		s.land(boarded, err)
	}
	if err == nil {
		w.rotate(w.pace.foldAt)
	}
	return err
}

func (w *writer) write(lazy *table, boarded *flight) error {
	defer w.buffer.reset()
	// A scope's lazy commits come before its queued one, because none is admitted while that is in flight.
	if lazy != nil {
		w.buffer.addTable(lazy)
	}
	if boarded != nil {
		for _, commit := range boarded.commits {
			w.buffer.addCommit(commit)
		}
	}
	folding := w.fold.planned()
	if len(w.buffer.entries) == 0 && !folding {
		return nil
	}
	var folded int
	var journalEnd uint64
	err := w.store.file.update(func(tx *bbolt.Tx) (err error) {
		if err := w.buffer.write(tx); err != nil {
			return err
		}
		journalEnd = tx.Bucket(journalBucket).Sequence()
		if folding {
			if folded, err = w.fold.step(tx, w.pace.step); err != nil {
				return err
			}
		}
		return w.sweeper.step(tx, w.pace.step)
	})
	if err != nil {
		return err
	}
	w.journalEnd = journalEnd
	if folding {
		w.fold.advance(folded)
	}
	return nil
}

// rotate ends a fold that is finished, and begins one if at least this much journal is unfolded.
func (w *writer) rotate(unfolded int) {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.fold.finished() {
		w.fold, s.folding = nil, nil
		w.wake() // for the commits that it held back
	}
	if w.fold != nil || s.recent.size < unfolded {
		return
	}
	s.folding, s.recent = s.recent, newTable()
	begun, folding := newFold(foldMark{w.journalEnd, s.lastSpace}), s.folding
	w.fold = begun
	go func() {
		begun.plan(folding)
		w.wake()
	}()
}

// drain writes all that is queued or lazy, and folds the journal if at least this much of it is unfolded. It needs w.mu.
func (w *writer) drain(unfolded int) error {
	// A fold may be holding commits back, and they may begin another: three rounds leave nothing.
	for range 3 {
		if err := w.turn(); err != nil {
			return err
		}
		w.rotate(unfolded)
		for current := w.fold; current != nil && w.fold == current; {
			<-current.ready
			if err := w.turn(); err != nil {
				return err
			}
		}
	}
	return nil
}

// stop leaves little to replay at the next start. It fails only if that loses a lazy commit.
func (w *writer) stop() error {
	close(w.stopping)
	<-w.stopped
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.drain(w.pace.foldAt / 8)
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lazy.scopes) == 0 {
		return nil
	}
	return err
}
