package testbin

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
)

// A Stdio is a stdio server and its client. Anything but JSON-RPC on its stdout fails the test.
type Stdio struct {
	*Process
	*Client
	stdin   io.WriteCloser
	last    atomic.Int64
	waiting sync.Map // of chan []byte, by id
	ended   chan struct{}
}

// Stdio starts a stdio server and initializes it.
func (s *Store) Stdio() *Stdio {
	s.T.Helper()
	server := StartStdio(s.T, s.Command())
	server.Initialize()
	return server
}

// StartStdio starts a command that serves stdio, without waiting for it.
func StartStdio(t testing.TB, command *exec.Cmd) *Stdio {
	t.Helper()
	stdin, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, childsEnd, err := os.Pipe() // unlike StdoutPipe, it can be read to its end after the exit
	if err != nil {
		t.Fatal(err)
	}
	defer childsEnd.Close()
	command.Stdout = childsEnd
	s := &Stdio{Process: Start(t, command), stdin: stdin, ended: make(chan struct{})}
	s.Client = &Client{t, s.exchange}
	go s.read(stdout)
	t.Cleanup(func() {
		s.Kill()
		<-s.ended
	})
	return s
}

// Initialize makes the MCP handshake, as a client named "test".
func (s *Stdio) Initialize() {
	t := s.Client.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	_, err := s.exchange(ctx, "initialize", handshake)
	if err == nil {
		_, err = s.stdin.Write(request(0, "notifications/initialized", Args{}))
	}
	if err != nil {
		t.Fatalf("initialize: %v", err)
	}
}

// Close closes the server's stdin, and returns its exit code.
func (s *Stdio) Close() int {
	s.stdin.Close()
	return s.Wait()
}

func (s *Stdio) read(stdout io.ReadCloser) {
	defer close(s.ended)
	defer stdout.Close()
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return // a kill may cut the last line short
		}
		var message struct {
			JSONRPC, Method string
			ID              any
		}
		if json.Unmarshal(line, &message) != nil || message.JSONRPC != "2.0" {
			s.Client.t.Errorf("not JSON-RPC on stdout: %s", line)
		} else if response, ok := s.waiting.Load(message.ID); ok && message.Method == "" {
			response.(chan []byte) <- line
		}
	}
}

func (s *Stdio) exchange(ctx context.Context, method string, params any) ([]byte, error) {
	id, response := s.last.Add(1), make(chan []byte, 1)
	s.waiting.Store(float64(id), response)
	defer s.waiting.Delete(float64(id))
	if _, err := s.stdin.Write(request(id, method, params)); err != nil {
		return nil, err
	}
	select {
	case line := <-response:
		return line, nil
	case <-s.ended:
		if len(response) > 0 {
			return <-response, nil
		}
		return nil, errors.New("the server has exited")
	case <-ctx.Done():
		_, _ = s.stdin.Write(request(0, "notifications/cancelled", Args{"requestId": id}))
		return nil, ctx.Err()
	}
}
