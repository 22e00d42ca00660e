package httpserver

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"taskhelix/messages"
	"taskhelix/transport/mcp"
)

const (
	healthPath  = "/healthz"
	metricsPath = "/metrics"
)

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimSuffix(r.URL.Path, "/")
	if path == s.config.Path && s.config.MCP != nil {
		s.serveMCP(w, r)
		return
	}
	// A store that cannot say whether there are keys gets the stricter check.
	keyed, _ := s.keys.required(r.Context())
	if err := s.hosts.check(r, keyed && s.config.DashboardToken == ""); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	switch {
	case path == healthPath:
		s.serveHealth(w, r)
	case path == metricsPath && s.config.Metrics != nil:
		if who, ok := s.signIn(w, r); ok {
			s.config.Metrics.Serve(w, r, who.caller, who.limited)
		}
	default:
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		if r.Method == http.MethodGet { // streams end with the server, while a change may finish
			defer context.AfterFunc(s.running, cancel)()
		}
		s.dashboard.ServeHTTP(w, r.WithContext(ctx))
	}
}

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	who, ok := s.signIn(w, r)
	if !ok {
		return
	}
	if err := s.hosts.check(r, who.caller.Key != ""); err != nil {
		s.config.MCP.Refuse(w, r, who.caller, http.StatusForbidden, err)
		return
	}
	pass := pass{admission: &s.admission, key: who.caller.Key}
	defer pass.leave()
	body, err := pass.readBody(r)
	if err != nil {
		pass.leave()
		s.refuseUnread(w, r, who.caller, err)
		return
	}
	visitor := mcp.Visitor{Caller: who.caller, SharesDisk: !who.limited && fromThisMachine(r), Connection: s.running}
	s.config.MCP.Answer(w, r, visitor, body)
}

// refuseUnread answers at once, then lets the rest of the body go by for a while:
// many clients read no answer until they have sent it all, and would see only a broken pipe.
// Each step fails only if the client has gone.
func (s *Server) refuseUnread(w http.ResponseWriter, r *http.Request, caller messages.Caller, why error) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	s.config.MCP.Refuse(w, r, caller, statusOf(why), why)
	_ = control.Flush()
	if r.Header.Get("Expect") == "" {
		_ = control.SetReadDeadline(time.Now().Add(stopTimeout))
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func statusOf(refusal error) int {
	switch messages.AsError(refusal).Code {
	case messages.TooLarge:
		return http.StatusRequestEntityTooLarge
	case messages.Busy:
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}

// signIn answers the request itself if it cannot name the caller.
func (s *Server) signIn(w http.ResponseWriter, r *http.Request) (identity, bool) {
	who, err := s.keys.identify(r.Context(), bearer(r))
	switch {
	case err == nil:
		return who, true
	case messages.Forbidden.Is(err):
		w.Header().Set("WWW-Authenticate", `Bearer realm="taskhelix"`)
		mcp.WriteError(w, http.StatusUnauthorized, err)
	default:
		slog.Warn("A key could not be checked", "error", err)
		mcp.WriteError(w, http.StatusServiceUnavailable, messages.Busy.Errorf("The store could not be read, so keys cannot be checked. Try again shortly."))
	}
	return identity{}, false
}

// serveHealth needs no key, so the cause of a failure goes only to the log.
func (s *Server) serveHealth(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if _, err := s.config.Asker.Ask(ctx, messages.Caller{}, messages.Ping{}); err != nil {
		slog.Warn("The health check failed", "error", err)
		http.Error(w, "The store cannot be reached. The server's log says why.", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
