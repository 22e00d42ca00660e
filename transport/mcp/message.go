package mcp

import (
	"encoding/json"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"taskhelix/messages"
)

// A message is what a transport must know of a JSON-RPC message to route it. Judging it is left to mcp-go.
type message struct {
	text      string
	id        gjson.Result
	method    mcp.MCPMethod
	tool      string
	version   string // from _meta
	arguments gjson.Result
	// clientInfo is that of a modern request's _meta.
	clientInfo gjson.Result
	isAnswer   bool // to a question of ours
}

// peek returns an empty message for anything but valid JSON.
func peek(data []byte) message {
	m := message{text: string(data)}
	if !json.Valid(data) {
		return m
	}
	gjson.Parse(m.text).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			m.id = value
		case "method":
			m.method = mcp.MCPMethod(value.Str)
		case "result", "error":
			m.isAnswer = true
		case "params":
			m.peekParams(value)
		}
		return true
	})
	m.isAnswer = m.isAnswer && m.method == ""
	return m
}

func (m *message) peekParams(params gjson.Result) {
	params.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "name":
			m.tool = value.Str
		case "arguments":
			m.arguments = value
		case "_meta":
			m.peekMeta(value)
		}
		return true
	})
}

func (m *message) peekMeta(meta gjson.Result) {
	meta.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case mcp.MetaKeyProtocolVersion:
			m.version = value.Str
		case mcp.MetaKeyClientInfo:
			m.clientInfo = value
		}
		return true
	})
}

// envelope is the message with null for the two parts of a tool call that mcp-go does not judge: the arguments and the client's name.
// We read those in one pass, where it would scan them six times and build trees many times their size.
func (m *message) envelope() json.RawMessage {
	if m.method != mcp.MethodToolsCall {
		return json.RawMessage(m.text)
	}
	first, second := &m.arguments, &m.clientInfo
	if second.Index < first.Index {
		first, second = second, first
	}
	envelope, copied := make([]byte, 0, len(m.text)-len(first.Raw)-len(second.Raw)+2*len("null")), 0
	for _, part := range [...]*gjson.Result{first, second} {
		if part.Exists() {
			envelope = append(append(envelope, m.text[copied:part.Index]...), "null"...)
			copied = part.Index + len(part.Raw)
		}
	}
	return append(envelope, m.text[copied:]...)
}

// mostValues bounds the trees that mcp-go builds of a message, which take some fifty bytes for each value.
const mostValues = 100_000

var errTooIntricate = messages.TooLarge.Errorf("The request has over %d values outside a tool's arguments. Send a smaller _meta.", mostValues)

// tooIntricate counts separators, even those in strings: no real client comes near the limit.
func (m *message) tooIntricate() bool {
	values := func(text string) int {
		return strings.Count(text, ",") + strings.Count(text, "[") + strings.Count(text, "{")
	}
	if len(m.text) <= mostValues {
		return false
	}
	if m.method == mcp.MethodToolsCall {
		return values(m.text)-values(m.arguments.Raw) > mostValues
	}
	return values(m.text) > mostValues
}
