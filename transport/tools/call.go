package tools

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"taskhelix/messages"
)

// A call is one run of a tool: its arguments, and the reply so far.
type call struct {
	arguments
	reply
	ctx     context.Context
	set     *Set
	client  Client
	caller  messages.Caller
	tool    *Tool
	json    bool
	abandon func()
}

var calls = sync.Pool{New: func() any { return new(call) }}

func newCall(ctx context.Context, set *Set, client Client, caller messages.Caller, tool *Tool) *call {
	c := calls.Get().(*call)
	c.ctx, c.set, c.client, c.caller, c.tool = ctx, set, client, caller, tool
	return c
}

func (c *call) recycle() {
	if cap(c.out) > messages.MaxReplyBytes {
		return
	}
	clear(c.given)
	*c = call{arguments: arguments{given: c.given[:0]}, reply: reply{out: c.out[:0]}}
	calls.Put(c)
}

func (c *call) run(arguments string) error {
	if err := c.read(c.tool.accepted, gjson.Parse(strings.ToValidUTF8(arguments, "\uFFFD"))); err != nil {
		return err
	}
	c.json = c.flag("json")
	c.caller.Action = c.tool.Name
	c.caller.Role, c.caller.Model = c.text("role"), c.text("model")
	c.caller.RequestID = c.text("request_id")
	c.name(c.text("agent"))
	return c.tool.handle(c)
}

// name sets the caller's name, if one is given.
func (c *call) name(agent string) {
	if agent = strings.TrimSpace(agent); agent != "" {
		c.caller.Agent, c.caller.Named = agent, true
	}
}

func (c *call) target() messages.Target {
	return messages.Target{Project: c.text("project_id"), Owner: c.text("owner"), Repo: c.text("repo"), Backlog: c.tool.onBacklog()}
}

func (c *call) page() messages.Page {
	return messages.Page{Limit: c.number("limit"), Offset: c.number("offset")}
}

// ask sends the call's one message. The handler has read all the arguments that it is going to.
func ask[R any](c *call, request messages.Expecting[R]) (*R, error) {
	if err := c.prepare(request); err != nil {
		return nil, err
	}
	reply, err := messages.Ask(c.ctx, c.set.config.Asker, c.caller, request)
	if err != nil {
		return nil, err
	}
	if enveloped, ok := any(reply).(messages.Enveloped); ok {
		c.envelope = enveloped.Cover()
		c.noteOtherRepo()
	}
	if release := messages.Undelivered(c.caller, reply); release != nil {
		c.abandon = c.set.releaser(c.caller, release)
	}
	if unused := c.unused(); len(unused) > 0 {
		c.note("Ignored, since the other arguments chose a mode that has no use for them: " + strings.Join(unused, ", ") + ".")
	}
	return reply, nil
}

// noteOtherRepo speaks up when project_id has overruled an owner or a repo that says otherwise.
func (c *call) noteOtherRepo() {
	if !c.has("project_id") {
		return
	}
	used := c.envelope.Project.Repo
	owner, name, _ := strings.Cut(used, "/")
	givenOwner, givenRepo := word(c.text("owner")), word(c.text("repo"))
	if givenOwner != "" && givenOwner != owner || givenRepo != "" && givenRepo != name && givenRepo != used {
		c.note("project_id chose the project, which is not in the repository that owner or repo names.")
	}
}

func (c *call) prepare(request messages.Request) error {
	for _, name := range [...]string{"limit", "offset", "from", "wait_seconds"} {
		if arg := c.find(name); arg != nil && arg.number < 0 {
			return messages.Invalid.Errorf("%s is %d. Give 0 or more.", name, arg.number)
		}
	}
	if !request.Writes() {
		c.caller.RequestID = ""
	}
	if !messages.NeedsWorkspace(request) {
		return nil
	}
	workspaces, err := c.client.Workspaces(c.ctx)
	if len(workspaces) > 0 {
		c.caller.Workspaces = workspaces
	}
	return err
}

// releaser returns the function that gives back a claim whose holder never heard of it.
func (s *Set) releaser(caller messages.Caller, release messages.Request) func() {
	caller.RequestID = ""
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if _, err := s.config.Asker.Ask(ctx, caller, release); err != nil {
			slog.Warn("An undelivered claim stays until its lease ends", "agent", caller.Agent, "error", err)
		}
	}
}

func (c *call) result() Result {
	if c.json {
		return Result{Text: c.finishJSON(), JSON: true, Abandon: c.abandon}
	}
	return Result{Text: c.finishText(), Abandon: c.abandon}
}
