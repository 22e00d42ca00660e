package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"taskhelix/internal/node"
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
