package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/spf13/cobra"

	"taskhelix/internal/node"
)

// linger opens the store for a command that stays. Such a command may be stopped at any time, with
// no warning, so it leaves owning the store to a child outside its process group, which ends with it.
func (a *app) linger(ctx context.Context) error {
	if err := a.open(ctx, node.Command); err != nil || a.place.Shared() || !suspendable {
		return err
	}
	holder, err := a.child(context.Background(), a.place.Path, "hold")
	if err != nil {
		return err
	}
	holder.SysProcAttr = ownSession()
	lifeline, err := holder.StdinPipe()
	if err == nil {
		err = holder.Start()
	}
	if err != nil {
		return err
	}
	resume := a.node.Abstain()
	var running sync.WaitGroup
	running.Go(func() {
		_ = holder.Wait() // if it could not open the store, this process will find out why
		resume()
	})
	a.onClose(func() error {
		defer running.Wait()
		defer lifeline.Close()
		return a.node.Close()
	})
	return nil
}

// child prepares another run of this program, on a store file.
func (a *app) child(ctx context.Context, store, command string) (*exec.Cmd, error) {
	program, err := os.Executable()
	return exec.CommandContext(ctx, program, command, "--store-path", store, "--embeddings", a.embeddings), err
}

func (a *app) holdCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "hold",
		Short:  "Keep the store open for a command, until stdin closes",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			tuneRuntime(12 << 20)
			ctx, stop := context.WithCancel(command.Context())
			go func() {
				_, _ = io.Copy(io.Discard, os.Stdin)
				stop()
			}()
			if err := a.open(ctx, node.Server); err != nil {
				return err
			}
			<-ctx.Done()
			return nil
		},
	}
}
