package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"taskhelix/internal/node"
	"taskhelix/messages"
	"taskhelix/transport/mcp"
	"taskhelix/transport/tools"
)

const terminalHint = `taskhelix is an MCP server, and is now waiting for a client on stdin. Ctrl-C stops it.

A client starts taskhelix by itself. To connect one, run:

  taskhelix config CLIENT    # claude-code, codex, cursor, vscode, gemini or opencode

'taskhelix dashboard' shows the agents at work, and 'taskhelix --help' lists the commands.
`

func (a *app) serveStdio(ctx context.Context) error {
	tuneRuntime(12 << 20)
	signal.Ignore(syscall.SIGPIPE) // a client that has gone is a reason to stop cleanly
	if isTerminal(os.Stdin) {
		a.err.printf(terminalHint)
		neverStopForInput()
	} else {
		leaveProcessGroup()
	}
	if err := a.open(ctx, node.Stdio); err != nil {
		return unlessStopped(ctx, err)
	}
	server, err := a.mcpServer(nil)
	if err != nil {
		return err
	}
	caller := a.withKey(local())
	caller.Agent, caller.Process = "", a.node.Process()
	return server.ServeStdio(ctx, os.Stdin, os.Stdout, caller)
}

func (a *app) toolConfig(asker messages.Asker) tools.Config {
	return tools.Config{Asker: asker, RootKeyHash: a.withKey(messages.Caller{}).KeyHash}
}

func (a *app) mcpServer(observe func(tool, outcome string, took time.Duration)) (*mcp.Server, error) {
	config := a.toolConfig(a.node)
	config.Profile, config.Observe = a.tools, observe
	set, err := tools.New(config)
	if err != nil {
		return nil, err
	}
	return mcp.New(mcp.Config{Tools: set, Asker: a.node, Version: version()}), nil
}
