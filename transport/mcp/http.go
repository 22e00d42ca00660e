package mcp

import (
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"taskhelix/messages"
)

// BudgetHeader is on every response to a POST by a known caller.
const BudgetHeader = "X-Budget-Remaining"

// Header values that are shared, to save an allocation a call. net/http only reads them.
var (
	jsonType  = []string{"application/json"}
	unlimited = []string{"unlimited"}
	oneSecond = []string{"1"}
)

// post is the link of one HTTP request.
type post struct {
	exchange
	w         http.ResponseWriter
	r         *http.Request
	streaming bool
}

// Answer serves one request to the MCP endpoint, whose caller is known and whose body has been read.
//
// A well-formed tool call goes straight to mcp-go's HandleMessage, at half the cost of its HTTP handler.
// All else goes through that handler, and so does any call that HandleMessage refuses.
func (s *Server) Answer(w http.ResponseWriter, r *http.Request, visitor Visitor, body []byte) {
	p := &post{exchange: exchange{server: s, visitor: visitor, message: peek(body)}, w: w, r: r}
	p.link = p
	if p.message.tooIntricate() {
		s.Refuse(w, r, visitor.Caller, http.StatusRequestEntityTooLarge, errTooIntricate)
		return
	}
	version := r.Header.Get(mcp.HeaderProtocolVersion)
	legacy := isLegacy(version) && isLegacy(p.message.version)
	if id := r.Header.Get(mcp.HeaderSessionID); legacy && id != "" && p.message.method != mcp.MethodInitialize {
		if p.session = s.sessions.find(visitor.Caller.Key, id); p.session == nil {
			s.Refuse(w, r, visitor.Caller, http.StatusNotFound, messages.NotFound.Errorf("The session has ended, or is another key's. Send initialize to start a new one."))
			return
		}
	}
	if p.message.method == mcp.MethodToolsCall && isJSON(r) && (legacy || p.hasModernHeaders(version)) {
		if response := p.handle(r.Context()); p.ran {
			p.deliver(response)
			return
		}
	}
	s.tellBudget(w, r, visitor.Caller, nil)
	switch {
	case r.Method == http.MethodDelete && p.session != nil:
		if p.relay("") {
			p.session.deleted.Store(true)
		}
	case p.message.isAnswer && p.session != nil && isJSON(r):
		if s.questions.answer(&p.exchange) || p.relay(p.message.text) {
			w.WriteHeader(http.StatusAccepted)
		}
	case p.message.concernsOtherServers() && p.session != nil && isJSON(r):
		if p.handle(r.Context()); p.relay(p.message.text) {
			w.WriteHeader(http.StatusAccepted)
		}
	case p.message.method == mcp.MethodNotificationCancelled && p.session == nil:
		// Calls with no session share one table of ids, so this could end another caller's. They cancel by hanging up.
		w.WriteHeader(http.StatusAccepted)
	default:
		p.passToLibrary()
	}
}

func isLegacy(version string) bool {
	return version == "" || mcp.IsValidProtocolVersion(version) && !mcp.IsModernProtocol(version)
}

func isJSON(r *http.Request) bool {
	declared := r.Header.Get("Content-Type")
	if declared != jsonType[0] {
		declared, _, _ = mime.ParseMediaType(declared)
	}
	return declared == jsonType[0]
}

func (p *post) hasModernHeaders(version string) bool {
	return mcp.IsModernProtocol(version) && version == p.message.version && p.r.Header.Get(mcp.HeaderLastEventID) == "" &&
		mcp.ValidateStandardHeadersFunc(p.r.Header.Get, version, p.message.method, func() (string, bool) { return p.message.tool, true }) == nil
}

func (p *post) passToLibrary() {
	r := p.r.Clone(p.into(p.r.Context()))
	r.Header.Set(mcp.HeaderSessionID, p.SessionID())
	r.Body = io.NopCloser(strings.NewReader(p.message.text))
	p.server.library.ServeHTTP(p.w, r)
}

func (p *post) deliver(response mcp.JSONRPCMessage) {
	status := http.StatusOK
	switch p.result.Code {
	case messages.BudgetExhausted:
		status, response = http.StatusPaymentRequired, failure(p.message.id, codeBudgetExhausted, p.result.Text)
		p.result.Budget = &messages.Budget{}
	case messages.Busy:
		p.w.Header()["Retry-After"] = oneSecond
	}
	err := p.write(response, func(line []byte) error {
		if p.streaming {
			return p.send(line)
		}
		p.server.tellBudget(p.w, p.r, p.visitor.Caller, p.result.Budget)
		return respond(p.w, status, line)
	})
	if p.result.Abandon != nil && (err != nil || p.r.Context().Err() != nil) {
		p.undelivered()
	}
}

func respond(w http.ResponseWriter, status int, body []byte) error {
	const counted = 2048 // net/http works out the length of a body up to this size, unless it is flushed, as a refusal may be
	w.Header()["Content-Type"] = jsonType
	if len(body) > counted || status != http.StatusOK {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(status)
	_, err := w.Write(body)
	return err
}

// send turns the response into a stream of events, if it is not one yet.
func (p *post) send(line []byte) error {
	control := http.NewResponseController(p.w)
	if !p.streaming {
		p.streaming = true
		p.server.tellBudget(p.w, p.r, p.visitor.Caller, nil)
		p.w.Header().Set("Content-Type", "text/event-stream")
		p.w.Header().Set("Cache-Control", "no-cache")
		p.w.Header().Set("X-Accel-Buffering", "no")
		_ = control.SetWriteDeadline(time.Now().Add(formPatience + time.Minute)) // a writer with no deadlines needs none lifted
	}
	if _, err := io.WriteString(p.w, "event: message\ndata: "+string(line)+"\n"); err != nil {
		return err
	}
	return control.Flush()
}

func (p *post) greet(who client) {
	p.w.Header().Set(mcp.HeaderSessionID, mintSessionID(p.visitor.Caller.Key, who))
}

// tellBudget sets BudgetHeader, asking for the budget unless it is known. If the store cannot say, there is no header.
func (s *Server) tellBudget(w http.ResponseWriter, r *http.Request, caller messages.Caller, budget *messages.Budget) {
	if r.Method != http.MethodPost {
		return
	}
	if budget == nil && caller.Key != "" {
		var err error
		if budget, err = messages.Ask(r.Context(), s.config.Asker, caller, messages.GetBudget{}); err != nil {
			return
		}
	}
	if budget == nil || budget.Total == messages.Unlimited {
		w.Header()[BudgetHeader] = unlimited
	} else {
		w.Header()[BudgetHeader] = []string{strconv.FormatInt(budget.Remaining, 10)}
	}
}

// Refuse answers a known caller's request, unread, with a JSON-RPC error.
func (s *Server) Refuse(w http.ResponseWriter, r *http.Request, caller messages.Caller, status int, err error) {
	s.tellBudget(w, r, caller, nil)
	WriteError(w, status, err)
}

// WriteError answers with a JSON-RPC error that belongs to no request.
func WriteError(w http.ResponseWriter, status int, err error) {
	if status == http.StatusServiceUnavailable {
		w.Header()["Retry-After"] = oneSecond
	}
	_ = new(exchange).write(failure(gjson.Result{}, codeRefused, messages.AsError(err).Error()), func(line []byte) error {
		return respond(w, status, line) // a client that has gone needs no refusal
	})
}
