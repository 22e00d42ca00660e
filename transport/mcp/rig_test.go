package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/persistence/storetest"
	"taskhelix/transport/httpserver"
	"taskhelix/transport/mcp"
	"taskhelix/transport/tools"
)

const (
	legacy     = "2025-11-25"
	modern     = "2026-07-28"
	rootSecret = "the-root-secret-of-these-tests"
)

var local = messages.Caller{Local: true, Workspaces: []string{"acme/cwd"}}

// A rig is a server on a real engine.
type rig struct {
	testing.TB
	engine messages.Asker
	tools  *tools.Set
	server *mcp.Server
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t testing.TB) *rig {
	engine := actors.New(storetest.NewMemory(), actors.Options{})
	t.Cleanup(func() { _ = engine.Close() })
	return rigOn(t, engine, "")
}

func rigOn(t testing.TB, engine messages.Asker, profile string) *rig {
	set := must(tools.New(tools.Config{Asker: engine, Profile: profile, RootKeyHash: messages.Hash(rootSecret)}))
	return &rig{t, engine, set, mcp.New(mcp.Config{Tools: set, Asker: engine, Version: "1.0"})}
}

// do calls a tool as a local script, and returns its reply.
func (r *rig) do(tool, arguments string) gjson.Result {
	r.Helper()
	caller := local
	caller.Agent = "script"
	result := r.tools.Call(r.Context(), caller, tool, []byte(`{"json":true,`+arguments[1:]))
	if result.IsError {
		r.Fatal(result.Text)
	}
	return gjson.Parse(result.Text)
}

// exhaustedProject makes a project whose only task is held, so that picks wait.
func (r *rig) exhaustedProject() {
	r.do("task_add", `{"project_id":"acme/cwd","title":"Held"}`)
	r.do("task_pick", `{"project_id":"acme/cwd"}`)
}

const waitingPick = `{"project_id":"acme/cwd","wait_seconds":50}`

func (r *rig) untilWaiting(calls int) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		waiting := must(messages.Ask(r.Context(), r.engine, local, messages.GetStats{})).Waiting
		if waiting == calls {
			return
		}
		if time.Now().After(deadline) {
			r.Fatalf("%d calls are waiting, want %d", waiting, calls)
		}
	}
}

func (r *rig) createKey(name string, projects ...string) (secret string) {
	secret = "the-secret-of-" + name
	must(messages.Ask(r.Context(), r.engine, local, messages.CreateKey{Key: messages.Key{Name: name, Projects: projects}, Hash: messages.Hash(secret)}))
	return secret
}

// serveHTTP returns the endpoint, and a function that stops the server.
func (r *rig) serveHTTP(rootKey string) (url string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	server := must(httpserver.Listen(ctx, httpserver.Config{Addr: "127.0.0.1:0", RootKey: rootKey, Asker: r.engine, MCP: r.server}))
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(ctx) }()
	stop = sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if err := <-stopped; err != nil {
			r.Error(err)
		}
	})
	r.Cleanup(stop)
	return "http://" + server.Addr() + "/mcp", stop
}

// A pipe is the client's end of stdio.
type pipe struct {
	io.WriteCloser
	out     io.ReadCloser
	lines   *bufio.Reader
	stopped chan error
}

func (r *rig) serveStdio() *pipe {
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	p := &pipe{toServer, fromServer, bufio.NewReader(fromServer), make(chan error, 1)}
	go func() {
		p.stopped <- r.server.ServeStdio(context.Background(), stdin, stdout, local)
		close(p.stopped)
		stdout.Close()
	}()
	r.Cleanup(func() {
		toServer.Close()
		fromServer.Close()
		if err := <-p.stopped; err != nil {
			r.Error(err)
		}
	})
	return p
}

func (p *pipe) send(line string) { must(io.WriteString(p, line+"\n")) }

// receive panics on a line that is not JSON-RPC.
func (p *pipe) receive() gjson.Result {
	line := must(p.lines.ReadString('\n'))
	if !json.Valid([]byte(line)) || gjson.Get(line, "jsonrpc").Str != "2.0" {
		panic("not JSON-RPC: " + line)
	}
	return gjson.Parse(line)
}

func toolCall(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

func modernCall(id int, tool, arguments string) (body string, headers []string) {
	const meta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"` + modern + `","io.modelcontextprotocol/clientInfo":{"name":"raw","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}}`
	return toolCall(id, tool, arguments+meta), []string{"Mcp-Protocol-Version", modern, "Mcp-Method", "tools/call", "Mcp-Name", tool}
}

func initialize(capabilities string) string {
	return `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + legacy + `","capabilities":` + capabilities + `,"clientInfo":{"name":"raw","version":"1"}}}`
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

func textOf(response gjson.Result) string { return response.Get("result.content.0.text").Str }

func wantIn(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in %.1000q", part, got)
		}
	}
}

// A peer is the official SDK's client, on one transport and in one era.
type peer struct {
	*rig
	overHTTP bool
	revision string
}

func inEachWay(t *testing.T, test func(*testing.T, peer)) {
	for _, transport := range []string{"stdio", "http"} {
		for _, revision := range []string{legacy, modern} {
			t.Run(transport+" "+revision, func(t *testing.T) { test(t, peer{newRig(t), transport == "http", revision}) })
		}
	}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func newClient(options *sdk.ClientOptions) *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "editor", Version: "1"}, options)
}

func (p peer) connect(client *sdk.Client) *sdk.ClientSession { return p.connectAs(client, rootSecret) }

func (p peer) connectAs(client *sdk.Client, secret string) *sdk.ClientSession {
	var transport sdk.Transport
	if p.overHTTP {
		url, _ := p.serveHTTP(rootSecret)
		transport = &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(secret)}}
	} else {
		stdio := p.serveStdio()
		transport = &sdk.IOTransport{Reader: stdio.out, Writer: stdio}
	}
	session := must(client.Connect(p.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: p.revision}))
	p.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != p.revision {
		p.Fatalf("the revision is %s", got)
	}
	return session
}

func (p peer) call(session *sdk.ClientSession, tool, arguments string) string {
	p.Helper()
	result, err := session.CallTool(p.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		p.Fatalf("%s: %v", tool, err)
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError != strings.HasPrefix(text, "Error [") {
		p.Errorf("isError is %t for %q", result.IsError, text)
	}
	return text
}
