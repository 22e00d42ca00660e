package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sync/semaphore"

	"taskhelix/messages"
)

const (
	// stdioRoom bounds the bytes of calls in progress, each counted with stdioCallCost more. Past it,
	// reading pauses, so a script that sends all its calls at once is slowed before the engine would answer busy.
	stdioRoom     = 64 << 20
	stdioCallCost = 32 << 10
	// lastReplies is how long a server that was told to stop waits for its calls.
	lastReplies = 5 * time.Second
)

// stdio is one connection of newline-delimited JSON.
type stdio struct {
	server  *Server
	visitor Visitor
	session *session
	folder  string
	// calls outlives the connection, so that what has been received is answered.
	calls  context.Context
	hangUp context.CancelCauseFunc

	room *semaphore.Weighted
	idle chan *exchange // workers wait here

	writing sync.Mutex
	out     io.Writer
}

// ServeStdio serves one client until in ends or ctx does. It answers the calls that it has received, and cuts waits short.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, local messages.Caller) error {
	connection, hangUp := context.WithCancelCause(ctx)
	calls, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	c := &stdio{
		server: s, visitor: Visitor{Caller: local, SharesDisk: true, Connection: connection},
		session: newSession("stdio"+strconv.FormatInt(s.stdios.Add(1), 10), client{}),
		calls:   calls, hangUp: hangUp, room: semaphore.NewWeighted(stdioRoom), idle: make(chan *exchange), out: out,
	}
	if dir, err := os.Getwd(); err == nil {
		c.folder = tidyName(filepath.Base(dir))
	}
	// A read cannot be interrupted, so it has a goroutine of its own that is left behind if ctx ends first.
	go func() { hangUp(c.read(bufio.NewReaderSize(in, 64<<10))) }()
	<-connection.Done()

	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastReplies, abort) })()
	if c.room.Acquire(calls, stdioRoom) != nil {
		return errors.New("Some calls were still unanswered when the server stopped")
	}
	if cause := context.Cause(connection); ctx.Err() == nil && !errors.Is(cause, io.EOF) && !errors.Is(cause, errClientGone) {
		return fmt.Errorf("Reading from the client: %w", cause)
	}
	return nil
}

func (c *stdio) read(in *bufio.Reader) error {
	for {
		line, err := c.readLine(in)
		if len(bytes.TrimSpace(line)) > 0 {
			if err := c.room.Acquire(c.visitor.Connection, cost(len(line))); err != nil {
				return err
			}
			c.dispatch(c.exchange(peek(line)))
		}
		if err != nil {
			return err
		}
	}
}

func cost(size int) int64 { return int64(size + stdioCallCost) }

func (c *stdio) exchange(m message) *exchange {
	return &exchange{server: c.server, visitor: c.visitor, session: c.session, link: c, folder: c.folder, message: m}
}

// readLine returns a line that is valid until the next read, or none for one that it has refused as too long.
func (c *stdio) readLine(in *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		unfinished := errors.Is(err, bufio.ErrBufferFull)
		if line == nil && !unfinished {
			return part, err
		}
		line = append(line, part...)
		if len(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))) > messages.MaxRequestBytes {
			return nil, c.refuseLine(line, in, err)
		}
		if !unfinished {
			return line, err
		}
	}
}

// dispatch answers in order whatever needs no engine, and gives the rest a goroutine each.
func (c *stdio) dispatch(x *exchange) {
	switch x.message.method {
	case mcp.MethodToolsCall:
		// The next line may cancel this call, so it is read only once the call can be found.
		underWay := make(chan struct{})
		x.underWay = underWay
		c.start(x)
		<-underWay
	case mcp.MethodResourcesRead, mcp.MethodResourcesList:
		c.start(x)
	default:
		c.serve(x)
	}
}

// start reuses an idle worker, whose stack has already grown, if there is one.
func (c *stdio) start(x *exchange) {
	select {
	case c.idle <- x:
	default:
		go c.work(x)
	}
}

func (c *stdio) work(x *exchange) {
	const linger = 10 * time.Second
	retire := time.NewTimer(linger)
	defer retire.Stop()
	for {
		c.serve(x)
		retire.Reset(linger)
		select {
		case x = <-c.idle:
		case <-retire.C:
			return
		case <-c.visitor.Connection.Done():
			return
		}
	}
}

func (c *stdio) serve(x *exchange) {
	defer c.room.Release(cost(len(x.message.text)))
	defer x.markUnderWay()
	switch {
	case x.message.tooIntricate():
		c.refuse(x.message, errTooIntricate)
		return
	case x.message.isAnswer:
		c.server.questions.answer(x)
		return
	}
	response := x.handle(c.calls)
	if len(x.notifications) > 0 {
		_ = x.write(<-x.notifications, c.send) // a failure has hung up
	}
	if x.canceled || response != nil && x.write(response, c.send) != nil {
		x.undelivered()
	}
}

var errClientGone = errors.New("the client has stopped reading")

func (c *stdio) send(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(line)
	if err != nil {
		c.hangUp(errClientGone)
	}
	return err
}

func (c *stdio) greet(who client) { c.session.client.Store(&who) }
