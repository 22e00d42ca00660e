package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"taskhelix/internal/node"
	"taskhelix/persistence"
)

func (a *app) migrateCommand() *cobra.Command {
	var to string
	command := &cobra.Command{
		Use:   "migrate --to URL|FILE",
		Short: "Copy the whole store to PostgreSQL, or back to a file",
		Long: `Copy every project, key and budget into an empty store, and verify the copy. The source is left as it is.
Stop the servers first. Other users can see a flag, so give a password in PGPASSWORD or ~/.pgpass.`,
		Example: `  taskhelix migrate --to postgres://taskhelix@db.example.com/taskhelix
  taskhelix migrate --store-path postgres://taskhelix@db.example.com/taskhelix --to store.db`,
		Args:    cobra.NoArgs,
		PreRunE: a.needStore,
		RunE: func(command *cobra.Command, _ []string) error {
			if to == "" {
				return usagef("--to is missing. Name a postgres:// URL or a new file.")
			}
			destination, err := node.Locate(to)
			if err != nil {
				return err
			}
			if destination == a.place {
				return usagef("--to names the store itself. Name another.")
			}
			copied, err := migrate(command.Context(), a.place, destination)
			if err != nil {
				return err
			}
			return a.report(object{"scopes": copied.Scopes, "records": copied.Records}, func() {
				a.out.printf("Copied and verified %s from %s to %s.\nSet TASKHELIX_STORE_PATH to the new store, and start the servers.\n",
					plural(copied.Records, "record"), a.place, destination)
			})
		},
	}
	command.Flags().StringVar(&to, "to", "", "the new `store`: a postgres:// URL or a file")
	return a.withJSON(command)
}

func migrate(ctx context.Context, source, destination node.Place) (copied persistence.Copied, err error) {
	from, err := source.OpenAlone(ctx)
	if err != nil {
		return copied, err
	}
	defer from.Close()
	to, err := destination.OpenAlone(ctx)
	if err != nil {
		return copied, err
	}
	copied, err = persistence.Copy(ctx, from, to)
	return copied, errors.Join(err, to.Close())
}
