package main

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
	"taskhelix/transport/tools"
)

func (a *app) configCommand() *cobra.Command {
	var overHTTP, withKey bool
	var endpoint string
	names := make([]string, len(clients))
	for i, client := range clients {
		names[i] = client.name
	}
	command := &cobra.Command{
		Use:   "config CLIENT",
		Short: "Print the set-up for an MCP client",
		Long: `Print on stdout what connects a client, and on stderr where it goes. It changes no file, and prints no secret.
CLIENT is one of: ` + strings.Join(names, ", ") + `.

The client starts taskhelix on stdio, with the store, tools and model that are set now, unless you pass --http or --url.`,
		Example: `  taskhelix config claude-code
  taskhelix config cursor --tools worker > .cursor/mcp.json
  taskhelix config codex --url https://tasks.example.com/mcp`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("Name one client: %s.", strings.Join(names, ", "))
			}
			return nil
		},
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) (err error) {
			client, known := findClient(args[0])
			if !known {
				return usagef("%q is no client that taskhelix knows. Use one of: %s.", args[0], strings.Join(names, ", "))
			}
			var s setup
			if overHTTP || endpoint != "" {
				if s, err = a.httpSetup(endpoint); err == nil && !s.keyed && !withKey {
					var keys *messages.Authenticated
					if keys, err = ask(command.Context(), a, messages.Authenticate{}); err == nil {
						s.keyed = keys.Required
					}
				}
				if command.Flags().Changed("key") {
					s.keyed = withKey
				}
			} else {
				s, err = a.stdioSetup()
			}
			if err != nil {
				return err
			}
			a.err.printf("%s\n", client.where)
			if s.keyed {
				a.err.printf("The client reads a key's secret from %s, so set that where it runs.\n", keyVariable)
			}
			switch printed := client.setup(s).(type) {
			case string:
				a.out.printf("%s\n", printed)
				return nil
			default:
				return a.out.json(printed, "  ")
			}
		},
	}
	flags := command.Flags()
	flags.BoolVar(&overHTTP, "http", false, "connect to 'taskhelix serve' on this machine")
	flags.StringVar(&endpoint, "url", "", "connect to the MCP endpoint at this `URL`")
	flags.BoolVar(&withKey, "key", false, "over HTTP, send a key (default: if the server is elsewhere, or has keys)")
	a.flag(flags, &a.tools, "tools", "on stdio, the tools to list: all, worker, or `names` separated by commas")
	return command
}

func (a *app) httpSetup(endpoint string) (setup, error) {
	if endpoint == "" {
		host, port, err := net.SplitHostPort(cmp.Or(a.httpAddr, defaultHTTPAddr))
		if err != nil {
			return setup{}, usagef("TASKHELIX_HTTP_ADDR is not host:port. Correct it, or pass --url.")
		}
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		endpoint = a.scheme() + net.JoinHostPort(host, port) + a.endpointPath()
	}
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil {
		return setup{}, usagef("--url must be an http or https URL with no password, such as https://tasks.example.com/mcp.")
	}
	nearby := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	return setup{url: parsed.String(), keyed: a.apiKey != "" || !nearby}, nil
}

// stdioSetup passes settings as flags, since some clients hand a server few of their variables.
func (a *app) stdioSetup() (setup, error) {
	program, err := os.Executable()
	if err != nil {
		return setup{}, err
	}
	// A link on the PATH outlasts an upgrade that moves the file.
	if linked, err := exec.LookPath("taskhelix"); err == nil && sameFile(linked, program) {
		program = linked
	}
	s := setup{command: []string{program}}
	if a.place.Shared() {
		a.err.printf("The store's URL may hold a password, so it is left out. Set TASKHELIX_STORE_PATH in the server's environment.\n")
	} else if a.storePath != "" {
		s.command = append(s.command, "--store-path", a.place.Path)
	}
	if a.tools != "" {
		if _, err := tools.New(tools.Config{Profile: a.tools}); err != nil { // the server would not start
			return setup{}, err
		}
		s.command = append(s.command, "--tools", a.tools)
	}
	if model := a.embeddings; model != "" {
		if !strings.EqualFold(model, "off") {
			model, err = filepath.Abs(model)
		}
		s.command = append(s.command, "--embeddings", model)
	}
	return s, err
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
