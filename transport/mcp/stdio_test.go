package mcp_test

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"taskhelix/messages"
)

func TestWaitsDelayNoOtherCall(t *testing.T) {
	const waits = 500
	r := newRig(t)
	r.exhaustedProject()
	stdio := r.serveStdio()
	for id := range waits {
		stdio.send(toolCall(id, "task_pick", waitingPick))
	}
	r.untilWaiting(waits)
	stdio.send(toolCall(waits, "project_list", `{}`))
	wantIn(t, textOf(stdio.receive()), "Projects: 1")

	stdio.Close()
	for range waits {
		wantIn(t, textOf(stdio.receive()), "Nothing ready: wait")
	}
	if err := <-stdio.stopped; err != nil {
		t.Error(err)
	}
	r.untilWaiting(0)
}

func TestPipedScriptIsAnswered(t *testing.T) {
	r := newRig(t)
	script := initialize(`{"roots":{}}`) + "\r\n\nnot json\n[]\n" + toolCall(1, "task_add", `{"title":"A"}`) + "\n" + toolCall(2, "task-write", `{"title":"B"}`)
	var out bytes.Buffer
	if err := r.server.ServeStdio(t.Context(), strings.NewReader(script), &out, local); err != nil {
		t.Fatal(err)
	}
	if added, refused := strings.Count(out.String(), "backlog of acme/cwd"), strings.Count(out.String(), `"code":-32700`); added != 2 || refused != 2 {
		t.Errorf("%d added and %d refused in:\n%s", added, refused, &out)
	}
}

func TestPipedWaitTakesOnlyWhatIsReady(t *testing.T) {
	r := newRig(t)
	r.do("task_add", `{"title":"T"}`)
	for _, want := range []string{"Picked: ", "The next lease ends"} {
		var out bytes.Buffer
		if err := r.server.ServeStdio(t.Context(), strings.NewReader(toolCall(1, "task_pick", waitingPick)), &out, local); err != nil {
			t.Fatal(err)
		}
		wantIn(t, out.String(), want, "backlog of acme/cwd")
	}
}

func TestCancellationRightBehindItsCall(t *testing.T) {
	r := newRig(t)
	r.exhaustedProject()
	stdio := r.serveStdio()
	for id := range 50 {
		stdio.send(toolCall(id, "task_pick", waitingPick) + "\n" + cancellation(id))
	}
	stdio.Close()
	if rest := must(io.ReadAll(stdio.lines)); len(rest) > 0 {
		t.Errorf("canceled calls were answered: %.300s", rest)
	}
}

func TestClaimThatCannotBeWrittenIsGivenBack(t *testing.T) {
	r := newRig(t)
	r.do("task_add", `{"title":"T"}`)
	stdio := r.serveStdio()
	stdio.out.Close()
	stdio.send(toolCall(1, "task_pick", `{}`))
	if err := <-stdio.stopped; err != nil {
		t.Error(err)
	}
	wantIn(t, r.do("task-read", `{"code":"T01"}`).Get("comments.#.next_status").Raw, `["in_progress","pending"]`)
}

func TestOverlongLineIsRefusedAndTheSessionGoesOn(t *testing.T) {
	stdio := newRig(t).serveStdio()
	padding := strings.Repeat("x", messages.MaxRequestBytes+100_000)
	sent := make(chan struct{})
	sendAside := func(text string) {
		go func() { must(io.WriteString(stdio, text)); sent <- struct{}{} }()
	}

	sendAside(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"task_add","arguments":{"title":"` + padding)
	wantIn(t, stdio.receive().Raw, `"id":7`, "Error [too_large]", `"isError":true`) // before the line has ended
	<-sent
	sendAside(`"}}}` + "\n" + `{"method":"tools/call","params":{"arguments":{"id":1,"title":"` + padding + `"}},"jsonrpc":"2.0","id":"last"}` + "\n")
	wantIn(t, stdio.receive().Raw, `"id":"last"`, "Error [too_large]")
	<-sent
	sendAside(padding + "\n")
	wantIn(t, stdio.receive().Raw, `"id":null`, "Error [too_large]")
	<-sent
	sendAside(strings.Repeat("\r", len(padding)) + "\n") // only the last is the line's ending
	wantIn(t, stdio.receive().Raw, `"id":null`, "Error [too_large]")
	<-sent

	values := "[" + strings.Repeat("0,", 200_000) + "0]"
	stdio.send(toolCall(9, "project_list", `{},"_meta":{"x":`+values+`}`))
	wantIn(t, textOf(stdio.receive()), "Error [too_large]", "_meta")
	stdio.send(toolCall(9, "project_list", `{"x":`+values+`}`))
	wantIn(t, textOf(stdio.receive()), "Unknown argument")

	fits := toolCall(8, "project_list", `{}`)
	stdio.send(fits + strings.Repeat(" ", messages.MaxRequestBytes-len(fits)) + "\r")
	wantIn(t, textOf(stdio.receive()), "Projects: 0")
}

// scopeEcho answers a list of tasks with the workspaces that it was asked in.
type scopeEcho struct{}

func (scopeEcho) Ask(_ context.Context, caller messages.Caller, _ messages.Request) (any, error) {
	return nil, messages.NotFound.Errorf("%s", caller.Workspaces)
}

func TestRootsAreAskedForOnceAndNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdio := rigOn(t, scopeEcho{}, "").serveStdio()
		stdio.send(initialize(`{"roots":{"listChanged":true}}`))
		stdio.receive()
		read := func(arguments string) gjson.Result {
			stdio.send(toolCall(1, "task-read", arguments))
			return stdio.receive()
		}
		wantIn(t, textOf(read(`{"project_id":"a/b"}`)), "acme/cwd")
		wantIn(t, read(`{}`).Raw, "roots/list")
		wantIn(t, textOf(stdio.receive()), "acme/cwd") // the client never answered
		wantIn(t, textOf(read(`{}`)), "acme/cwd")

		stdio.send(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
		stdio.send(`{"jsonrpc":"2.0","id":` + read(`{}`).Get("id").Raw + `,"result":{"roots":[{"uri":"file://elsewhere/src/Team/App"}]}}`)
		wantIn(t, textOf(stdio.receive()), "[team/app]")
		wantIn(t, textOf(read(`{}`)), "[team/app]")
	})
}

func TestStopsWhenToldWhileStdinIsOpen(t *testing.T) {
	r := newRig(t)
	r.exhaustedProject()
	stdin, toServer := io.Pipe()
	defer toServer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	var out bytes.Buffer
	stopped := make(chan error)
	go func() { stopped <- r.server.ServeStdio(ctx, stdin, &out, local) }()
	must(io.WriteString(toServer, toolCall(1, "task_pick", waitingPick)+"\n"))
	r.untilWaiting(1)
	cancel()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
	wantIn(t, out.String(), "Nothing ready: wait")
}
