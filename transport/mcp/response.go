package mcp

import (
	"encoding/json"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"taskhelix/messages"
)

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
