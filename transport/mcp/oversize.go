package mcp

import (
	"bufio"
	"errors"
	"regexp"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"taskhelix/transport/tools"
)

// edge is how much of each end of an over-long line is searched for its id.
const edge = 1024

// lastID finds an id that comes after the params, where the TypeScript SDK puts it.
var lastID = regexp.MustCompile(`"id"\s*:\s*(-?\d+|"[^"\\]*")(?:\s*,\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*")*\s*}\s*$`)

// refuseLine answers a line that is over the limit, and skips what is left of it.
// It answers at once, unless the request's id is yet to come. err is that of the last read.
func (c *stdio) refuseLine(start []byte, in *bufio.Reader, err error) error {
	head := gjson.Parse(string(start[:edge]))
	m := message{id: head.Get("id"), method: mcp.MCPMethod(head.Get("method").Str)}
	idComesLast := !m.id.Exists() && m.method != ""
	if !idComesLast {
		c.refuse(m, tools.ErrRequestTooLarge)
	}
	tail := append([]byte(nil), start[len(start)-edge:]...)
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = in.ReadSlice('\n')
		tail = append(tail, part...)
		tail = tail[:copy(tail, tail[len(tail)-edge:])]
	}
	if idComesLast {
		if found := lastID.FindSubmatch(tail); found != nil {
			m.id = gjson.ParseBytes(found[1])
		}
		c.refuse(m, tools.ErrRequestTooLarge)
	}
	return err
}

// refuse answers a tool call as a tool would, so that the model reads why.
func (c *stdio) refuse(m message, why error) {
	text := why.Error()
	var response mcp.JSONRPCMessage = failure(m.id, codeRefused, text)
	if id := requestID(m.id); m.method == mcp.MethodToolsCall && !id.IsNil() {
		result := mcp.NewToolResultError(text)
		result.ResultType = mcp.ResultTypeComplete
		response = mcp.NewJSONRPCResultResponse(id, result)
	}
	_ = c.exchange(m).write(response, c.send) // a failure has hung up
}
