package testbin

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
)

// An HTTP is an HTTP server on loopback, and a client of it that sends no key.
type HTTP struct {
	*Process
	*Client
	Addr  string // host:port
	URL   string // of the MCP endpoint
	store Store
}

// HTTP starts an HTTP server on a free port, and waits until it listens.
func (s *Store) HTTP() *HTTP {
	s.T.Helper()
	return s.HTTPAt("127.0.0.1:0")
}

// HTTPAt is HTTP at a given host:port.
func (s *Store) HTTPAt(addr string) *HTTP {
	s.T.Helper()
	h := &HTTP{Addr: addr, store: *s}
	h.start()
	h.URL = "http://" + h.Addr + "/mcp"
	h.Client = h.As("")
	return h
}

func (h *HTTP) start() {
	h.store.T.Helper()
	h.Process = Start(h.store.T, h.store.With("TASKHELIX_HTTP_ADDR="+h.Addr).Command())
	h.Addr = h.Await(h.Stderr, `mcp=http://([^/]+)/`)
}

// Restart kills the server if it is running, and starts another at the same address.
// Its clients carry on, but nothing may use its Process meanwhile.
func (h *HTTP) Restart() {
	h.store.T.Helper()
	h.Kill()
	h.start()
}

// Stop sends SIGTERM, and returns the exit code.
func (h *HTTP) Stop() int {
	h.Signal(syscall.SIGTERM)
	return h.Wait()
}

// As returns a client that sends a key's secret.
func (h *HTTP) As(secret string) *Client { return NewClient(h.store.T, h.URL, secret) }

// NewClient returns a client of any MCP endpoint, such as a proxy's. The secret may be empty.
func NewClient(t testing.TB, url, secret string) *Client {
	const revision = "2026-07-28" // it has no sessions, so any server can take any call
	post := newPoster(t, url, secret)
	return &Client{t, func(ctx context.Context, method string, params any) ([]byte, error) {
		call := params.(Args)
		call["_meta"] = Args{
			"io.modelcontextprotocol/protocolVersion":    revision,
			"io.modelcontextprotocol/clientInfo":         Args{"name": "test", "version": "1"},
			"io.modelcontextprotocol/clientCapabilities": Args{},
		}
		body, _, err := post(ctx, method, call, http.Header{"Mcp-Protocol-Version": {revision}, "Mcp-Method": {method}, "Mcp-Name": {call["name"].(string)}})
		return body, err
	}}
}

// NewLegacyClient is NewClient for a client that opens a session.
func NewLegacyClient(t testing.TB, url, secret string) *Client {
	t.Helper()
	post := newPoster(t, url, secret)
	_, session, err := post(t.Context(), "initialize", handshake, http.Header{})
	if err != nil {
		t.Fatalf("initialize: %v", err)
	}
	return &Client{t, func(ctx context.Context, method string, params any) ([]byte, error) {
		body, _, err := post(ctx, method, params, http.Header{"Mcp-Protocol-Version": {legacyRevision}, "Mcp-Session-Id": {session}})
		return body, err
	}}
}

const legacyRevision = "2025-11-25"

var handshake = Args{"protocolVersion": legacyRevision, "capabilities": Args{}, "clientInfo": Args{"name": "test", "version": "1"}}

func newPoster(t testing.TB, url, secret string) func(context.Context, string, any, http.Header) (body []byte, session string, err error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	t.Cleanup(client.CloseIdleConnections)
	var last atomic.Int64
	return func(ctx context.Context, method string, params any, header http.Header) ([]byte, string, error) {
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(request(last.Add(1), method, params)))
		if err != nil {
			return nil, "", err
		}
		post.Header = header
		header.Set("Content-Type", "application/json")
		header.Set("Accept", "application/json, text/event-stream")
		if secret != "" {
			header.Set("Authorization", "Bearer "+secret)
		}
		response, err := client.Do(post)
		if err != nil {
			return nil, "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && response.StatusCode != http.StatusOK {
			err = &StatusError{response.StatusCode, string(body)}
		}
		return body, response.Header.Get("Mcp-Session-Id"), err
	}
}

// A StatusError is an HTTP response other than 200.
type StatusError struct {
	Code int
	Body string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Code, e.Body) }
