package mcp

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"taskhelix/messages"
	"taskhelix/transport/tools"
)

// A Visitor is the other end of a connection, as its transport vouches for it.
type Visitor struct {
	Caller messages.Caller
	// SharesDisk says that the client's roots are paths on this machine, and that it may learn what is there.
	SharesDisk bool
	// Connection ends when the server is stopping or the client has left, which ends waits.
	Connection context.Context
}

// A link is a transport's way back to the client during one exchange.
type link interface {
	// send delivers a request of the server's.
	send(line []byte) error
	// greet takes note of the client that has sent initialize.
	greet(client)
}

// An exchange is one message from a client, and what became of it.
// It is the tools.Client of a tool call, and the session as mcp-go sees it.
type exchange struct {
	server  *Server
	visitor Visitor
	session *session
	link    link
	message message
	folder  string // of a local caller
	// underWay, if set, is closed once a cancellation would find the call.
	underWay      chan struct{}
	notifications chan mcp.JSONRPCNotification

	// The rest is set when a tool runs.
	ran           bool
	modern        bool
	client        client
	round         mcp.MultiRoundTripParams
	inputRequired *server.InputRequestBuilder
	result        tools.Result
	canceled      bool
}

type exchangeKey struct{}

func (x *exchange) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// handle has mcp-go answer the message. The response is nil for a notification.
func (x *exchange) handle(ctx context.Context) (response mcp.JSONRPCMessage) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("A request panicked", "method", x.message.method, "panic", cause, "stack", string(debug.Stack()))
			response = failure(x.message.id, mcp.INTERNAL_ERROR, messages.Internal.Errorf("The server failed, and has logged why. Try again.").Error())
		}
	}()
	core := x.server.core
	return core.HandleMessage(core.WithContext(x.into(ctx), x), x.message.envelope())
}

// begin notes that a tool is about to run.
func (x *exchange) begin(ctx context.Context, round mcp.MultiRoundTripParams) {
	x.ran, x.round = true, round
	x.identify(ctx)
	x.markUnderWay()
}

func (x *exchange) markUnderWay() {
	if x.underWay != nil {
		close(x.underWay)
		x.underWay = nil
	}
}

func (x *exchange) identify(ctx context.Context) {
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.Modern {
		x.modern, x.client = true, describe(x.message.clientInfo.Get("name").Str, info.ClientCapabilities)
	} else if x.session != nil {
		x.client = *x.session.client.Load()
	}
}

// namedCaller is the caller with its default name.
func (x *exchange) namedCaller() messages.Caller {
	caller, client := x.visitor.Caller, cmp.Or(x.client.name, "client")
	if caller.Local && x.folder != "" {
		caller.Agent = client + "@" + x.folder
	} else {
		caller.Agent = cmp.Or(caller.Key, client)
	}
	return caller
}

// undelivered gives back any claim in a reply that did not reach the client.
func (x *exchange) undelivered() {
	if x.result.Abandon != nil {
		x.result.Abandon()
	}
}

func (x *exchange) Connection() context.Context { return x.visitor.Connection }

func (x *exchange) Initialize()       {}
func (x *exchange) Initialized() bool { return true }

func (x *exchange) SessionID() string {
	if x.session == nil {
		return ""
	}
	return x.session.id
}

// NotificationChannel has room for the only notification that is ever sent: that a subscription is acknowledged.
func (x *exchange) NotificationChannel() chan<- mcp.JSONRPCNotification {
	if x.notifications == nil {
		x.notifications = make(chan mcp.JSONRPCNotification, 1)
	}
	return x.notifications
}
