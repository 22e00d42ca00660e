package main

import (
	"cmp"
	"log/slog"
	"os"
	"path"
	"strings"

	"github.com/spf13/pflag"
)

// settings come from flags, else from variables. Empty means not set.
type settings struct {
	storePath, embeddings, apiKey, logLevel           string
	httpAddr, httpPath, tools, tlsCert, tlsKey, hosts string

	variables map[string]*string
}

// flag declares a setting. Its variable's value is no default of the flag, which would show a secret in the help.
func (s *settings) flag(flags *pflag.FlagSet, value *string, name, usage string) {
	variable := "TASKHELIX_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	s.variables[variable] = value
	flags.StringVar(value, name, "", usage+" ["+variable+"]")
}

func (s *settings) storeFlags(flags *pflag.FlagSet) {
	s.flag(flags, &s.storePath, "store-path", "the store: a `file` (default ~/.taskhelix/store.db) or a postgres:// URL")
	s.flag(flags, &s.apiKey, "api-key", "the root key's `secret`; other users can see a flag, so prefer the variable")
	s.flag(flags, &s.embeddings, "embeddings", "the search model: off, or a model's `folder`")
	s.flag(flags, &s.logLevel, "log-level", "`level` of the log on stderr: debug, info (default), warn or error")
}

func (s *settings) serverFlags(flags *pflag.FlagSet) {
	s.flag(flags, &s.tools, "tools", "the tools to list: all (default), worker, or `names` separated by commas")
	s.flag(flags, &s.httpAddr, "http-addr", "serve HTTP at this `host:port`")
	s.flag(flags, &s.httpPath, "http-path", "the MCP endpoint's `path` (default /mcp)")
	s.flag(flags, &s.tlsCert, "tls-cert", "serve HTTPS with this PEM certificate `file`")
	s.flag(flags, &s.tlsKey, "tls-key", "the certificate's private key `file`")
	s.flag(flags, &s.hosts, "allowed-hosts", "the Host `names` to accept, separated by commas")
}

// readEnvironment runs after the flags are declared and before they are parsed.
func (s *settings) readEnvironment() {
	for variable, value := range s.variables {
		*value = strings.TrimSpace(os.Getenv(variable))
	}
}

func shortFlagNames(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "store":
		name = "store-path"
	case "addr":
		name = "http-addr"
	}
	return pflag.NormalizedName(name)
}

func (s *settings) startLog() error {
	var level slog.Level
	if s.logLevel != "" && level.UnmarshalText([]byte(s.logLevel)) != nil {
		return usagef("%q is no log level. Use debug, info, warn or error.", s.logLevel)
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})))
	return nil
}

func commaSeparated(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func (s *settings) scheme() string {
	if s.tlsCert != "" {
		return "https://"
	}
	return "http://"
}

func (s *settings) endpointPath() string { return path.Clean("/" + cmp.Or(s.httpPath, "mcp")) }
