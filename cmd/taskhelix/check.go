package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
	"taskhelix/persistence/bolt"
)

func (a *app) checkCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "check",
		Short: "Check the store's file, and every project in it",
		Long: `Check the file's pages and each project's invariants, on a copy, so that servers keep running and nothing is changed.
The copy is made beside the store. The exit code is 1 if there is a problem.`,
		Example: `  taskhelix check
  taskhelix check --store-path backup.db`,
		Args:    cobra.NoArgs,
		PreRunE: a.needStore,
		RunE: func(command *cobra.Command, _ []string) error {
			checked, err := a.check(command.Context())
			if err != nil {
				return err
			}
			checked.Problems = list(checked.Problems)
			err = a.report(checked, func() {
				if len(checked.Problems) == 0 {
					a.out.printf("%s is sound: %s, %s.\n", a.place, plural(checked.Projects, "project"), plural(checked.Tasks, "task"))
					return
				}
				a.out.printf("%s is not sound:\n%s\nKeep the store as it is; a backup can take its place.\n", a.place, indented(strings.Join(checked.Problems, "\n")))
			})
			if err == nil && len(checked.Problems) > 0 {
				return errReported
			}
			return err
		},
	})
}

// check leaves a file to a child process, since reading a damaged one can crash the reader.
func (a *app) check(ctx context.Context) (*messages.Checked, error) {
	if a.place.Shared() {
		return ask(ctx, a, messages.Check{})
	}
	folder, err := a.tempFolder(filepath.Dir(a.place.Path))
	if err != nil {
		return nil, err
	}
	snapshot := filepath.Join(folder, "copy.db")
	copied, err := a.place.CopyIdle(snapshot)
	if !copied && err == nil {
		_, err = ask(ctx, a, messages.Backup{Path: snapshot})
		a.rest()
	}
	if err != nil {
		return nil, err
	}
	inspector, err := a.child(ctx, snapshot, "inspect")
	if err != nil {
		return nil, err
	}
	verdict, err := inspector.Output()
	checked := new(messages.Checked)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		cause, _, _ := strings.Cut(strings.TrimPrefix(string(exit.Stderr), "Error: "), "\n")
		if cause == "" {
			return nil, fmt.Errorf("The check was stopped (%w). Run it again.", err)
		}
		checked.Problems = []string{strings.ReplaceAll(cause, snapshot, a.place.Path)}
		return checked, nil
	} else if err != nil {
		return nil, err
	}
	return checked, json.Unmarshal(verdict, checked)
}

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "inspect",
		Short:  "Check a store file in place, for the check command",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := bolt.CheckFile(a.place.Path); err != nil {
				return err
			}
			checked, err := ask(command.Context(), a, messages.Check{})
			if err != nil {
				return err
			}
			return a.out.json(checked, "")
		},
	}
}
