// Package node lets any number of processes use one store. Whoever gets a file's lock owns it:
// it runs the engine and listens on a socket. The others join it, and one takes over when it goes.
package node

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/transport/socket"
)

const (
	// patience is how long the lock may be held with nobody answering, before calls fail.
	patience = 20 * time.Second
	// greeting is how long one attempt to join may take.
	greeting = 2 * time.Second
)

// A Role is what a process does with its node.
type Role int

const (
	// Command finds the store at its first call.
	Command Role = iota
	// Server finds it at once, and takes over as soon as the owner goes.
	Server
	// Stdio is a Server whose claims are cut short when it ends.
	Stdio
)

// Options describe a process.
type Options struct {
	Place   Place
	Role    Role
	Version string
	Model   actors.Model
}

// A link leads to the engine, in this process or another. Its Ask may return socket.ErrGone.
type link interface {
	messages.Asker
	Gone() <-chan struct{}
	Close() error
}

// A Node is a messages.Asker that outlives any one owner of the store.
type Node struct {
	Options
	presence *presence
	wrote    atomic.Bool
	life     context.Context
	end      context.CancelFunc
	search   atomic.Pointer[search] // the latest

	mu         sync.Mutex // held while the link changes
	link       link
	abstaining int
}

// A search for the engine is shared by all the calls that need it.
type search struct {
	done chan struct{}
	link link
	err  error
}

var errClosed = messages.Busy.Errorf("This server is stopping. Try again shortly.")

// Open returns a node, which for all but a Command has reached the store.
func Open(ctx context.Context, options Options) (*Node, error) {
	n := &Node{Options: options}
	n.life, n.end = context.WithCancel(context.Background())
	if n.Role == Command {
		return n, nil
	}
	if n.Role == Stdio {
		n.presence = announce(n.Place)
	}
	if _, err := n.find(ctx); err != nil {
		n.Close()
		return nil, err
	}
	go n.standBy()
	return n, nil
}

// Process is the value of Caller.Process for a Stdio node's calls.
func (n *Node) Process() string {
	if n.presence == nil {
		return ""
	}
	return n.presence.process
}

// find returns a link that was alive a moment ago.
func (n *Node) find(ctx context.Context) (link, error) {
	s := n.search.Load()
	if s == nil || s.spent() {
		if next := (&search{done: make(chan struct{})}); n.search.CompareAndSwap(s, next) {
			go func() {
				defer close(next.done)
				next.link, next.err = n.ownOrJoin()
			}()
		}
		s = n.search.Load()
	}
	if !closed(s.done) {
		select {
		case <-s.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return s.link, s.err
}

func (s *search) spent() bool { return closed(s.done) && (s.err != nil || closed(s.link.Gone())) }

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (n *Node) ownOrJoin() (link, error) {
	pause := time.Millisecond
	for waited := time.Duration(0); waited < patience; pause = min(2*pause, 20*time.Millisecond) {
		began := time.Now()
		if found, err := n.attempt(); found != nil || err != nil {
			return found, err
		}
		time.Sleep(pause)
		waited += min(time.Since(began), greeting) // the time that this process was suspended does not count
	}
	return nil, messages.Busy.Errorf("Another process holds the store %s and has not answered for %v; it may be suspended. Resume or end the other taskhelix processes, and try again.", n.Place, patience)
}

// attempt returns neither link nor error while the store is between owners.
func (n *Node) attempt() (found link, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.life.Err() != nil {
		return nil, errClosed
	}
	defer func() { n.link = found }()
	if n.Place.Shared() {
		return n.own(nil)
	}
	if n.abstaining == 0 {
		if held, err := n.Place.tryLock(); err != nil {
			return nil, err
		} else if held != nil {
			return n.own(held)
		}
	}
	return n.join()
}

func (n *Node) join() (link, error) {
	conn, err := socket.Dial(n.Place.Folder())
	if errors.Is(err, socket.ErrNotPrivate) {
		return nil, messages.Forbidden.Errorf("The store is in use by another process, and %v. Run as the user who owns the store, on a local disk.", err)
	} else if err != nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(n.life, greeting)
	defer cancel()
	client, err := socket.Connect(ctx, conn, n.Version)
	if errors.Is(err, socket.ErrGone) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return client, nil
}

// standBy finds the next owner, or becomes it, without waiting for a call.
func (n *Node) standBy() {
	for n.life.Err() == nil {
		found, err := n.find(n.life)
		if err != nil {
			time.Sleep(time.Second) // the next call reports it
			continue
		}
		<-found.Gone()
		if n.Role == Stdio {
			time.Sleep(25 * time.Millisecond) // an HTTP server goes first: it has more calls, and stays longer
		}
	}
}

// Abstain hands the file over if this process owns it, and keeps from owning it until resume is called.
// A process does so before anything that may stop it for long, since the others would stop with it.
func (n *Node) Abstain() (resume func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.abstaining++
	if owned, ok := n.link.(*term); ok && !n.Place.Shared() {
		n.link = nil
		if err := owned.Close(); err != nil {
			slog.Error("closing the store", "error", err)
		}
	}
	return sync.OnceFunc(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.abstaining--
	})
}

// Close lets calls in progress finish, and hands the store over.
func (n *Node) Close() error {
	if n.presence != nil {
		n.depart()
	}
	n.end()
	n.mu.Lock()
	defer n.mu.Unlock()
	last := n.link
	if n.link = nil; last == nil {
		return nil
	}
	return last.Close()
}
