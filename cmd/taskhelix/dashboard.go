package main

import (
	"crypto/rand"
	"fmt"

	"github.com/spf13/cobra"

	"taskhelix/messages"
	"taskhelix/transport/httpserver"
)

func (a *app) dashboardCommand() *cobra.Command {
	var port uint16
	command := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the dashboard on this machine, and print a link to it",
		Long:  "Serve the dashboard on loopback until Ctrl-C. The link holds a token that signs you in, and lasts as long as this run.",
		Example: `  taskhelix dashboard
  taskhelix dashboard --port 8643`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if err := a.linger(ctx); err != nil {
				return err
			}
			if _, err := ask(ctx, a, messages.Ping{}); err != nil {
				return err
			}
			token := rand.Text()
			server, err := httpserver.Listen(ctx, httpserver.Config{
				Addr: fmt.Sprint("127.0.0.1:", port), Asker: a.node, Version: version(), DashboardToken: token,
			})
			if err != nil {
				return err
			}
			a.err.printf("Open this link. Ctrl-C stops the dashboard.\n")
			a.out.printf("http://%s/?token=%s\n", server.Addr(), token)
			return server.Serve(ctx)
		},
	}
	command.Flags().Uint16Var(&port, "port", 0, "listen on this `port` (default: any that is free)")
	return command
}
