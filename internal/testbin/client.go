package testbin

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"testing"
)

// Args are a tool's arguments.
type Args = map[string]any

// A Client calls a server's tools. It is safe for concurrent use.
type Client struct {
	t testing.TB
	// exchange sends a JSON-RPC request and returns the response.
	exchange func(ctx context.Context, method string, params any) ([]byte, error)
}

// A Result is a tool's reply, or its refusal.
type Result struct {
	Text    string
	IsError bool
	t       testing.TB
}

func request(id int64, method string, params any) []byte {
	message := Args{"jsonrpc": "2.0", "method": method, "params": params}
	if id != 0 {
		message["id"] = id
	}
	line, err := json.Marshal(message)
	if err != nil {
		panic(err)
	}
	return append(line, '\n')
}

// Call calls a tool. After an error, such as a server's death, the call may or may not have taken effect.
func (c *Client) Call(ctx context.Context, tool string, args Args) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*Patience)
	defer cancel()
	if args == nil {
		args = Args{}
	}
	data, err := c.exchange(ctx, "tools/call", Args{"name": tool, "arguments": args})
	if err != nil {
		return Result{}, err
	}
	var response struct {
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
	if err := json.Unmarshal(data, &response); err != nil || len(response.Result.Content) == 0 {
		return Result{}, fmt.Errorf("%s gave no result: %s", tool, data)
	}
	return Result{response.Result.Content[0].Text, response.Result.IsError, c.t}, nil
}

// Must calls a tool that has to succeed. Like t.Fatal, it is for the test's own goroutine.
func (c *Client) Must(tool string, args Args) Result {
	c.t.Helper()
	result, err := c.Call(c.t.Context(), tool, args)
	if err != nil || result.IsError {
		c.t.Fatalf("%s %v: %s %v", tool, args, result.Text, err)
	}
	return result
}

// Go calls a tool in the background. An error arrives as a Result with IsError.
func (c *Client) Go(tool string, args Args) <-chan Result {
	done := make(chan Result, 1)
	go func() {
		result, err := c.Call(c.t.Context(), tool, args)
		if err != nil {
			result = Result{err.Error(), true, c.t}
		}
		done <- result
	}()
	return done
}

// ID returns the first id with this prefix, such as "task_".
func (r Result) ID(prefix string) string {
	r.t.Helper()
	id := regexp.MustCompile(`\b` + prefix + `[a-z0-9]{12}[a-z0-9_-]*`).FindString(r.Text)
	if id == "" {
		r.t.Fatalf("no %s id in: %s", prefix, r.Text)
	}
	return id
}

// Decode reads the reply to a call that had "json": true.
func (r Result) Decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Text), into); err != nil {
		r.t.Fatalf("%v: %s", err, r.Text)
	}
}
