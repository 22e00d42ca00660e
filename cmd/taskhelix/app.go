package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"taskhelix/internal/embed"
	"taskhelix/internal/node"
	"taskhelix/internal/workspace"
	"taskhelix/messages"
)

// An app is one run of the program. As a messages.Asker it opens the store at the first request.
type app struct {
	settings
	out, err *screen
	json     bool
	project  string // the --project flag

	began   bool // the command line was understood
	action  string
	place   node.Place
	opening sync.Mutex
	node    *node.Node
	scratch *node.Node // an empty store, to read in place of a missing one
	closers []func() error
}

func newApp() *app {
	a := &app{settings: settings{variables: map[string]*string{}}}
	a.out = &screen{file: os.Stdout, before: a.rest}
	a.err = &screen{file: os.Stderr, before: a.rest}
	return a
}

// storeless commands work even where the store's setting is wrong.
var storeless = []string{"help", "completion", "version", "model"}

func (a *app) begin(command *cobra.Command, _ []string) (err error) {
	if err := command.ValidateFlagGroups(); err != nil { // cobra would do it only after this
		return err
	}
	a.began, a.action = true, command.CommandPath()
	if err := a.startLog(); err != nil {
		return err
	}
	if words := strings.Fields(a.action); len(words) > 1 && slices.Contains(storeless, words[1]) {
		return nil
	}
	a.place, err = node.Locate(a.storePath)
	return err
}

// open makes this process one of the store's nodes.
func (a *app) open(ctx context.Context, role node.Role) (err error) {
	model := embed.New(a.embeddings)
	a.onClose(func() error { model.Close(); return nil })
	if a.node, err = node.Open(ctx, node.Options{Place: a.place, Role: role, Version: version(), Model: model}); err != nil {
		return err
	}
	a.onClose(a.node.Close)
	handOverOnSuspend(a.node)
	return nil
}

func (a *app) onClose(closer func() error) { a.closers = append(a.closers, closer) }

func (a *app) close() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	return cmp.Or(err, a.out.failure)
}

// rest hands the store over before a command prints or prompts, since a reader may keep it waiting for ever.
func (a *app) rest() {
	if a.node != nil && a.node.Role == node.Command {
		a.node.Abstain()()
	}
}

func (a *app) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	asker, err := a.nodeFor(ctx, request)
	if err != nil {
		return nil, err
	}
	return asker.Ask(ctx, caller, request)
}

// nodeFor leaves a missing store missing until there is something to keep in it.
func (a *app) nodeFor(ctx context.Context, request messages.Request) (*node.Node, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.node != nil {
		return a.node, nil
	}
	start, _ := request.(messages.StartProject)
	if request.Writes() && !start.DryRun || !a.place.Missing() {
		err := a.open(ctx, node.Command)
		return a.node, err
	}
	if a.scratch == nil {
		folder, err := a.tempFolder("")
		if err != nil {
			return nil, err
		}
		if a.scratch, err = node.Open(ctx, node.Options{Place: node.Place{Path: filepath.Join(folder, "empty.db")}}); err != nil {
			return nil, err
		}
		a.onClose(a.scratch.Close)
	}
	return a.scratch, nil
}

// tempFolder makes a private folder, in the system's place for them if parent is "", that lasts for this run.
func (a *app) tempFolder(parent string) (string, error) {
	folder, err := os.MkdirTemp(parent, ".taskhelix-")
	if err == nil {
		a.onClose(func() error { return os.RemoveAll(folder) })
	}
	return folder, err
}

// needStore is the PreRunE of commands that make no sense on a store that does not exist.
func (a *app) needStore(*cobra.Command, []string) error {
	if a.place.Missing() {
		return fmt.Errorf("There is no store at %s. Check the path; a server or an import makes a new one.", a.place)
	}
	return nil
}

// local is a caller in the working directory.
func local() messages.Caller {
	dir, _ := os.Getwd()
	return messages.Caller{Agent: "cli@" + filepath.Base(dir), Local: true, Workspaces: []string{workspace.Of(dir)}}
}

// withKey has a caller's tool calls charged to the root key, if one is set.
func (a *app) withKey(caller messages.Caller) messages.Caller {
	if a.apiKey != "" {
		caller.Key, caller.KeyHash = messages.RootKey, messages.Hash(a.apiKey)
	}
	return caller
}

// ask asks on behalf of the person at the command line.
func ask[R any](ctx context.Context, a *app, request messages.Expecting[R]) (*R, error) {
	caller := local()
	caller.Person = true
	if request.Writes() {
		caller.Action = a.action
	}
	return messages.Ask(ctx, a, caller, request)
}

// interruptible runs a read that ctx cannot cancel, such as one from a terminal.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// readUpTo reads one byte more than limit, if there is one, so that the caller can tell.
func readUpTo(ctx context.Context, in io.Reader, limit int) ([]byte, error) {
	return interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(in, int64(limit)+1)) })
}
