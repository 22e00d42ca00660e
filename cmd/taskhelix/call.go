package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"taskhelix/messages"
	"taskhelix/transport/tools"
)

func (a *app) callCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "call TOOL [JSON]",
		Short: "Call any tool, from a script or a hook",
		Long: `Call a tool with a JSON object of arguments, given here or piped to stdin (- waits for a slow pipe).
A refusal goes to stderr, with exit code 1.
A call that names an "agent" is held to that agent's claims. One that names none is a person's, and may override them.
With TASKHELIX_API_KEY set, the call is charged to the root key.`,
		Example: `  taskhelix call project_list
  taskhelix call task_add '{"title": "Fix the flaky test"}'
  echo '{"agent": "ci", "wait_seconds": 30}' | taskhelix call task_pick --json`,
		Args: cobra.RangeArgs(1, 2),
		ValidArgsFunction: first(func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			set, err := tools.New(a.toolConfig(a))
			if err != nil {
				return nil, cobra.ShellCompDirectiveError
			}
			return set.Names(), cobra.ShellCompDirectiveNoFileComp
		}),
		RunE: func(command *cobra.Command, args []string) error { return a.call(command.Context(), args[0], args[1:]) },
	})
}

func (a *app) call(ctx context.Context, tool string, args []string) error {
	in := argumentSource(ctx, args)
	asker := callAsker{app: a, unsure: in == nil}
	if asker.unsure {
		a.err.printf("Nothing came on stdin, so the call has no arguments.\n")
		in = strings.NewReader("")
	}
	arguments, err := readArguments(ctx, in)
	if err != nil {
		return err
	}
	if a.json {
		arguments["json"] = json.RawMessage("true")
	}
	if arguments["wait_seconds"] != nil && !a.place.Missing() {
		if err := a.linger(ctx); err != nil {
			return err
		}
	}
	set, err := tools.New(a.toolConfig(asker))
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(arguments); err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // so that a claim that nobody reads can be given back
	result := set.Call(ctx, a.withKey(local()), tool, encoded.Bytes())
	switch {
	case result.IsError && ctx.Err() != nil:
		return ctx.Err()
	case result.IsError:
		a.err.printf("%s\n", result.Text)
		return errReported
	case result.JSON:
		err = a.out.json(json.RawMessage(result.Text), "")
	default:
		a.out.printf("%s\n", strings.TrimRight(result.Text, "\n"))
	}
	if a.out.failure != nil && result.Abandon != nil {
		result.Abandon()
	}
	return err
}

// callAsker makes a call a person's, unless the tool found an agent's name in it.
type callAsker struct {
	*app
	unsure bool // arguments may yet come on stdin
}

func (c callAsker) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	if c.unsure && request.Writes() {
		return nil, messages.Invalid.Errorf("No arguments came on stdin in time, so nothing was changed. Pass - to wait for them, or '{}' for none.")
	}
	caller.Person = !caller.Named
	return c.app.Ask(ctx, caller, request)
}

// argumentSource returns nil for a pipe that stays silent: a script often inherits one that nobody writes to.
func argumentSource(ctx context.Context, args []string) io.Reader {
	switch {
	case len(args) > 0 && args[0] == "-":
		return os.Stdin
	case len(args) > 0 || !piped(os.Stdin):
		return strings.NewReader(strings.Join(args, ""))
	}
	in := bufio.NewReader(os.Stdin)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := interruptible(ctx, func() ([]byte, error) { return in.Peek(1) }); err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	return in
}

func readArguments(ctx context.Context, in io.Reader) (arguments map[string]json.RawMessage, _ error) {
	data, err := readUpTo(ctx, in, messages.MaxRequestBytes)
	if err != nil {
		return nil, err
	}
	if len(data) > messages.MaxRequestBytes {
		return nil, tools.ErrRequestTooLarge
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return map[string]json.RawMessage{}, nil
	}
	if err := json.Unmarshal(data, &arguments); err != nil || arguments == nil {
		return nil, usagef(`The arguments are not one JSON object. Write them in single quotes, as in '{"title": "Fix it"}'.`)
	}
	return arguments, nil
}

// piped reports whether a shell has fed a pipe or a file to this input.
func piped(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0)
}
