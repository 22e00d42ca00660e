package mcp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	library "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"taskhelix/messages"
	"taskhelix/transport/mcp"
)

// canned answers at once, so that the benchmarks time the transport alone.
type canned struct {
	budget  messages.Budget
	written messages.Written
}

func (c *canned) Ask(_ context.Context, _ messages.Caller, request messages.Request) (any, error) {
	if _, ok := request.(messages.Charge); ok {
		return &c.budget, nil
	}
	return &c.written, nil
}

type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

func BenchmarkToolCall(b *testing.B) {
	const arguments = `{"project_id":"proj_0123456789ab","title":"Fix step 7","description":"Retry the upload when the gateway times out, and cover it with a test."}`
	r := rigOn(b, &canned{
		budget:  messages.Budget{Total: 1e9, Remaining: 1e9},
		written: messages.Written{Changes: []messages.Change{{Created: true, Task: messages.Task{ID: "task_0123456789ab_7"}}}},
	}, "")
	modernBody, modernHeaders := modernCall(1, "task_add", arguments)
	for era, c := range map[string]struct {
		body    string
		headers []string
	}{
		"legacy": {toolCall(1, "task_add", arguments), []string{"Mcp-Session-Id", "one", "Mcp-Protocol-Version", legacy}},
		"modern": {modernBody, modernHeaders},
	} {
		request := httptest.NewRequest(http.MethodPost, "/mcp", nil)
		request.Header.Set("Content-Type", "application/json")
		for i := 0; i < len(c.headers); i += 2 {
			request.Header.Set(c.headers[i], c.headers[i+1])
		}
		b.Run("library no-op/"+era, func(b *testing.B) {
			core := server.NewMCPServer("noop", "1")
			core.AddTool(library.NewTool("task_add"), func(context.Context, library.CallToolRequest) (*library.CallToolResult, error) {
				return library.NewToolResultText("Added: task_0123456789ab_7"), nil
			})
			handler, w := server.NewStreamableHTTPServer(core), discard{http.Header{}}
			greeting, request := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(initialize(`{}`))), request.Clone(b.Context())
			greeting.Header.Set("Content-Type", "application/json")
			handler.ServeHTTP(w, greeting)
			request.Header.Set("Mcp-Session-Id", w.header.Get("Mcp-Session-Id"))
			b.ReportAllocs()
			for b.Loop() {
				request.Body = io.NopCloser(strings.NewReader(c.body))
				handler.ServeHTTP(w, request)
			}
		})
		b.Run("http/"+era, func(b *testing.B) {
			visitor, body, w := mcp.Visitor{Caller: messages.Caller{Key: "root"}, Connection: b.Context()}, []byte(c.body), discard{http.Header{}}
			b.ReportAllocs()
			for b.Loop() {
				r.server.Answer(w, request, visitor, body)
			}
		})
		b.Run("stdio/"+era, func(b *testing.B) {
			stdio, line := r.serveStdio(), c.body+"\n"
			b.ReportAllocs()
			for b.Loop() {
				must(io.WriteString(stdio, line))
				must(stdio.lines.ReadSlice('\n'))
			}
		})
	}
}
