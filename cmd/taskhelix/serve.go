package main

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"taskhelix/internal/node"
	"taskhelix/metrics"
	"taskhelix/transport/httpserver"
)

const defaultHTTPAddr = "127.0.0.1:8642"

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP, the dashboard and metrics over HTTP",
		Long: `Serve MCP at /mcp, the dashboard at /, /metrics and /healthz, on ` + defaultHTTPAddr + ` unless an address is set.
An address that is not loopback needs a key: set TASKHELIX_API_KEY, or run 'taskhelix key create'.`,
		Example: `  taskhelix serve
  taskhelix serve --http-addr :8642 --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.serveHTTP(command.Context()) },
	}
	a.serverFlags(command.Flags())
	return command
}

func (a *app) serveHTTP(ctx context.Context) error {
	tuneRuntime(64 << 20)
	if err := a.open(ctx, node.Server); err != nil {
		return unlessStopped(ctx, err)
	}
	collected := metrics.New(a.node)
	mcpServer, err := a.mcpServer(collected.ObserveTool)
	if err != nil {
		return err
	}
	server, err := httpserver.Listen(ctx, httpserver.Config{
		Addr: cmp.Or(a.httpAddr, defaultHTTPAddr), Path: a.endpointPath(), RootKey: a.apiKey,
		TLSCert: a.tlsCert, TLSKey: a.tlsKey, AllowedHosts: commaSeparated(a.hosts),
		Asker: a.node, MCP: mcpServer, Metrics: collected, Version: version(),
	})
	if err != nil {
		return err
	}
	base := a.scheme() + server.Addr()
	slog.Info("listening", "mcp", base+a.endpointPath(), "dashboard", base+"/", "store", a.place.String(), "version", version())
	return server.Serve(ctx)
}
