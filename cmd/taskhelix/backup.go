package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) backupCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the store to a new file, while it is in use",
		Long: `Write a consistent copy of the store to a file that does not exist yet. The copy is itself a store.
To restore it, stop every taskhelix process and put it in the store's place.`,
		Example: "  taskhelix backup ~/backups/taskhelix-$(date +%F).db",
		Args:    cobra.ExactArgs(1),
		PreRunE: a.needStore,
		RunE: func(command *cobra.Command, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			if _, err := ask(command.Context(), a, messages.Backup{Path: path}); err != nil {
				return err
			}
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			return a.report(object{"path": path, "bytes": info.Size()}, func() {
				a.out.printf("Backed up to %s (%s).\n", path, megabytes(info.Size()))
			})
		},
	})
}
