package main

import (
	"encoding/json"
	"maps"
	"runtime"
	"slices"
	"strings"
)

// keyVariable is where a client finds its key. A client's key is seldom the root's, and
// TASKHELIX_API_KEY would also make it the root key of any server started from that shell.
const keyVariable = "TASKHELIX_TOKEN"

// A setup has either the command that starts a stdio server, or a URL.
type setup struct {
	command []string
	url     string
	keyed   bool
}

// A client's setup returns text, or a value to print as JSON.
type client struct {
	name    string
	aliases []string
	where   string
	setup   func(setup) any
}

var clients = []client{
	{"claude-code", []string{"claude"}, "Run this to add taskhelix to all your projects:", func(s setup) any {
		words := []string{"claude", "mcp", "add", "--scope", "user"}
		if s.url == "" {
			return shellLine(slices.Concat(words, []string{"taskhelix", "--"}, s.command))
		}
		words = append(words, "--transport", "http", "taskhelix", s.url)
		if s.keyed {
			words = append(words, "--header", "Authorization: Bearer ${"+keyVariable+"}")
		}
		return shellLine(words)
	}},
	{"codex", nil, "Add this to ~/.codex/config.toml:", func(s setup) any {
		table := "[mcp_servers.taskhelix]\n"
		if s.url == "" {
			return table + "command = " + tomlValue(s.command[0]) + "\nargs = " + tomlValue(s.command[1:])
		}
		if table += "url = " + tomlValue(s.url); s.keyed {
			table += "\nbearer_token_env_var = " + tomlValue(keyVariable)
		}
		return table
	}},
	{"cursor", nil, "Merge this into ~/.cursor/mcp.json, or a project's .cursor/mcp.json:", func(s setup) any {
		return object{"mcpServers": s.entry("url", "${env:%}", nil)}
	}},
	{"vscode", []string{"vs-code", "code"}, `Merge this into a project's .vscode/mcp.json, or the file that "MCP: Open User Configuration" opens:`, func(s setup) any {
		kind := "http"
		if s.url == "" {
			kind = "stdio"
		}
		return object{"servers": s.entry("url", "${env:%}", object{"type": kind})}
	}},
	{"gemini", []string{"gemini-cli"}, "Merge this into ~/.gemini/settings.json, or a project's .gemini/settings.json:", func(s setup) any {
		return object{"mcpServers": s.entry("httpUrl", "${%}", nil)}
	}},
	{"opencode", nil, `Merge this into ~/.config/opencode/opencode.json, or a project's opencode.json. For opencode 1, leave out the "servers" level:`, func(s setup) any {
		entry := object{"taskhelix": object{"type": "local", "command": s.command}}
		if s.url != "" {
			entry = s.entry("url", "{env:%}", object{"type": "remote", "oauth": false})
		}
		return object{"mcp": object{"servers": entry}}
	}},
}

func findClient(name string) (client, bool) {
	name = strings.ReplaceAll(strings.ToLower(name), " ", "-")
	for _, c := range clients {
		if c.name == name || slices.Contains(c.aliases, name) {
			return c, true
		}
	}
	return client{}, false
}

// entry is the form that most clients share. reference is how this one names a variable, written %.
func (s setup) entry(urlField, reference string, extra object) object {
	fields := object{}
	maps.Copy(fields, extra)
	if s.url == "" {
		fields["command"], fields["args"] = s.command[0], s.command[1:]
	} else if fields[urlField] = s.url; s.keyed {
		fields["headers"] = object{"Authorization": "Bearer " + strings.Replace(reference, "%", keyVariable, 1)}
	}
	return object{"taskhelix": fields}
}

// tomlValue writes a string or a list of them, whose JSON is also TOML.
func tomlValue(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// shellLine quotes words for a POSIX shell, or on Windows for PowerShell.
func shellLine(words []string) string {
	quote := `'\''`
	if runtime.GOOS == "windows" {
		quote = "''"
	}
	for i, word := range words {
		if word == "" || strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789-_./:") != "" {
			words[i] = "'" + strings.ReplaceAll(word, "'", quote) + "'"
		}
	}
	return strings.Join(words, " ")
}
