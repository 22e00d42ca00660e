package main

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) keyCommand() *cobra.Command {
	return parent("key", "Create, list and revoke the keys of HTTP callers", a.keyCreateCommand(), a.keyListCommand(), a.keyRevokeCommand())
}

func (a *app) keyCreateCommand() *cobra.Command {
	var key messages.Key
	command := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a key, and print its secret once",
		Long: `Create a key and print its secret, alone, on stdout. Only its hash is kept.
From then on, every HTTP caller needs a key. Running servers follow at once.`,
		Example: `  taskhelix key create ci --projects acme/shop
  taskhelix key create viewer --read-only`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx := command.Context()
			key.Name = args[0]
			// An unset shell variable must not make a key for every project.
			if command.Flags().Changed("projects") && (len(key.Projects) == 0 || slices.ContainsFunc(key.Projects, blank)) {
				return usagef("--projects has an empty name. Name each project, or leave the flag out to grant them all.")
			}
			for i, name := range key.Projects {
				if key.Projects[i], err = a.resolve(ctx, strings.TrimSpace(name)); err != nil {
					return err
				}
			}
			secret := "thx_" + strings.ToLower(rand.Text())
			created, err := ask(ctx, a, messages.CreateKey{Key: key, Hash: messages.Hash(secret)})
			if err != nil {
				return err
			}
			return a.report(object{"key": created, "secret": secret}, func() {
				a.err.printf("Created the key %s. Keep its secret: it is not shown again.\n", created.Name)
				a.out.printf("%s\n", secret)
			})
		},
	}
	command.Flags().StringSliceVar(&key.Projects, "projects", nil, "grant only these `projects`: ids, owner/repo or names (default all)")
	command.Flags().BoolVar(&key.ReadOnly, "read-only", false, "refuse the key's writes")
	_ = command.RegisterFlagCompletionFunc("projects", a.completeProject)
	return a.withJSON(command)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func (a *app) keyListCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:     "list",
		Short:   "List the keys, without their secrets",
		Example: "  taskhelix key list --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			reply, err := ask(command.Context(), a, messages.ListKeys{})
			if err != nil {
				return err
			}
			return a.report(object{"keys": list(reply.Keys)}, func() {
				if len(reply.Keys) == 0 {
					a.err.printf("No keys in %s. 'taskhelix key create NAME' makes one.\n", a.place)
					return
				}
				var rows [][]any
				for _, key := range reply.Keys {
					access := "read-write"
					if key.RevokedAt != 0 {
						access = "revoked"
					} else if key.ReadOnly {
						access = "read-only"
					}
					rows = append(rows, []any{key.Name, access, localTime(key.CreatedAt), cmp.Or(strings.Join(key.Projects, ","), "all")})
				}
				a.out.table("NAME\tACCESS\tCREATED\tPROJECTS", rows)
			})
		},
	})
}

func (a *app) keyRevokeCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:               "revoke NAME",
		Short:             "Revoke a key, and end its calls in progress",
		Example:           "  taskhelix key revoke ci",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) error {
			key, err := ask(command.Context(), a, messages.RevokeKey{Name: args[0]})
			if err != nil {
				return err
			}
			return a.report(object{"key": key}, func() { a.out.printf("Revoked the key %s.\n", key.Name) })
		},
	})
}
