package mcp

import (
	"context"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"taskhelix/messages"
)

// Behind a load balancer, what a legacy client says about a call or its session may reach any server.
// So a server passes it on to the others of its store, as three lines: the key, the session's id and the message.
// An empty message ends the session.

// relay answers the request, and reports false, if the others could not be told.
func (p *post) relay(message string) bool {
	text := p.visitor.Caller.Key + "\n" + p.r.Header.Get(mcp.HeaderSessionID) + "\n" + message
	_, err := p.server.config.Asker.Ask(p.r.Context(), messages.Caller{}, messages.Tell{Text: strings.ToValidUTF8(text, "\uFFFD")})
	if messages.TooLarge.Is(err) {
		WriteError(p.w, http.StatusRequestEntityTooLarge, err)
	} else if err != nil {
		WriteError(p.w, http.StatusServiceUnavailable, err)
	}
	return err == nil
}

func (m *message) concernsOtherServers() bool {
	return !m.id.Exists() && (m.method == mcp.MethodNotificationCancelled || m.method == mcp.MethodNotificationRootsListChanged)
}

// Follow acts on what other servers pass on, until ctx ends. It returns at once unless the store is shared.
func (s *Server) Follow(ctx context.Context) {
	for {
		heard, err := messages.Ask(ctx, s.config.Asker, messages.Caller{}, messages.Hear{})
		if err != nil {
			return
		}
		key, rest, _ := strings.Cut(heard.Text, "\n")
		id, text, _ := strings.Cut(rest, "\n")
		x := &exchange{server: s, visitor: Visitor{Caller: messages.Caller{Key: key}}, session: s.sessions.find(key, id), message: peek([]byte(text))}
		switch {
		case x.session == nil:
		case text == "":
			x.session.deleted.Store(true)
		case x.message.isAnswer:
			s.questions.answer(x)
		case x.message.concernsOtherServers():
			x.handle(ctx)
		}
	}
}
