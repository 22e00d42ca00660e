package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/encoding/json"

	"taskhelix/messages"
)

// patience is how many seconds a server may stay silent while calls wait for it.
const patience = 15

// A Client is a messages.Asker that asks a Server. It does not reconnect.
type Client struct {
	wire   *wire
	server Peer
	heard  atomic.Bool

	mu        sync.Mutex
	last      uint64
	waiting   map[uint64]chan message
	silence   chan struct{} // closed, and replaced, when the server has been silent for too long
	abandoned int           // calls whose callers left, and whose answers are still to come
	settled   chan struct{} // made by Close, and closed when none is abandoned
}

// Connect greets the server on conn, and closes conn if that fails. Two versions that
// cannot talk give a *messages.Error; a server that is stopping gives ErrGone.
func Connect(ctx context.Context, conn net.Conn, version string) (*Client, error) {
	w := newWire(conn)
	stop := context.AfterFunc(ctx, w.close)
	var server Peer
	err := w.send(ctx, 0, kindHello, self(version))
	if err == nil {
		server, err = w.readHello()
	}
	if !stop() || err != nil {
		w.close()
		return nil, errors.Join(ErrGone, ctx.Err())
	}
	if server.Protocol != protocol() {
		w.close()
		return nil, messages.Conflict.Errorf("The store is in use by taskhelix %s (process %d), which this taskhelix, %s, cannot talk to. Restart your MCP clients and servers so that all run one version.",
			server.Version, server.PID, version)
	}
	c := &Client{wire: w, server: server, waiting: map[uint64]chan message{}, silence: make(chan struct{})}
	go c.receive()
	go c.watch()
	return c, nil
}

// Server is what the server said of itself.
func (c *Client) Server() Peer { return c.server }

// Gone is closed when the connection has ended.
func (c *Client) Gone() <-chan struct{} { return c.wire.done }

// Ask is messages.Asker's, but may also return ErrGone.
func (c *Client) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	answer := make(chan message, 1)
	c.mu.Lock()
	c.last++
	call, silence := c.last, c.silence
	c.waiting[call] = answer
	c.mu.Unlock()

	err := c.wire.queue(ctx, silence, &parcel{message: message{call: call, kind: kindAsk}}, nameOf(request), &caller, request)
	if err != nil {
		c.take(call)
		if errors.Is(err, errStalled) {
			err = c.silent()
		}
		return nil, err
	}
	select {
	case m := <-answer:
		return decodeAnswer(request, m)
	case <-c.wire.done:
		select {
		case m := <-answer:
			return decodeAnswer(request, m)
		default:
			return nil, ErrGone
		}
	case <-ctx.Done():
		err = ctx.Err()
	case <-silence:
		err = c.silent()
	}
	c.count(1)
	go func() {
		defer c.count(-1)
		c.abandon(call, caller, request, answer)
	}()
	return nil, err
}

func (c *Client) silent() error {
	return messages.Internal.Errorf("Process %d owns the store and has not answered for %d seconds; it may be suspended. Resume or end it, then check whether this call took effect.", c.server.PID, patience)
}

// abandon cancels a call, whose answer may already be on its way with a claim in it.
func (c *Client) abandon(call uint64, caller messages.Caller, request messages.Request, answer <-chan message) {
	_ = c.wire.send(context.Background(), call, kindCancel)
	select {
	case m := <-answer:
		if reply, err := decodeAnswer(request, m); err == nil {
			giveBack(c, caller, reply)
		}
	case <-c.wire.done:
	}
}

func (c *Client) count(abandoned int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.abandoned += abandoned; c.abandoned == 0 && c.settled != nil {
		close(c.settled)
		c.settled = nil
	}
}

// Close waits a moment for abandoned calls to give back their claims, then ends the connection.
func (c *Client) Close() error {
	settled := make(chan struct{})
	c.mu.Lock()
	c.settled = settled
	c.mu.Unlock()
	c.count(0)
	select {
	case <-settled:
	case <-time.After(farewell):
	}
	c.wire.close()
	return nil
}

func (c *Client) take(call uint64) chan<- message {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[call]
	delete(c.waiting, call)
	return answer
}

func (c *Client) receive() {
	defer c.wire.close()
	for {
		m, err := c.wire.next()
		if err != nil {
			return
		}
		c.heard.Store(true)
		if answer := c.take(m.call); answer != nil {
			answer <- m
		}
	}
}

// watch tells a long call from a frozen server. It counts ticks, not time, since this process may be the frozen one.
func (c *Client) watch() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for silent := 0; ; {
		select {
		case <-ticker.C:
		case <-c.wire.done:
			return
		}
		c.mu.Lock()
		if silent++; c.heard.Swap(false) || len(c.waiting) == 0 {
			silent = 0
		} else if silent%patience == 0 {
			close(c.silence)
			c.silence = make(chan struct{})
		}
		c.mu.Unlock()
		if silent == 1 {
			go func() { _ = c.wire.send(context.Background(), 0, kindPing) }()
		}
	}
}

// decodeAnswer does without encoding/json, which would take most of the time of a list or a status.
func decodeAnswer(request messages.Request, m message) (any, error) {
	refusal := new(messages.Error)
	var into any = refusal
	if m.kind == kindReply {
		into = request.NewReply()
	}
	if err := json.Unmarshal(m.body, into); err != nil {
		return nil, messages.AsError(fmt.Errorf("the answer of the store's owner could not be read: %w", err))
	}
	if m.kind != kindReply {
		return nil, refusal
	}
	return into, nil
}
