package mcp

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"taskhelix/internal/workspace"
	"taskhelix/transport/tools"
)

const (
	rootsPatience = 3 * time.Second
	mostRoots     = 16
	longestRoot   = 1024
)

// roots caches a legacy session's workspaces.
type roots struct {
	turn       chan struct{} // held while asking, so that calls in parallel ask once
	known      bool
	workspaces []string
}

// Workspaces implements tools.Client.
func (x *exchange) Workspaces(ctx context.Context) ([]string, error) {
	switch {
	case !x.client.tellsRoots:
		return nil, nil
	case x.modern:
		return x.modernWorkspaces()
	}
	cache := x.session.roots.Load()
	select {
	case cache.turn <- struct{}{}:
		defer func() { <-cache.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !cache.known {
		var answer mcp.ListRootsResult
		if err := x.askLegacy(ctx, rootsPatience, mcp.MethodListRoots, struct{}{}, &answer); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if errors.Is(err, errNoAnswer) {
			slog.Warn("The client did not list its roots, so they are left out until it says that they changed", "client", x.client.name)
		}
		cache.known, cache.workspaces = true, x.workspacesOf(answer.Roots)
	}
	return cache.workspaces, nil
}

// modernWorkspaces keeps no cache: a modern client has no session, and does not say when its roots change.
func (x *exchange) modernWorkspaces() ([]string, error) {
	if _, answered := x.round.InputResponses["roots"]; !answered {
		x.inputRequired = server.NewInputRequestBuilder(x.round.RequestState).Roots("roots")
		return nil, tools.ErrInputRequired
	}
	if answer := server.RootsResponse(x.round.InputResponses, "roots"); answer != nil {
		return x.workspacesOf(answer.Roots), nil
	}
	return nil, nil
}

func (x *exchange) workspacesOf(roots []mcp.Root) (workspaces []string) {
	for _, root := range roots[:min(len(roots), mostRoots)] {
		if name := workspaceOf(root.URI, x.visitor.SharesDisk); name != "" && !slices.Contains(workspaces, name) {
			workspaces = append(workspaces, name)
		}
	}
	return workspaces
}

func workspaceOf(uri string, sharesDisk bool) string {
	root, err := url.Parse(uri)
	if err != nil || len(uri) > longestRoot {
		return ""
	}
	path := root.Path
	if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
		path = strings.TrimPrefix(path, "/") // file:///C:/work
	}
	if sharesDisk && root.Scheme == "file" && (root.Host == "" || root.Host == "localhost") {
		return workspace.Of(filepath.FromSlash(path))
	}
	// The path is on another machine, of any system, so its names are all there is to go by.
	names := strings.FieldsFunc(strings.ToLower(path), func(r rune) bool { return r == '/' || r == '\\' })
	if len(names) == 0 {
		return ""
	}
	names = append([]string{"local"}, names...)
	return strings.Join(names[len(names)-2:], "/")
}
