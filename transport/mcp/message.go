package mcp

import (
	"encoding/json"
	"strings"
	"sync"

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

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// write hands the encoded response, ending in a newline, to a function that must not keep it.
func (x *exchange) write(response mcp.JSONRPCMessage, to func([]byte) error) error {
	buffer := buffers.Get().(*[]byte)
	*buffer = append(x.encode((*buffer)[:0], response), '\n')
	err := to(*buffer)
	if cap(*buffer) <= messages.MaxReplyBytes {
		buffers.Put(buffer)
	}
	return err
}

// encode is json.Marshal, which goes through two maps and three copies of the text, done directly for a tool's reply.
func (x *exchange) encode(out []byte, response mcp.JSONRPCMessage) []byte {
	if _, ok := response.(mcp.JSONRPCResponse); !ok || !x.ran || x.result.NeedsInput {
		encoded, err := json.Marshal(response)
		if err != nil {
			encoded, _ = json.Marshal(failure(x.message.id, mcp.INTERNAL_ERROR, messages.AsError(err).Error()))
		}
		return append(out, encoded...)
	}
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), x.message.id.Raw...)
	out = gjson.AppendJSONString(append(out, `,"result":{"content":[{"type":"text","text":`...), x.result.Text)
	out = append(out, `}]`...)
	if x.result.JSON {
		out = append(append(out, `,"structuredContent":`...), x.result.Text...)
	}
	if x.result.IsError {
		out = append(out, `,"isError":true`...)
	}
	if x.modern {
		out = append(append(out, `,"resultType":"complete","_meta":`...), x.server.signatureJSON...)
	}
	return append(out, `}}`...)
}

// The codes of our own JSON-RPC errors, outside the range that JSON-RPC reserves.
const (
	codeBudgetExhausted = -31402
	codeRefused         = -31000
)

func failure(id gjson.Result, code int, text string) mcp.JSONRPCError {
	return mcp.NewJSONRPCError(requestID(id), code, text, nil)
}

// requestID is null for anything that cannot be an id.
func requestID(id gjson.Result) (parsed mcp.RequestId) {
	if json.Unmarshal([]byte(id.Raw), &parsed) != nil {
		return mcp.RequestId{}
	}
	return parsed
}
