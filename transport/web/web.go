// Package web is the dashboard: pages rendered on the server from the engine's replies.
// It has no rules of its own. It sends the same messages as the tools, as a person.
package web

import (
	"context"
	"net/http"

	"taskhelix/messages"
)

// Config is what the dashboard needs from the server that mounts it.
type Config struct {
	Asker messages.Asker
	// Authenticate names the caller who holds a secret, or fails with a Forbidden error.
	// It accepts the empty secret only when the server needs no key.
	Authenticate func(ctx context.Context, secret string) (messages.Caller, error)
	Version      string
}

// New returns the dashboard, to be mounted at "/".
func New(_ Config) http.Handler {
	return http.NewServeMux()
}
