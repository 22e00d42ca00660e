package main

import (
	"github.com/spf13/cobra"

	"taskhelix/internal/embed"
)

func (a *app) modelCommand() *cobra.Command {
	return parent("model", "Manage the model that searches by meaning", &cobra.Command{
		Use:     "pull",
		Short:   "Download the search model now, rather than at the first search",
		Long:    "Download the search model into your cache and verify it. If TASKHELIX_EMBEDDINGS names a folder, only test the model there.",
		Example: "  taskhelix model pull",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			model := embed.New(a.embeddings)
			defer model.Close()
			draw, wipe := a.err.progress("Downloading the model")
			err := model.Pull(command.Context(), draw)
			if wipe(); err != nil {
				return err
			}
			a.out.printf("The search model is ready.\n")
			return nil
		},
	})
}
