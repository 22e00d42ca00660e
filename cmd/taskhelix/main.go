// Command taskhelix is an MCP server that coordinates coding agents, and its command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported fails a command that has already said why.
var errReported = errors.New("reported")

// A usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// unlessStopped is for a command that runs until a signal stops it, which is then no failure.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func main() { os.Exit(run()) }

func run() int {
	stoppers := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stoppers = append(stoppers, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stoppers...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := newApp()
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if closing := a.close(); err == nil {
		err = closing
	}
	_, misused := errors.AsType[usageError](err)
	refusal, refused := errors.AsType[*messages.Error](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
	case misused || !a.began:
		a.err.printf("Error: %v\nRun '%s --help' for usage.\n", withoutPasswords(err.Error(), os.Args[1:]), command.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		a.err.printf("Interrupted. A change that was under way may have taken effect.\n")
		return exitInterrupted
	case refused && refusal.Code == messages.Internal:
		a.err.printf("Error: %s\n", refusal.Message)
	case refused:
		a.err.printf("%v\n", err)
	default:
		a.err.printf("Error: %v\n", err)
	}
	return exitFailed
}

var mayHoldPassword = regexp.MustCompile(`(?is)[a-z]+:.*@.*|password\s*=.*`)

// withoutPasswords is for errors that quote a misplaced argument, which may be a database's URL.
func withoutPasswords(text string, args []string) string {
	for _, arg := range args {
		if secret := mayHoldPassword.FindString(arg); secret != "" {
			quoted := strconv.Quote(secret)
			text = strings.NewReplacer(secret, "…", quoted[1:len(quoted)-1], "…").Replace(text)
		}
	}
	return text
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "taskhelix",
		Short: "Coordinate coding agents over MCP",
		Long: `taskhelix turns a plan into tasks that coding agents claim, work and report on.

With no command it is an MCP server: on stdio, or on HTTP when an address is set.
Any number of servers and commands may use one store at the same time.`,
		Example: `  taskhelix config claude-code    # connect a client
  taskhelix import PRD.md         # start a project
  taskhelix dashboard             # watch the agents work`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.begin,
		RunE: func(command *cobra.Command, _ []string) error {
			if a.httpAddr != "" {
				return a.serveHTTP(command.Context())
			}
			return a.serveStdio(command.Context())
		},
	}
	a.storeFlags(root.PersistentFlags())
	a.serverFlags(root.Flags())
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Serve", []*cobra.Command{a.configCommand(), a.serveCommand(), a.dashboardCommand()}},
		{"Projects", []*cobra.Command{
			a.projectsCommand(), a.statusCommand(), a.tasksCommand(), a.showCommand(), a.logCommand(),
			a.guideCommand(), a.importCommand(), a.exportCommand(), a.deleteCommand(), a.callCommand(),
		}},
		{"Operate", []*cobra.Command{
			a.keyCommand(), a.budgetCommand(), a.backupCommand(), a.checkCommand(), a.compactCommand(),
			a.migrateCommand(), a.modelCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.versionCommand(), a.holdCommand(), a.inspectCommand())
	root.SetGlobalNormalizationFunc(shortFlagNames)
	a.readEnvironment()
	return root
}

// parent makes a command that only holds others, and fails on a word that is none of them.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(children...)
	return command
}
