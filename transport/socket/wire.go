package socket

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"

	"taskhelix/messages"
)

// ErrGone means that the server went away before it answered. The call may have taken effect.
var ErrGone = errors.New("the process that owns the store has gone")

// maxUnsent bounds the encoded messages that wait for a slow peer. The others wait to be encoded.
const maxUnsent = 64

// A wire is one end of a connection. Any goroutine may send; one receives.
type wire struct {
	*assembler
	conn    net.Conn
	slots   chan struct{} // one for each unsent message
	outbox  chan *parcel
	done    chan struct{}
	stopped chan struct{} // closed after done, when the writer has returned
	close   func()
}

type parcel struct {
	message
	sent chan struct{} // if set, closed once the system has the whole message
}

func newWire(conn net.Conn) *wire {
	w := &wire{
		assembler: newAssembler(bufio.NewReaderSize(conn, 32<<10), maxMessageBytes),
		conn:      conn,
		slots:     make(chan struct{}, maxUnsent),
		outbox:    make(chan *parcel, maxUnsent),
		done:      make(chan struct{}),
		stopped:   make(chan struct{}),
	}
	w.close = sync.OnceFunc(func() {
		conn.Close()
		close(w.done)
	})
	go w.write()
	return w
}

// send queues a message whose body is these values, as lines of JSON.
func (w *wire) send(ctx context.Context, call uint64, k kind, values ...any) error {
	return w.queue(ctx, nil, &parcel{message: message{call: call, kind: k}}, values...)
}

// deliver is send, but returns only when the message has left.
func (w *wire) deliver(call uint64, k kind, values ...any) error {
	p := &parcel{message{call: call, kind: k}, make(chan struct{})}
	if err := w.queue(context.Background(), nil, p, values...); err != nil {
		return err
	}
	select {
	case <-p.sent:
		return nil
	case <-w.stopped:
		select {
		case <-p.sent:
			return nil
		default:
			return ErrGone
		}
	}
}

var errStalled = errors.New("the peer takes no more messages")

// queue waits for room until ctx ends or stalled is closed.
func (w *wire) queue(ctx context.Context, stalled <-chan struct{}, p *parcel, values ...any) (err error) {
	select {
	case w.slots <- struct{}{}:
	case <-w.done:
		return ErrGone
	case <-stalled:
		return errStalled
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.body, err = encode(values); err != nil {
		<-w.slots
		return err
	}
	w.outbox <- p
	return nil
}

// write sends a frame of each message in turn, and flushes when it has no more.
func (w *wire) write() {
	defer close(w.stopped)
	defer w.close()
	out := bufio.NewWriterSize(w.conn, 32<<10)
	var unflushed []chan struct{}
	for {
		var p *parcel
		select {
		case p = <-w.outbox:
		case <-w.done:
			return
		}
		more, err := writeFrame(out, &p.message)
		if err != nil {
			return
		}
		if more {
			w.outbox <- p // it still has its slot, so there is room
		} else {
			<-w.slots
			if p.sent != nil {
				unflushed = append(unflushed, p.sent)
			}
		}
		if len(w.outbox) > 0 && len(unflushed) < maxUnsent {
			continue
		}
		if out.Flush() != nil {
			return
		}
		for _, sent := range unflushed {
			close(sent)
		}
		unflushed = unflushed[:0]
	}
}

func encode(values []any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // it would rewrite a task's raw metadata
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, messages.Invalid.Errorf("The message cannot be written as JSON (%v). Correct it and try again.", err)
		}
	}
	if body.Len() > maxMessageBytes {
		return nil, messages.TooLarge.Errorf("The message is over 2 GiB, too much to pass between processes. Stop the other taskhelix processes and try again.")
	}
	return body.Bytes(), nil
}
