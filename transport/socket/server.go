package socket

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"taskhelix/messages"
)

const (
	// maxCalls bounds one connection's calls in progress, waits and unsent replies included.
	maxCalls = 16_384
	// farewell is how long a closing end waits for its last messages to get through.
	farewell = time.Second
)

// A Server answers Clients from an Asker. Set its fields, then call Start.
type Server struct {
	// Asker may return ErrGone once Close is certain to follow. Such a call is not answered,
	// so its client gets ErrGone when the connection ends.
	Asker   messages.Asker
	Version string
	// Dropped, if set, is called when a connection has ended.
	Dropped func()

	listener net.Listener
	closing  context.Context
	close    context.CancelFunc
	running  sync.WaitGroup
}

// Start accepts connections in the background.
func (s *Server) Start(listener net.Listener) {
	s.listener = listener
	s.closing, s.close = context.WithCancel(context.Background())
	s.running.Go(func() {
		for s.closing.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				s.running.Go(func() { s.serve(conn) })
			} else if s.closing.Err() == nil {
				time.Sleep(50 * time.Millisecond) // out of file descriptors, for now
			}
		}
	})
}

// Close sends the replies that are ready, and ends every connection.
// Calls still in the Asker are canceled, so stop it first.
func (s *Server) Close() {
	s.close()
	s.listener.Close()
	s.running.Wait()
}

// A session is the server's side of one connection.
type session struct {
	*Server
	wire    *wire
	cancels sync.Map // of context.CancelFunc, by call
	calls   sync.WaitGroup
	count   atomic.Int32
}

func (s *Server) serve(conn net.Conn) {
	c := &session{Server: s, wire: newWire(conn)}
	defer c.wire.close()
	defer context.AfterFunc(s.closing, func() {
		_ = conn.SetReadDeadline(time.Now())
		_ = conn.SetWriteDeadline(time.Now().Add(farewell))
	})()
	peer, err := c.wire.readHello()
	if err != nil || c.wire.deliver(0, kindHello, self(s.Version)) != nil || peer.Protocol != protocol() {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.receive(ctx)
	if s.closing.Err() == nil {
		c.wire.close()
	}
	cancel()
	c.calls.Wait()
	if s.Dropped != nil {
		s.Dropped()
	}
}

func (c *session) receive(ctx context.Context) {
	for {
		m, err := c.wire.next()
		if err != nil {
			return
		}
		switch m.kind {
		case kindAsk:
			err = c.admit(ctx, m)
		case kindCancel:
			if cancel, ok := c.cancels.Load(m.call); ok {
				cancel.(context.CancelFunc)()
			}
		case kindPing:
			err = c.wire.send(ctx, 0, kindPing)
		default:
			return
		}
		if err != nil {
			return
		}
	}
}

func (c *session) admit(ctx context.Context, m message) error {
	if c.count.Load() >= maxCalls {
		return c.wire.send(ctx, m.call, kindRefusal,
			messages.Busy.Errorf("This process has %d calls in progress. Try again shortly.", maxCalls))
	}
	c.count.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	c.cancels.Store(m.call, cancel)
	c.calls.Go(func() {
		c.answer(ctx, m)
		c.cancels.Delete(m.call)
		cancel()
		c.count.Add(-1)
	})
	return nil
}

func (c *session) answer(ctx context.Context, m message) {
	var reply any
	caller, request, err := decodeAsk(m.body)
	if err == nil {
		reply, err = c.Asker.Ask(ctx, caller, request)
	}
	if err == nil {
		// A closing server's clients ask again, and get this reply from its receipt.
		if err = c.wire.deliver(m.call, kindReply, reply); err != nil && c.closing.Err() == nil {
			giveBack(c.Asker, caller, reply)
		}
	}
	if err != nil && !errors.Is(err, ErrGone) && (ctx.Err() == nil || c.closing.Err() == nil) {
		_ = c.wire.deliver(m.call, kindRefusal, messages.AsError(err))
	}
}

// giveBack releases the claim in a reply that nobody will read. If that fails, its lease still ends it.
func giveBack(asker messages.Asker, caller messages.Caller, reply any) {
	if release := messages.Undelivered(caller, reply); release != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		caller.RequestID, caller.Minted = "", false
		_, _ = asker.Ask(ctx, caller, release)
	}
}
