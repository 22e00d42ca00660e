package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"taskhelix/messages"
	"taskhelix/transport/tools"
)

// A legacy client is asked in the middle of the call. A modern one is answered with input_required,
// and repeats the call with its answer.

// formPatience is how long a person has to fill in a form.
const formPatience = 10 * time.Minute

// questions are the requests to legacy clients that await an answer.
type questions struct{ open sync.Map }

type questionKey struct{ session, id string }

// answer passes on a client's response, if this server asked its session.
func (q *questions) answer(x *exchange) bool {
	waiting, asked := q.open.LoadAndDelete(questionKey{x.SessionID(), x.message.id.Str})
	if asked {
		waiting.(chan string) <- x.message.text
	}
	return asked
}

func (x *exchange) askLegacy(ctx context.Context, patience time.Duration, method mcp.MCPMethod, params, result any) error {
	key, answered := questionKey{x.SessionID(), rand.Text()}, make(chan string, 1)
	x.server.questions.open.Store(key, answered)
	defer x.server.questions.open.Delete(key)
	request, err := json.Marshal(mcp.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(key.id), Request: mcp.Request{Method: string(method)}, Params: params})
	if err != nil {
		return err
	}
	if err := x.link.send(append(request, '\n')); err != nil {
		return err
	}
	select {
	case answer := <-answered:
		if refusal := gjson.Get(answer, "error"); refusal.IsObject() {
			return fmt.Errorf("the client answered %q", refusal.Get("message").Str)
		}
		return json.Unmarshal([]byte(gjson.Get(answer, "result").Raw), result)
	case <-time.After(patience):
		return errNoAnswer
	case <-x.visitor.Connection.Done():
		return errors.New("the connection is closing")
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errNoAnswer = errors.New("the client did not answer in time")

// Elicit implements tools.Client.
func (x *exchange) Elicit(ctx context.Context, text string, schema json.RawMessage) (json.RawMessage, error) {
	if !x.client.showsForms {
		return nil, tools.ErrCannotElicit
	}
	params := mcp.ElicitationParams{Message: text, RequestedSchema: schema}
	answer := new(mcp.ElicitationResult)
	if !x.modern {
		if err := x.askLegacy(ctx, formPatience, mcp.MethodElicitationCreate, params, answer); err != nil {
			return nil, messages.Invalid.Errorf("The form was not filled in: %v. Ask the user yourself, and call again without interactive.", err)
		}
	} else if answer = server.ElicitationResponse(x.round.InputResponses, "form"); answer == nil {
		// If roots are asked for after the form, the state carries the form's answers into that round.
		// They are the client's own words, and are checked like any argument, so they need no signature.
		if state := x.round.RequestState; json.Valid([]byte(state)) {
			return json.RawMessage(state), nil
		}
		x.inputRequired = server.NewInputRequestBuilder("").Elicit("form", params)
		return nil, tools.ErrInputRequired
	}
	if answer.Action != mcp.ElicitationResponseActionAccept {
		return nil, tools.ErrDeclined
	}
	content, err := json.Marshal(answer.Content)
	x.round.RequestState = string(content)
	return content, err
}
