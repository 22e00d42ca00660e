// Package tools is the table of tools: for each, its name, schema and handler.
// A handler reads its arguments, sends the engine one message and words the reply. It holds no rule about tasks.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

// Config is what a Set needs.
type Config struct {
	Asker messages.Asker
	// Profile chooses the tools to list: "all" (or empty), "worker", or names separated by commas.
	Profile string
	// RootKeyHash is the Hash of this process's root secret, if it has one.
	RootKeyHash string
	// Observe, if set, hears of each finished call. The outcome is "ok" or an error's code.
	Observe func(tool, outcome string, took time.Duration)
}

// A Set runs tools against an engine. It is safe for concurrent use.
type Set struct {
	config Config
	listed []*Tool
}

// New fails if the profile names a tool that does not exist.
func New(config Config) (*Set, error) {
	listed, err := profile(config.Profile)
	if err != nil {
		return nil, err
	}
	return &Set{config: config, listed: listed}, nil
}

// Tools returns the tools of the profile.
func (s *Set) Tools() []*Tool { return slices.Clone(s.listed) }

// Names returns the names of the tools of the profile.
func (s *Set) Names() []string { return names(s.listed) }

// A Client is the program that makes a call, which a tool may ask for more.
// Its methods return ErrInputRequired when the answer will come with a repeat of the call.
type Client interface {
	// Workspaces returns the "owner/repo" of each of the client's roots, or none if it has none to tell.
	Workspaces(ctx context.Context) ([]string, error)
	// Elicit shows the user a form and returns the answers as a JSON object.
	// It may fail with ErrCannotElicit or ErrDeclined.
	Elicit(ctx context.Context, message string, schema json.RawMessage) (json.RawMessage, error)
	// Connection ends when the client or the server is leaving, and waits should stop.
	Connection() context.Context
}

// What a Client may answer.
var (
	ErrInputRequired = errors.New("the client must supply input and repeat the call")
	ErrCannotElicit  = errors.New("the client cannot show forms")
	ErrDeclined      = errors.New("the user did not fill in the form")
)

// script is the Client of a call that has no MCP session.
type script struct{}

func (script) Workspaces(context.Context) ([]string, error) { return nil, nil }
func (script) Connection() context.Context                  { return context.Background() }
func (script) Elicit(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return nil, ErrCannotElicit
}

// A Result is a tool's reply.
type Result struct {
	Text    string
	IsError bool
	Code    messages.Code // of the error
	JSON    bool          // Text is a JSON object, and the structured content too
	// NeedsInput says that there is no reply yet: the Client returned ErrInputRequired.
	NeedsInput bool
	// Budget is the caller's budget after the call, if the call was charged. It must not be written through.
	Budget *messages.Budget
	// Abandon is set when the reply grants a claim. A transport that cannot deliver the reply calls it.
	Abandon func()
}

// Refusal is the Result that reports an error.
func Refusal(err error) Result {
	refusal := messages.AsError(err)
	return Result{Text: clip.Marked(strings.ToValidUTF8(refusal.Error(), "\uFFFD"), roomForBody), IsError: true, Code: refusal.Code}
}

// ErrRequestTooLarge refuses a request of more than messages.MaxRequestBytes.
var ErrRequestTooLarge = messages.TooLarge.Errorf("The request is over the limit of %d MiB. Split it into several calls.", messages.MaxRequestBytes>>20)

// Call runs any tool, listed or not, for a caller with no MCP session.
func (s *Set) Call(ctx context.Context, caller messages.Caller, name string, arguments json.RawMessage) Result {
	tool := byName[name]
	switch {
	case tool == nil:
		return Refusal(messages.NotFound.Errorf("There is no tool %q. Use one of: %s.", clip.Marked(name, shortText), strings.Join(names(table), ", ")))
	case len(arguments) > messages.MaxRequestBytes:
		return Refusal(ErrRequestTooLarge)
	case len(arguments) > 0 && !json.Valid(arguments):
		return Refusal(messages.Invalid.Errorf(`The arguments are not valid JSON. Give one object, such as {"limit": 5}.`))
	}
	return s.Run(ctx, script{}, caller, tool, string(arguments))
}

// Run charges the caller's key and runs a tool. The arguments must be valid JSON, or empty.
func (s *Set) Run(ctx context.Context, client Client, caller messages.Caller, tool *Tool, arguments string) Result {
	began := time.Now()
	result := s.metered(ctx, client, caller, tool, arguments)
	if result.Abandon != nil && ctx.Err() != nil {
		result.Abandon()
		result = Refusal(ctx.Err())
	}
	if s.config.Observe != nil && !result.NeedsInput {
		outcome := "ok"
		if result.IsError {
			outcome = string(result.Code)
		}
		s.config.Observe(tool.Name, outcome, time.Since(began))
	}
	return result
}

func (s *Set) metered(ctx context.Context, client Client, caller messages.Caller, tool *Tool, arguments string) Result {
	if caller.Key == "" || tool.free {
		return s.answer(ctx, client, caller, tool, arguments, nil)
	}
	budget, err := messages.Ask(ctx, s.config.Asker, caller, messages.Charge{})
	if err != nil {
		return Refusal(err)
	}
	result := s.answer(ctx, client, caller, tool, arguments, budget)
	if result.NeedsInput || result.Code == messages.Busy {
		if refunded, err := messages.Ask(context.WithoutCancel(ctx), s.config.Asker, caller, messages.Charge{Refund: true}); err != nil {
			slog.Warn("A call that did nothing could not be refunded", "key", caller.Key, "error", err)
		} else {
			budget = refunded
		}
	} else if result.IsError && budget.Low() {
		result.Text += "\nNote: " + lowBudget(budget)
	}
	result.Budget = budget
	return result
}

func (s *Set) answer(ctx context.Context, client Client, caller messages.Caller, tool *Tool, arguments string, budget *messages.Budget) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("A tool panicked", "tool", tool.Name, "panic", cause, "stack", string(debug.Stack()))
			result = Refusal(messages.Internal.Errorf("The server failed in %s, and has logged why. Check whether the call took effect before you repeat it.", tool.Name))
		}
	}()
	c := newCall(ctx, s, client, caller, tool)
	if budget != nil && budget.Low() {
		c.note(lowBudget(budget))
	}
	switch err := c.run(arguments); {
	case errors.Is(err, ErrInputRequired):
		result = Result{NeedsInput: true}
	case err != nil:
		result = Refusal(err)
	default:
		result = c.result()
	}
	c.recycle()
	return result
}

// Status is the text of project_status, at no charge: the content of a project's status resource.
func (s *Set) Status(ctx context.Context, caller messages.Caller, project string) (string, error) {
	c := newCall(ctx, s, script{}, caller, projectStatus)
	defer c.recycle()
	if err := c.run(`{"project_id":` + quote(project) + `}`); err != nil {
		return "", err
	}
	return c.result().Text, nil
}
