// Package web is the dashboard: pages rendered on the server from the engine's replies.
// It has no rules of its own. It sends the same messages as the tools, as a person.
//
// A page is a function of its URL, so the browser keeps one live by fetching it again
// whenever the event stream says that something happened.
package web

//go:generate go tool templ generate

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
	// Admit, if set, takes room for a key's form until leave is called, or fails with a Busy error.
	Admit   func(key string, bytes int64) (leave func(), err error)
	Version string
}

type dashboard struct {
	Config
	sessions sessions
}

// New returns the dashboard, to be mounted at "/".
func New(config Config) http.Handler {
	d := &dashboard{Config: config, sessions: sessions{config.Asker}}
	mux := http.NewServeMux()

	mux.HandleFunc("GET /static/{version}/{file...}", serveAsset)
	mux.HandleFunc("POST /signin", d.signIn)
	mux.HandleFunc("POST /signout", d.signOut)
	mux.HandleFunc("GET /events", d.streamEvents)

	mux.Handle("GET /{$}", d.acceptingLink(d.page(showProjects)))
	mux.Handle("GET /activity", d.page(showActivity))
	mux.Handle("GET /import", d.page(showImport))
	mux.Handle("GET /p/{project}", d.page(showOverview))
	mux.Handle("GET /p/{project}/tasks", d.page(showBoard))
	mux.Handle("GET /p/{project}/graph", d.page(showGraph))
	mux.Handle("GET /p/{project}/agents", d.page(showArena))
	mux.Handle("GET /p/{project}/threads", d.page(showThreads))
	mux.Handle("GET /p/{project}/activity", d.page(showActivity))
	mux.Handle("GET /p/{project}/import", d.page(showImport))
	mux.Handle("GET /p/{project}/export", d.admitting(exportPlan))
	mux.Handle("GET /", d.page(showNothing))

	mux.Handle("POST /tasks", d.action(addTask))
	mux.Handle("POST /import", d.action(importPlan))
	mux.Handle("POST /p/{project}/tasks", d.action(addTask))
	mux.Handle("POST /p/{project}/tasks/{task}", d.action(editTask))
	mux.Handle("POST /p/{project}/tasks/{task}/comments", d.action(commentOrMove))
	mux.Handle("POST /p/{project}/tasks/{task}/release", d.action(releaseClaim))
	mux.Handle("POST /p/{project}/guidance", d.action(writeGuidance))
	mux.Handle("POST /p/{project}/resume", d.action(resumeProject))
	mux.Handle("POST /p/{project}/import", d.action(importPlan))

	return withPolicy(http.NewCrossOriginProtection().Handler(mux))
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func withPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		// With no-referrer, browsers would send our own forms with "Origin: null".
		header.Set("Referrer-Policy", "same-origin")
		next.ServeHTTP(w, r)
	})
}
