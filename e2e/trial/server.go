package trial

import (
	"context"
	"errors"
	"sync"

	"taskhelix/internal/testbin"
)

var errDown = errors.New("the server is down")

// A Server is a process that a test kills and starts again while its clients go on calling.
// Each start takes a new port, since another program may have taken the old one.
// Start, Kill and PID are for the test's own goroutine.
type Server struct {
	start   func() (*testbin.Process, func(secret string) *testbin.Client)
	process *testbin.Process

	mu      sync.Mutex
	connect func(secret string) *testbin.Client // nil while it is down
	clients map[string]*testbin.Client
}

// HTTP starts an HTTP server.
func HTTP(store *testbin.Store) *Server {
	return newServer(func() (*testbin.Process, func(string) *testbin.Client) {
		server := store.HTTP()
		return server.Process, server.As
	})
}

// Stdio starts a stdio server. Its clients send no key, whatever secret they are given.
func Stdio(store *testbin.Store) *Server {
	return newServer(func() (*testbin.Process, func(string) *testbin.Client) {
		server := store.Stdio()
		return server.Process, func(string) *testbin.Client { return server.Client }
	})
}

func newServer(start func() (*testbin.Process, func(string) *testbin.Client)) *Server {
	s := &Server{start: start}
	s.Start()
	return s
}

// Start starts the server, unless it is running.
func (s *Server) Start() {
	if s.process == nil || s.process.Exited() {
		process, connect := s.start()
		s.process = process
		s.route(connect)
	}
}

// Kill ends the process with no warning, and waits for that.
func (s *Server) Kill() {
	s.process.Kill()
	s.route(nil)
}

// PID is the id of the latest process.
func (s *Server) PID() int { return s.process.PID() }

func (s *Server) route(connect func(string) *testbin.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connect, s.clients = connect, map[string]*testbin.Client{}
}

func (s *Server) client(secret string) *testbin.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connect != nil && s.clients[secret] == nil {
		s.clients[secret] = s.connect(secret)
	}
	return s.clients[secret]
}

// Clients returns a client of each server, which sends this secret to whichever process is running.
func Clients(secret string, servers ...*Server) []Client {
	clients := make([]Client, len(servers))
	for i, server := range servers {
		clients[i] = keyed{server, secret}
	}
	return clients
}

type keyed struct {
	server *Server
	secret string
}

func (k keyed) Call(ctx context.Context, tool string, args testbin.Args) (testbin.Result, error) {
	client := k.server.client(k.secret)
	if client == nil {
		return testbin.Result{}, errDown
	}
	return client.Call(ctx, tool, args)
}

// Owner waits until one of the servers owns the store's file, and returns it.
func Owner(store *testbin.Store, servers ...*Server) (owner *Server) {
	store.T.Helper()
	testbin.Eventually(store.T, "a server to own the store", func() bool {
		pid := store.Owner()
		for _, server := range servers {
			if server.PID() == pid {
				owner = server
			}
		}
		return owner != nil
	})
	return owner
}
