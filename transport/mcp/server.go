// Package mcp serves the tools, resources and prompts over stdio and Streamable HTTP.
//
// mcp-go reads, checks and routes every request. This package adds what it lacks for many agents at once:
// a stdio loop with no fixed pool of workers, sessions that cost no memory and outlive a restart, and budgets.
package mcp

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"taskhelix/messages"
	"taskhelix/transport/tools"
)

const serverName = "taskhelix"

// Config is what a Server needs.
type Config struct {
	Tools   *tools.Set
	Asker   messages.Asker
	Version string
}

// A Server answers MCP clients of revision 2026-07-28 ("modern") and of the older ones ("legacy").
type Server struct {
	config    Config
	core      *server.MCPServer
	library   *server.StreamableHTTPServer
	sessions  *sessions
	questions questions
	stdios    atomic.Int64

	// signature is the _meta of every modern tool result.
	signature     *mcp.Meta
	signatureJSON []byte
}

// New does no I/O.
func New(config Config) *Server {
	s := &Server{config: config, sessions: newSessions()}
	hooks := &server.Hooks{}
	hooks.AddAfterInitialize(func(ctx context.Context, _ any, request *mcp.InitializeRequest, _ *mcp.InitializeResult) {
		exchangeOf(ctx).link.greet(describe(request.Params.ClientInfo.Name, &request.Params.Capabilities))
	})
	hooks.AddAfterListResources(s.listResources)
	s.core = server.NewMCPServer(serverName, config.Version,
		server.WithInstructions(tools.Instructions), server.WithHooks(hooks), server.WithResourceRecovery(),
		server.WithToolCapabilities(false), server.WithResourceCapabilities(false, false), server.WithPromptCapabilities(false))
	s.core.AddNotificationHandler(string(mcp.MethodNotificationRootsListChanged), func(ctx context.Context, _ mcp.JSONRPCNotification) {
		exchangeOf(ctx).session.forgetRoots()
	})
	for _, tool := range config.Tools.Tools() {
		s.core.AddTool(declare(tool), s.handler(tool))
	}
	s.addResources()
	s.addPrompts()

	// The Host header and the body's size are checked before a request gets here. The server sends nothing unasked, so there is no GET stream.
	s.library = server.NewStreamableHTTPServer(s.core,
		server.WithStateLess(true), server.WithDisableStreaming(true), server.WithDisableLocalhostProtection(true),
		server.WithMaxRequestBodyBytes(messages.MaxRequestBytes), server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))

	s.signature = &mcp.Meta{}
	s.signature.SetMetaField(mcp.MetaKeyServerInfo, &mcp.Implementation{Name: serverName, Version: config.Version})
	s.signatureJSON, _ = json.Marshal(s.signature) // two strings
	return s
}

func declare(tool *tools.Tool) mcp.Tool {
	declared := mcp.NewToolWithRawSchema(tool.Name, tool.Description, tool.InputSchema())
	declared.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(tool.Effect == tools.Reads), OpenWorldHint: new(false)}
	if tool.Effect != tools.Reads {
		declared.Annotations.DestructiveHint = new(tool.Effect == tools.Overwrites)
	}
	return declared
}

func (s *Server) handler(tool *tools.Tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		x := exchangeOf(ctx)
		x.begin(ctx, request.Params.MultiRoundTripParams)
		x.result = s.config.Tools.Run(ctx, x, x.namedCaller(), tool, x.message.arguments.Raw)
		x.canceled = ctx.Err() != nil
		return x.toolResult(), nil
	}
}

func (x *exchange) toolResult() *mcp.CallToolResult {
	if x.result.NeedsInput {
		return x.inputRequired.ToolResult()
	}
	result := &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(x.result.Text)}, IsError: x.result.IsError}
	if x.result.JSON {
		result.RawStructuredContent = json.RawMessage(x.result.Text)
	}
	if x.modern {
		result.Meta = x.server.signature
	}
	return result
}
