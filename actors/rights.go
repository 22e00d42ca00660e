package actors

import (
	"context"
	"slices"
	"strings"

	m "taskhelix/messages"
)

// A visitor is a caller with the rights of its key.
type visitor struct {
	m.Caller
	key *storedKey // nil for an admin
}

var errRevoked = m.Forbidden.Errorf("This API key has been revoked. Ask for a new one.")

// visitor refuses what a caller may not ask at all. Which projects it may reach is left to routing.
func (k *keyring) visitor(ctx context.Context, caller m.Caller, request m.Request) (visitor, error) {
	who := visitor{Caller: caller}
	if !caller.Admin() {
		key, err := k.find(ctx, func(r *ring) *storedKey {
			if key := r.byName[caller.Key]; key != nil && key.RevokedAt == 0 && (caller.KeyHash == "" || caller.KeyHash == key.Hash) {
				return key
			}
			return nil
		})
		if err != nil {
			return who, err
		}
		if who.key = key; key == nil {
			return who, errRevoked
		}
		if key.ReadOnly && request.Writes() {
			return who, m.Forbidden.Errorf("The key %s is read-only. Ask for a key that may write.", key.Name)
		}
	}
	switch request.(type) {
	case m.CreateKey, m.RevokeKey, m.ListProcesses, m.Leave, m.Backup, m.Compact, m.Check:
		if !caller.Local || !caller.Admin() {
			return who, m.Forbidden.Errorf("Only a local caller may do that. Run taskhelix on the server's machine.")
		}
	case m.SetBudget, m.ListKeys, m.DeleteProject:
		if !caller.Admin() {
			return who, errAdminOnly
		}
	}
	return who, nil
}

// borrowsName reports whether a visitor calls itself by the name of a key that is not its own.
func (k *keyring) borrowsName(ctx context.Context, who visitor) (bool, error) {
	if who.Admin() || strings.EqualFold(who.Agent, who.Key) {
		return false, nil
	}
	r, err := k.get(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(r.names(), func(name string) bool { return strings.EqualFold(name, who.Agent) }), nil
}

var errAdminOnly = m.Forbidden.Errorf("Only the root key and local callers may do that. Ask whoever runs the server.")

func (v visitor) limited() bool { return v.key != nil && len(v.key.Projects) > 0 }

// sees reports whether the visitor was granted a project, or its repository.
func (v visitor) sees(id, repo string) bool {
	return !v.limited() || slices.Contains(v.key.Projects, id) || slices.Contains(v.key.Projects, repo)
}

// workspaces stand in for a repository that a call leaves out. A key's only repository serves too.
func (v visitor) workspaces() []string {
	if len(v.Workspaces) == 0 && v.limited() && len(v.key.Projects) == 1 && strings.Contains(v.key.Projects[0], "/") {
		return v.key.Projects
	}
	workspaces := make([]string, len(v.Workspaces))
	for i, workspace := range v.Workspaces {
		workspaces[i] = normal(workspace)
	}
	slices.Sort(workspaces)
	return slices.Compact(workspaces)
}

// whileValid ends a wait, with errRevoked as its cause, when the visitor's key is revoked.
func (v visitor) whileValid(ctx context.Context) (context.Context, context.CancelFunc) {
	if v.key == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(v.key.life, func() { cancel(errRevoked) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
