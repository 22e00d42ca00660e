package main

import (
	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) compactCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:     "compact",
		Short:   "Shrink the store's file",
		Long:    "Give the file's free space back, as after deleting a project. Servers may keep running; their calls wait meanwhile.",
		Example: "  taskhelix compact",
		Args:    cobra.NoArgs,
		PreRunE: a.needStore,
		RunE: func(command *cobra.Command, _ []string) error {
			size, err := ask(command.Context(), a, messages.Compact{})
			if err != nil {
				return err
			}
			return a.report(object{"bytes_before": size.Before, "bytes_after": size.After}, func() {
				a.out.printf("Compacted %s from %s to %s.\n", a.place, megabytes(size.Before), megabytes(size.After))
			})
		},
	})
}
